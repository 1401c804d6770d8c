"""Limits hold for requests that are made at the same moment."""

from collections import Counter
from functools import partial

import pytest
import urllib3

from chandlery.contract.errors import RefusedError, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.core.accounts.models import Organization, Project
from services.commands.quotas import lock_quotas
from tests.helpers import catalog, fleet, manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.rest import ApiClient
from tests.helpers.tokens import demo_token, personal_token


def check_quotas(namespace="acme-shop", **spec):
    wanted = ManagedService.parse(manifests.service("next", **spec)).spec
    with lock_quotas(Project.objects.get(namespace=namespace)) as catalog_for:
        refuse_if_any(catalog_for(wanted).validate_spec(wanted))


def test_a_service_counts_from_when_it_is_stored_unless_the_controller_refuses_it(pages):
    Organization.objects.update(service_limit=1)
    pages.put(new := catalog.stored(manifests.service("new")))
    with pytest.raises(RefusedError, match=r"used all 1 .* still waiting"):
        check_quotas()
    check_quotas("globex-web")
    pages.put(
        catalog.to_manifest(
            fleet.with_problem(ManagedService.parse(new), "Rejected", "Accepted", "No", "")
        )
        | {"metadata": new["metadata"] | {"resourceVersion": str(2**40)}}
    )
    check_quotas()


def test_a_plan_s_quota_counts_services_that_are_not_placed_yet(pages):
    pages.put(*(catalog.stored(manifests.service(f"new-{number}")) for number in range(5)))
    with pytest.raises(RefusedError, match="used all 5 of its services on this plan"):
        check_quotas()


def test_a_storage_budget_counts_other_organizations_before_the_plane_has_added_them_up(pages):
    pages.put(catalog.plane_manifest(spec={"storageBudgets": {"local": "25Gi"}}))
    ten = {"storage": {"size": "10Gi"}}
    placed = fleet.service(namespace="globex-web", plan_name="postgresql-development", **ten)
    waiting = manifests.service("new", namespace="globex-web", **ten)
    pages.put(catalog.to_manifest(placed), catalog.stored(waiting))
    check_quotas(storage={"size": "5Gi"})
    with pytest.raises(RefusedError, match="has 5 GiB left"):
        check_quotas(storage={"size": "6Gi"})


def test_of_twenty_concurrent_creates_and_restores_only_two_fit_the_quota(console, tenancy, admin):
    namespace = tenancy.namespace
    # The controller refuses whatever it cannot count, so no engine starts.
    admin("annotate", "--overwrite", "namespace", namespace, "chandlery.internal/service-limit=?")
    source = fleet.service(namespace=namespace)
    console.put(catalog.to_manifest(source), fleet.backup(source, name="nightly"))
    Organization.objects.filter(slug=tenancy.slug).update(service_limit=4)
    post = partial(ApiClient(personal_token(tenancy.admin.user)), "post")
    create = partial(post, f"/projects/{namespace}/services")
    restore = partial(post, f"/projects/{namespace}/backups/nightly/restore")
    first = restore({"name": "copy"})
    assert first.status_code == 202, first.text

    responses = run_concurrently(
        *(partial(create, {"name": f"db-{n}", "plan": "valkey-development"}) for n in range(10)),
        *(partial(restore, {"name": f"copy-{n}"}) for n in range(10)),
    )
    outcomes = Counter(
        response.status_code < 300 or response.json()["reason"] for response in responses
    )
    assert outcomes == {True: 2, "OrganizationQuotaExceeded": 18}


@pytest.mark.long
def test_twenty_creates_at_once_at_the_running_console_make_two(stack, admin):
    taken = sum(
        "pins" in service.get("status", {}) for service in admin.items("msvc", "-nglobex-web")
    )
    headers = {"Authorization": f"Bearer {demo_token(stack, 'outsider')}"}
    names = [manifests.unique("rush") for _ in range(20)]

    def create(name):
        new = {"name": name, "plan": "valkey-development", "deletionPolicy": "Delete"}
        url = f"{stack.url}/api/v1/projects/globex-web/services"
        return urllib3.request("POST", url, json=new, headers=headers, timeout=120).status

    stack.run("manage", "set_limits", "globex", f"--services={taken + 2}").check_returncode()
    try:
        statuses = run_concurrently(*(partial(create, name) for name in names))
    finally:
        stack.run("manage", "set_limits", "globex", "--services=0")
        for name in names:
            admin.destroy(manifests.service(name, namespace="globex-web"))
    assert Counter(statuses) == {201: 2, 422: 18}
