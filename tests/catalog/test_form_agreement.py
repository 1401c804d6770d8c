"""The form and the real controller give the same answer to the same request."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from catalog.project_catalog import ProjectCatalog
from chandlery.core.accounts.models import Project
from services.forms.create import CreateServiceForm
from tests.helpers import catalog, manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually


def mostly(usual, odd):
    return st.sampled_from([*usual * 6, *odd])


REQUESTS = st.fixed_dictionaries(
    {},
    optional={
        "cpu": mostly(["0.5", "1.25", "8"], ["0.499", "8.001", "0"]),
        "memory": mostly(["1", "2.5", "32"], ["0.999", "33"]),
        "storage": mostly(["1", "20.5", "500"], ["0.9", "500.01"]),
        "instances": mostly(["2", "5"], ["1", "6", "-1"]),
        "version": mostly(["", "17.9", "17"], ["18.1", "1"]),
        "storage_class": mostly(["", "local"], ["gold"]),
        "backup_days": mostly(["", "1", "35"], ["0", "36"]),
        "backup_schedule": mostly(["", "0 * * * *", "5 4 * * sun"], ["0,30 * * * *", "@daily"]),
        "param_database": mostly(["shop", "no"], ["Shop", "postgres"]),
    },
)


@pytest.fixture
def published_plan(admin, console):
    name = manifests.unique("agreed")
    changes = {
        "allowedImages": ["pg:17.9", "pg:18.1"],
        "capacity": {"allowedStorageClasses": ["local"]},
    }
    plan = admin.until_reason(
        admin.create(catalog.plan_manifest(name=name, **changes)), "Ready", "Ready"
    )
    console.catch_up()
    yield ProjectCatalog.for_project(Project.objects.get(namespace="acme-shop")), name
    eventually(lambda: admin("delete", *object_args(plan)))


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(typed=REQUESTS)
@example(typed={})
@example(typed={"cpu": "9", "backup_days": "36", "version": "16"})
def test_form_and_controller_agree(published_plan, tenant, typed):
    form = CreateServiceForm(
        published_plan[0], {"plan": published_plan[1], "name": manifests.unique("ask"), **typed}
    )
    errors = sorted(
        (name, message) for name, messages in form.errors.items() for message in messages
    )
    # Sent to no plane, so that what is accepted costs no engine.
    service = tenant.create(
        catalog.merged(
            form.new_service.build_service().manifest(),
            {"spec": {"placement": manifests.UNPLACEABLE}},
        )
    )
    accepted = eventually(lambda: manifests.condition(tenant.find(service), "Accepted"))
    tenant("delete", *object_args(service), "--wait=false")

    assert (accepted["status"] == "True") == (errors == [])
    refused = accepted["message"] if errors else ""
    assert refused.count("spec.") == len(errors)
    assert all(message in refused for _, message in errors)
