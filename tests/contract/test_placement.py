import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.quantities import GIB
from chandlery.contract.rules import edits, pins
from chandlery.contract.rules.offerings import published_offering_status
from chandlery.contract.rules.placement import Reservations, admit, plan_problem
from chandlery.contract.rules.plans import find_plan_problems, image_release, offered_versions
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, manifests


def refusal(within, reservations=None, **spec):
    requested = ManagedService.parse(manifests.service("db", "postgresql-production", **spec)).spec
    with pytest.raises(RefusedError) as caught:
        admit(requested, "acme-shop", within, reservations or Reservations())
    return f"{caught.value.reason}: {caught.value}"


def test_what_does_not_fit_the_budget_is_refused_with_both_numbers():
    within, reserved = (
        catalog.snapshot(plane={"spec": {"storageBudgets": {"local": "100Gi"}}}),
        {"local": {"local": 95 * GIB}},
    )
    message = refusal(within, Reservations(storage_bytes=reserved), storage={"size": "4Gi"})
    assert message.startswith(
        "ReservationRejected: spec.storage.size: This needs 12 GiB of local storage in all,"
        " and the provider has 5 GiB left."
    )
    assert "has 0 bytes left" in refusal(
        catalog.snapshot(plane={"spec": {"storageBudgets": {"local": "lots"}}})
    )


@pytest.mark.parametrize(
    ("plane", "cause"),
    [
        ({"spec": {"lifecycle": "Paused"}}, "is paused"),
        ({"spec": {"lifecycle": "Draining"}}, "is draining"),
        (
            {"spec": {"storageRoles": {"database": None}}},
            "maps no storage class to the role database",
        ),
        ({"spec": {"allowedProjects": ["globex-web"]}}, "is not open to this project"),
        ({"spec": {"connectivityClasses": ["public"]}}, "does not serve tenant-native"),
        ({"status": {"bundles": []}}, "does not run postgresql"),
        (
            {"status": {"bundles": [{"family": "postgresql", "ready": True, "lines": ["18"]}]}},
            "cannot run postgresql 17.10",
        ),
    ],
)
def test_a_plane_that_cannot_take_it_says_why(plane, cause):
    assert refusal(catalog.snapshot(plane=plane)).startswith(
        f"NoQualifiedDataPlane: The data plane local {cause}"
    )


def test_an_entitlement_is_not_simulated_where_the_plane_lacks_it():
    within = catalog.snapshot(
        catalog.plan(exposure={"allowPublicLoadBalancer": True}, backup={"pitr": True})
    )
    assert "lacks the capability publicLoadBalancer" in refusal(
        within, parameters={"expose": {"type": "loadbalancer"}}
    )
    assert not published_offering_status(
        within.plans["postgresql-production"], "acme-shop", within
    ).capabilities.pitr


def test_an_unusable_plan_names_the_missing_capability():
    plan = catalog.plan(requiredCapabilities=["openBaoDelivery"])
    assert (
        plan_problem(plan.spec, catalog.snapshot()).message
        == "The data plane local lacks the capability openBaoDelivery."
    )


def test_an_organizations_limit_of_zero_means_unlimited():
    assert refusal(catalog.snapshot(), Reservations({}, 9, 9)).startswith(
        "OrganizationQuotaExceeded"
    )
    assert (
        admit(
            catalog.running_service().spec,
            "acme-shop",
            catalog.snapshot(),
            Reservations({}, 999, 0),
        ).plane.name
        == "local"
    )


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"capacity": {"memory": "64Gi"}}, "capacity.memory"),
        ({"capacity": {"maxStorage": "10G"}}, "capacity.storage"),
        ({"capacity": {"computeBounds": {"maxCPU": "many"}}}, "capacity.computeBounds.maxCPU"),
        ({"capacity": {"storageClass": "fast"}}, "capacity.storageClass"),
        ({"topology": {"defaultInstances": 6}}, "topology.defaultInstances"),
        ({"topology": {"maxShards": 2}}, "topology"),
        ({"topology": {"synchronousStandbys": 2}}, "topology.synchronousStandbys"),
        ({"operations": {"autoApprove": ["Backup", "Custom"]}}, "operations.autoApprove.1"),
        ({"backup": {"retentionDays": 36}}, "backup.retentionDays"),
        ({"backup": {"schedule": "*/5 * * * *"}}, "backup.schedule"),
        ({"allowedImages": ["postgresql:latest"]}, "allowedImages.0"),
        ({"meters": ["broker-hours"]}, "meters.0"),
        ({"pricing": {"currency": "EUR", "rates": {"cpu": "1"}}}, "pricing.rates.cpu"),
    ],
)
def test_a_plan_that_contradicts_itself_is_refused(changes, field):
    plan = catalog.plan(**changes)
    assert {problem.field for problem in find_plan_problems(plan.spec, BLUEPRINT)} == {field}
    assert refusal(catalog.snapshot(plan)).startswith("PlanNotEntitled")


def test_versions_come_from_image_tags():
    assert [
        image_release(image) for image in ("host:5000/pg:17.9-x@sha256:12", "host:5000/pg", "pg:v8")
    ] == ["17.9", None, "8"]
    assert offered_versions(
        catalog.plan(engineVersion="17", allowedImages=["pg:17.9", "pg:17.11", "pg:18.1"]).spec
    ) == ["17.11", "17.9"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"topology": {"defaultInstances": 2, "maxInstances": 2}},
            "The service runs with 3 members. The new plan: Fixed at 2 members",
        ),
        ({"capacity": {"storage": "5Gi", "maxStorage": "10Gi"}}, "The service runs with 20 GiB"),
        ({"engineVersion": "18", "allowedImages": []}, "no image in the series of 17.10"),
        ({"allowedConnectivityClasses": ["public"]}, "does not allow tenant-native"),
        ({"allowedDeletionPolicies": ["Delete"]}, "does not allow Retain"),
        ({"backup": {"maxRetentionDays": 20}}, "30 days is outside"),
        ({"requiredCapabilities": ["gateway"]}, "lacks the capability gateway"),
        ({"capacity": {"cpu": "4"}, "disabled": True}, None),
    ],
)
def test_a_move_is_refused_if_the_service_would_lie_outside_the_new_plan(changes, cause):
    service = catalog.running_service(parameters={"backup": {"retentionDays": 30}})
    within = catalog.snapshot(catalog.plan(revision="next", **changes))
    messages = [
        problem.message
        for problem in pins.adoption_problems(service, pins.newer_pins(service, within), within)
    ]
    assert [cause in message for message in messages] == ([True] if cause else [])


def test_a_token_names_the_content_and_not_only_the_revision():
    tokens = {
        pins.adoption_token(
            catalog.snapshot(catalog.plan(description=text)).pins("postgresql-production")
        )
        for text in "ab"
    }
    assert [token.rpartition("/")[0] for token in tokens] == [f"1/{catalog.revision()}"] * 2


@pytest.mark.parametrize(
    ("parameters", "field"),
    [
        ({"instances": 5}, "topology.instances"),
        ({}, "topology.instances"),
        ({"instances": 4, "cpu": "1"}, "compute.cpu"),
        ({"instances": 4, "owner": "x"}, "parameters.owner"),
    ],
)
def test_an_edit_that_slipped_past_admission_is_refused(parameters, field):
    service = catalog.running_service(parameters={"instances": 4})
    service.spec.parameters = parameters
    with pytest.raises(RefusedError) as caught:
        edits.validate_edit(service, BLUEPRINT, None)
    assert (caught.value.reason, [problem.field for problem in caught.value.problems]) == (
        "ParameterMutationRejected",
        [field],
    )
