"""Requests outside the plan are stored, refused in status, and hold up nothing else."""

import pytest

from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import object_args
from tests.helpers.manifests import condition, unique


@pytest.mark.parametrize(
    ("spec", "reason", "words"),
    [
        (
            {"storage": {"size": "900Gi"}},
            "ParameterSchemaRejected",
            "spec.storage.size: 900 GiB is outside",
        ),
        ({"compute": {"memory": "lots"}}, "ParameterSchemaRejected", "spec.compute.memory"),
        (
            {"parameters": {"database": {"deep": [None]}}},
            "ParameterSchemaRejected",
            "spec.parameters.database",
        ),
        ({"placement": {}}, "PlanNotEntitled", "Choose ProviderShared"),
        ({"plan": "no-such-plan"}, "PlanNotEntitled", "no-such-plan"),
        ({"classRef": {"name": "oracle"}}, "ClassNotVerified", "oracle"),
        ({"connectivity": {"classRef": {"name": "public"}}}, "ConnectivityClassAbsent", "public"),
    ],
)
def test_a_service_outside_the_plan(tenant, create_service, spec, reason, words):
    service = tenant.until_phase(create_service(**spec), "Rejected")
    accepted = condition(service, "Accepted")
    assert (accepted["status"], accepted["reason"]) == ("False", reason)
    assert words in accepted["message"]
    tenant("delete", *object_args(service), "--timeout=60s")


@pytest.mark.parametrize(
    ("type_", "spec", "reason"),
    [
        ("Scale", {"parameters": {"instances": 9}}, "PlanLimitExceeded"),
        ("Scale", {"parameters": {"instances": "many"}}, "InvalidParameters"),
        ("Scale", {"parameters": {"instances": 3}}, "NoChange"),
        ("Custom", {}, "PlanNotEntitled"),
        ("Backup", {"serviceUID": "another"}, "ServiceIdentityChanged"),
        ("Backup", {"serviceRef": {"name": "absent"}}, "ServiceNotFound"),
        ("Backup", {"serviceRef": {"name": "acme-shop/ledger"}}, "ServiceNotFound"),
    ],
)
def test_an_operation_that_cannot_run(tenant, ledger, type_, spec, reason):
    operation = tenant.create(manifests.operation(ledger, type_, **spec))
    assert tenant.until_phase(operation, "Rejected")["status"]["reason"] == reason


def test_two_operations_with_one_key_run_once(tenant, ledger):
    twins = [manifests.operation(ledger, "Backup", idempotencyKey="nightly") for _ in range(2)]
    run_concurrently(*(lambda twin=twin: tenant.create(twin) for twin in twins))
    ended = [
        tenant.until(twin, lambda stored: "completedAt" in stored.get("status", {}))
        for twin in twins
    ]
    assert sorted(operation["status"]["reason"] for operation in ended) == [
        "Completed",
        "OperationConflict",
    ]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"role": "superuser"}, "ParameterSchemaRejected"),
        ({"serviceUID": "another"}, "ServiceIdentityChanged"),
        ({"consumer": {"namespace": "globex-web"}}, "ConsumerNamespaceRejected"),
        ({"delivery": {"endpointName": "pooled"}}, "CredentialUnavailable"),
        ({"serviceRef": {"name": "absent"}}, "CredentialPending"),
        ({"parameters": {"scope": "read"}}, "ParameterSchemaRejected"),
    ],
)
def test_a_binding_that_cannot_be_delivered(tenant, ledger, spec, reason):
    binding = tenant.until_reason(tenant.create(manifests.binding(ledger, **spec)), "Ready", reason)
    assert tenant.named("secret", binding["metadata"]["name"]) is None
    tenant("delete", *object_args(binding))


def test_a_binding_never_overwrites_a_tenants_secret(tenant, ledger):
    name = unique("mine")
    tenant("create", "secret", "generic", name, "--from-literal=key=value")
    binding = tenant.until_reason(
        tenant.create(manifests.binding(ledger, name=name)), "Ready", "SecretConflict"
    )
    tenant("delete", *object_args(binding))
    assert tenant.secret(name) == {"key": "value"}


@pytest.mark.parametrize("limit", ["PlanQuotaExceeded", "OrganizationQuotaExceeded"])
def test_two_services_race_for_one_slot_and_the_loser_follows_when_it_frees(
    admin, project, project_plan, create_service, limit
):
    if limit == "PlanQuotaExceeded":
        project_plan["spec"]["maxInstancesPerProject"] = 1
    else:
        admin("annotate", "namespace", project, "chandlery.internal/service-limit=1")
    admin.create(project_plan)
    both = run_concurrently(
        *[lambda: create_service(by=admin, plan=project, namespace=project)] * 2
    )
    services = [
        admin.until(
            service, lambda s: condition(s, "Accepted").get("reason") in ("Accepted", limit)
        )
        for service in both
    ]
    winner, loser = sorted(services, key=lambda service: service["status"]["phase"] == "Rejected")
    assert (winner["status"]["phase"], loser["status"]["phase"]) == ("Provisioning", "Rejected")
    admin.destroy(winner)
    admin.until_reason(loser, "Placed", "Placed")
