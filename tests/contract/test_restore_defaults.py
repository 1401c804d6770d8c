"""What a restore takes over from its source, and which targets are too small for it."""

import pytest

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_spec import RestoreFrom
from chandlery.contract.quantities import GIB, MIB
from chandlery.contract.rules.deletion import default_deletion_policy, will_retain_engine
from chandlery.contract.rules.restore_defaults import inherited_size_problems, inherited_spec
from chandlery.contract.rules.restore_sizes import data_limit, size_problems
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT as POSTGRESQL
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.blueprint import BLUEPRINT as VALKEY
from chandlery.controller.planes.interface import Engine
from tests.helpers import catalog, fleet


def plan(name):
    return catalog.snapshot().plans[name].spec


def effective_config(**changes):
    return fleet.service().status.effective_configuration.model_copy(update=changes)


def cache(memory, **settings):
    service = fleet.service(
        plan_name="valkey-development",
        classRef={"name": "valkey"},
        compute={"memory": memory},
        parameters={"settings": settings},
    )
    service.status.effective_configuration.settings = settings
    return service


def test_the_settings_in_force_replace_those_that_the_spec_declared():
    declared = {"database": "shop", "postgresql": {"parameters": {"work_mem": "8MB", "a.b": "1"}}}
    source = effective_config(
        parameters=declared, settings={"work_mem": "9MB", "timezone": "Asia/Tokyo"}
    )
    carried = inherited_spec(source, plan("postgresql-production"), POSTGRESQL)
    assert carried["parameters"] == {
        "database": "shop",
        "postgresql": {"parameters": {"work_mem": "9MB", "timezone": "Asia/Tokyo"}},
    }


def test_break_glass_and_exposure_are_not_carried():
    parameters = {
        "breakGlass": {"enableSuperuserAccess": True},
        "expose": {"type": "loadbalancer"},
        "pooler": {"enabled": True},
    }
    carried = inherited_spec(
        effective_config(parameters=parameters), plan("postgresql-production"), POSTGRESQL
    )
    assert carried["parameters"] == {"pooler": {"enabled": True}}


def test_allowed_addresses_are_carried():
    ranges = {"allowedCIDRs": ["10.0.0.0/8"]}
    source = effective_config(parameters={"expose": {"type": "loadbalancer", **ranges}})
    carried = inherited_spec(source, plan("postgresql-production"), POSTGRESQL)
    assert carried["parameters"] == {"expose": ranges}


@pytest.mark.parametrize(
    ("members", "memory", "target", "expected"),
    [
        (4, "3Gi", "postgresql-production", (4, "3Gi")),
        (4, "3Gi", "postgresql-development", (1, "3Gi")),
        (1, "512Mi", "postgresql-production", (3, "1Gi")),
    ],
)
def test_sizes_are_carried_as_far_as_the_plan_allows(members, memory, target, expected):
    source = effective_config(instances=members, memory=memory)
    carried = inherited_spec(source, plan(target), POSTGRESQL)
    assert (carried["topology"]["instances"], carried["compute"]["memory"]) == expected
    assert list(inherited_size_problems(source, plan(target), {})) == []


def test_a_size_beyond_the_plan_is_named_until_another_is_given():
    source, small = effective_config(memory="8Gi"), plan("postgresql-development")
    [problem] = inherited_size_problems(source, small, {})
    assert problem.field == "compute.memory"
    assert "had 8 GiB, and this plan allows at most 4 GiB" in problem.message
    assert list(inherited_size_problems(source, small, {"compute": {"memory": "2Gi"}})) == []


@pytest.mark.parametrize(
    ("measured", "target", "fields"),
    [
        (450 * MIB, cache("512Mi"), ["compute.memory"]),
        (450 * MIB, cache("600Mi"), []),
        (450 * MIB, cache("1Gi", maxmemory="400mb"), ["parameters.settings.maxmemory"]),
        (10 * MIB, cache("512Mi", maxmemory="1gb"), ["compute.memory"]),
        # A full cache runs a little over its limit, and must still fit its own size.
        (770 * MIB, cache("1Gi"), []),
        # An older record has only the backup's size.
        (None, cache("512Mi"), ["compute.memory"]),
    ],
)
def test_memory_must_hold_the_data(measured, target, fields):
    backup = ServiceBackup.parse(fleet.backup(cache("1Gi")))
    backup.status.recovery.memory_bytes, backup.status.backup.size_bytes = measured, 440 * MIB
    problems = size_problems(backup, target.status.effective_configuration, VALKEY)
    assert [problem.field for problem in problems] == fields


@pytest.mark.parametrize(
    ("measured", "storage", "refused"),
    [(3 * GIB, "2Gi", True), (3 * GIB, "3Gi", False), (25 * GIB, "20Gi", False)],
)
def test_storage_must_hold_the_data_or_equal_the_sources(measured, storage, refused):
    backup = ServiceBackup.parse(fleet.backup(fleet.service(storage={"size": "20Gi"})))
    backup.status.recovery.storage_bytes = measured
    assert any(size_problems(backup, effective_config(storage=storage), POSTGRESQL)) is refused


@pytest.mark.parametrize("limit", [None, "100000000", "300m", "300MB", "1g", "1gb", "99999k"])
def test_the_blueprint_reads_valkeys_limit_as_its_driver_does(limit):
    effective = cache(
        "2Gi", **({"maxmemory": limit} if limit else {})
    ).status.effective_configuration
    engine = Engine(None, effective, None, {}, provisioned=True)
    assert data_limit(VALKEY.in_memory, effective.memory, limit) == config.maxmemory(engine)


@pytest.mark.parametrize(
    ("backups", "allowed", "expected"),
    [
        (True, list(DeletionPolicy), "SnapshotAndDelete"),
        (False, list(DeletionPolicy), "Retain"),
        (True, [DeletionPolicy.DELETE, DeletionPolicy.RETAIN], "Retain"),
        (False, [DeletionPolicy.SNAPSHOT_AND_DELETE, DeletionPolicy.DELETE], "Delete"),
    ],
)
def test_the_default_policy_never_loses_the_only_copy_if_it_can_help_it(backups, allowed, expected):
    changed = plan("postgresql-development").model_copy(deep=True)
    changed.backup.enabled, changed.allowed_deletion_policies = backups, allowed
    assert default_deletion_policy(changed) == expected


def test_only_an_engine_with_data_is_retained():
    service = fleet.service()
    assert will_retain_engine(service)
    assert not will_retain_engine(service, DeletionPolicy.SNAPSHOT_AND_DELETE)
    service.spec.restore_from = RestoreFrom(service_ref={"name": "other"}, service_uid="other")
    assert not will_retain_engine(service)
