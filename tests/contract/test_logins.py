from datetime import timedelta

from chandlery.contract.kinds import ServiceBinding, ServiceCredentialPolicy, ServiceUser
from chandlery.contract.rules import logins
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet, manifests

SERVICE = fleet.service()


def policy(username=None, **status):
    spec = (
        {"existingUser": {"username": username, "database": "app"}}
        if username
        else {"role": "owner"}
    )
    return ServiceCredentialPolicy.parse(
        catalog.stored(manifests.policy(SERVICE.manifest(), **spec), **status)
    )


def reasons(subject, older=(), service=SERVICE):
    return [
        problem.reason for problem in logins.policy_problems(subject, service, BLUEPRINT, older)
    ]


def test_a_role_is_first_due_after_its_interval_and_an_existing_user_at_once():
    own, existing = policy(), policy("bob")
    assert logins.next_rotation(own) == own.created_at + timedelta(days=30)
    assert logins.next_rotation(existing) == existing.created_at


def test_a_first_rotation_that_failed_is_retried_in_a_minute_and_a_later_one_in_its_interval():
    at = "2026-02-01T00:00:00Z"
    first, later = (
        policy("bob", lastAttemptAt=at),
        policy("bob", lastAttemptAt=at, lastRotationAt=at),
    )
    assert logins.next_rotation(first) == first.status.last_attempt_at + timedelta(minutes=1)
    third = policy("bob", lastAttemptAt=at, sequence=3)
    assert logins.next_rotation(third) == third.status.last_attempt_at + timedelta(minutes=16)
    assert logins.next_rotation(later) == later.status.last_attempt_at + timedelta(days=30)


def test_the_fifteenth_existing_user_and_the_fifty_first_user_are_refused():
    older = [policy(f"user{number}") for number in range(14)]
    assert (reasons(policy("bob"), older[1:]), reasons(policy(), older)) == ([], [])
    assert reasons(policy("bob"), older) == ["CredentialRoleUnavailable"]
    new, *users = (
        ServiceUser.parse(manifests.user(SERVICE.manifest(), f"u{n}")) for n in range(51)
    )
    assert not any(logins.user_problems(new, SERVICE, BLUEPRINT, users[1:]))
    assert next(logins.user_problems(new, SERVICE, BLUEPRINT, users)).reason == "PlanLimitExceeded"


def test_the_pinned_plan_decides_what_a_policy_may_do():
    def on_plan(**spec):
        return fleet.service(within=catalog.snapshot(catalog.plan(**spec)))

    closed = on_plan(credentials={"allowExistingUsers": False})
    still = on_plan(operations={"allowed": [], "autoApprove": []})
    assert reasons(policy("bob"), service=closed) == ["ExistingUserNotEntitled"]
    assert reasons(policy(), service=still) == ["RotationNotEntitled"]


def delivered(name, role="owner", **spec):
    manifest = manifests.binding(SERVICE.manifest(), role, name, **spec)
    status = {
        "conditions": [{"type": "Ready", "status": "True", "reason": "CredentialDelivered"}],
        "serviceRef": {"name": SERVICE.name, "uid": SERVICE.uid},
        "secretRef": {"name": name, "namespace": SERVICE.namespace},
    }
    return ServiceBinding.parse(catalog.stored(manifest, **status))


def test_the_default_secret_is_the_oldest_plain_binding_on_the_usual_endpoint():
    unfit = [
        delivered("reader", "readonly"),
        delivered("reshaped", secretTransforms=[{"removeKey": {"key": "uri"}}]),
        delivered("of-a-namesake", serviceUID="another"),
    ]
    aside = delivered("aside", delivery={"endpointName": "read-only"})
    plain = [delivered("older"), delivered("newer")]
    assert logins.default_secret_name(SERVICE, unfit) is None
    assert logins.default_secret_name(SERVICE, [*unfit, aside]) == "aside"
    assert logins.default_secret_name(SERVICE, [*unfit, aside, *plain]) == "older"
