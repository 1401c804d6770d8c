"""A form sends only what its user changed, whatever others did while it was open."""

import pytest

from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from chandlery.core.mirror.models import CredentialPolicy, Service
from services.forms.access import EditPolicyForm
from services.forms.brokered import BrokeredSettingsForm
from services.forms.operation import OperationForm
from tests.helpers import catalog, fleet

pytestmark = pytest.mark.django_db


def as_sent(form, **typed):
    """Returns what a browser submits for a form, with the given changes."""
    initial = {field.name: field.value() for field in form}
    return {name: "" if value is None else str(value) for name, value in initial.items()} | typed


def sent_after_a_change(type_, service, change, **typed):
    operation = BLUEPRINT.operation(type_)
    sent = as_sent(OperationForm(service, operation, None), **typed)
    configuration = service.status.effective_configuration
    service.status.effective_configuration = configuration.model_copy(update=change)
    form = OperationForm(service, operation, sent)
    assert form.is_valid(), form.errors
    return form


def test_a_resize_of_cpu_leaves_the_memory_that_another_tab_set():
    form = sent_after_a_change("Resize", fleet.service(), {"memory": "4Gi"}, param_cpu="2")
    assert form.build_request().parameters == {"cpu": "2"}
    assert form["param_memory"].value() == "4"


def test_an_untouched_scale_does_not_undo_another():
    form = sent_after_a_change("Scale", fleet.service(), {"instances": 5})
    assert form.build_request().parameters == {"instances": 5}


def test_engine_settings_neither_undo_nor_reset_what_another_tab_set():
    service = fleet.service()
    service.status.effective_configuration.settings = {"work_mem": "8MB", "timezone": "UTC"}
    theirs = {"settings": {"work_mem": "16MB", "timezone": "UTC", "archive_timeout": "30s"}}
    mine = {"param_parameters_statement_timeout": "5s", "param_parameters_timezone": ""}
    assert sent_after_a_change(
        "UpdateParameters", service, theirs, **mine
    ).build_request().parameters == {
        "parameters": {"statement_timeout": "5s"},
        "resetParameters": ["timezone"],
    }


@pytest.mark.parametrize("began", ["[1]", "{", '{"param_cpu": {"a": 1}, "other": 2}'])
def test_malformed_initial_values_are_ignored(began):
    form = sent_after_a_change("Resize", fleet.service(), {}, param_cpu="2", began=began)
    assert form.build_request().parameters == {"cpu": "2"}


def test_a_policy_form_takes_in_a_pause_and_can_then_be_saved(pages):
    service = fleet.service()
    policy = fleet.access_objects(service)[-1]
    pages.put(catalog.to_manifest(service), policy)
    sent = as_sent(
        EditPolicyForm(Service.objects.get(), None, CredentialPolicy.objects.get()), days="9"
    )
    policy["spec"]["paused"] = True
    policy["metadata"] |= {"generation": 2, "resourceVersion": str(2**40)}
    pages.put(policy)
    url = "/p/acme-shop/services/orders/access/policy/monthly/edit/"
    response = pages.client("tenant").post(url, sent)
    assert "after you opened it" in response.text
    again = as_sent(response.context["form"])
    assert (again["days"], again["paused"], again["seen"][-2:]) == ("9", "True", "/2")


def test_a_brokered_service_s_settings_take_in_another_edit(pages):
    manifest = catalog.to_manifest(fleet.service())
    manifest["spec"]["classRef"] = {"kind": "ClusterBrokerClass", "name": "queues"}
    row = Service.from_manifest(manifest)
    form = BrokeredSettingsForm(row, as_sent(BrokeredSettingsForm(row, None), display_name="Mine"))
    assert form.is_valid(), form.errors
    form.rebase(manifest | {"spec": manifest["spec"] | {"deletionProtection": True}})
    assert (form["display_name"].value(), form["deletion_protection"].value()) == ("Mine", True)
