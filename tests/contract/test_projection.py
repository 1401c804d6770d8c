from itertools import permutations

import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.workload import Workload
from chandlery.controller.reconcilers.pod_templates import (
    DeliveredSecret,
    copy_bindings,
    projected_bindings,
    with_binding,
    without_binding,
)
from tests.helpers.workloads import container, mounted_secrets, template

URL = [{"name": "DATABASE_URL", "key": "uri"}]
ROOT = {"name": "SERVICE_BINDING_ROOT", "value": "/bindings"}


def bound(before, binding="orders", keys=("type", "uri"), version="1", **spec):
    secret = DeliveredSecret(f"{binding}-secret", keys, version)
    return with_binding(before, binding, Workload(name="shop", **spec), secret)


def test_every_container_mounts_the_secret_under_its_own_root():
    after = bound(template())
    for name in ("migrate", "web"):
        assert mounted_secrets(after, name) == {"/bindings/orders": "orders-secret"}
        assert container(after, name)["env"] == [ROOT]
    assert mounted_secrets(after, "jobs") == {"/etc/creds/orders": "orders-secret"}
    assert container(after, "jobs")["env"] == container(template(), "jobs")["env"]


def test_a_change_leaves_nothing_of_what_was_before():
    narrow = {"containers": ["jobs"], "directory": "db"}
    after = bound(bound(template(), env=URL), **narrow)
    assert after == bound(template(), **narrow)
    assert container(after, "web") == container(template(), "web")
    assert mounted_secrets(after, "jobs") == {"/etc/creds/db": "orders-secret"}


@pytest.mark.parametrize("order", list(permutations(["orders", "cache", "a.b"])), ids="-".join)
def test_bindings_coexist_and_can_be_removed_in_any_order(order):
    specs = {"orders": {"env": URL}, "cache": {"containers": ["web"]}, "a.b": {}}
    now = template()
    for name, spec in specs.items():
        now = bound(now, name, **spec)
    for name in order:
        assert all(
            bound(now, binding, **specs[binding]) is now for binding in projected_bindings(now)
        )
        assert ROOT in container(now, "web")["env"]
        now = without_binding(now, name)
    assert now == template()


def test_unbinding_keeps_the_owners_later_changes():
    now = bound(template(), env=URL)
    own = [{"name": "DATABASE_URL", "value": "sqlite://"}, ROOT | {"value": "/mine"}]
    container(now, "web")["env"] = own
    container(now, "migrate")["volumeMounts"] += [{"name": "scratch", "mountPath": "/bindings/x"}]
    after = without_binding(now, "orders")
    assert container(after, "web")["env"] == own
    assert container(after, "migrate")["env"] == [ROOT]


def test_a_mount_that_was_taken_away_comes_back():
    now = bound(template())
    del container(now, "web")["volumeMounts"]
    assert bound(now) == bound(template())


def test_a_new_password_restarts_only_pods_that_have_it_in_a_variable():
    files, variables = bound(template()), bound(template(), env=URL)
    assert bound(files, version="2") is files
    assert bound(variables, version="2", env=URL)["metadata"] != variables["metadata"]


def test_a_corrupt_annotation_does_not_duplicate_the_volume():
    now = bound(template())
    now["metadata"]["annotations"]["chandlery.internal/bindings"] = "[oops"
    assert len(bound(now)["spec"]["volumes"]) == 2


@pytest.mark.parametrize(
    ("spec", "reason", "cause"),
    [
        (
            {"directory": "cache"},
            "ProjectionConflict",
            "binding cache already uses /bindings/cache",
        ),
        ({"directory": "scratch"}, "ProjectionConflict", "volume scratch already uses /etc/creds/"),
        ({"env": [{"name": "MODE", "key": "uri"}]}, "ProjectionConflict", "jobs already has"),
        ({"env": URL}, "ProjectionConflict", "already has a variable DATABASE_URL"),
        ({"env": [{"name": "A", "key": "absent"}]}, "SecretKeyNotFound", "no key absent"),
        ({"keys": ["uri"]}, "SecretKeyNotFound", "no key type"),
    ],
)
def test_a_conflict_or_a_missing_key_is_refused(spec, reason, cause):
    with pytest.raises(RefusedError, match=cause) as refused:
        bound(bound(template(), "cache", env=URL), **spec)
    assert refused.value.reason == reason


@pytest.mark.parametrize("root", [{"value": "creds"}, {"value": "/$(HOME)"}, {"valueFrom": {}}])
def test_a_root_that_is_known_only_at_run_time_is_refused(root):
    before = template()
    container(before, "web")["env"] = [{"name": "SERVICE_BINDING_ROOT"} | root]
    with pytest.raises(RefusedError, match="container web must be a plain, absolute path"):
        bound(before)


def test_a_template_written_anew_keeps_what_bindings_added():
    live = bound(bound(template(), env=URL), "cache", containers=["web"])
    again = copy_bindings(live, template())
    assert bound(bound(again, env=URL), "cache", containers=["web"]) is again
    assert copy_bindings(live, again) == again == live
