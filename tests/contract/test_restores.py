from datetime import timedelta

import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ServiceBackup, ServiceOperation
from chandlery.contract.meta import utc_now
from chandlery.contract.rules import restores
from chandlery.contract.rules.recovery import find_backup_for_time, parse_target_time
from chandlery.contract.rules.service_specs import resolve_spec
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet, manifests


@pytest.fixture
def source():
    return fleet.service()


@pytest.fixture
def backups(source):
    records = (
        fleet.backup(source, 80, until_hours_ago=60, name="old"),
        fleet.backup(source, 30, name="middle"),
        fleet.backup(source, 6, name="new"),
    )
    return [ServiceBackup.parse(record) for record in records]


@pytest.mark.parametrize(
    ("hours_ago", "expected"), [(70, "old"), (6.01, "middle"), (5, "new"), (0, "new")]
)
def test_a_target_time_uses_the_newest_backup_that_ended_before_it(backups, hours_ago, expected):
    now = utc_now()
    assert find_backup_for_time(backups, now - timedelta(hours=hours_ago), now, "").name == expected


@pytest.mark.parametrize("hours_ago", [90, 45, -1])
def test_a_target_time_in_a_gap_or_the_future_is_refused_with_the_ranges(backups, hours_ago):
    with pytest.raises(RefusedError, match=r"Choose from .* to .* or .* to .* UTC"):
        find_backup_for_time(backups, utc_now() - timedelta(hours=hours_ago), utc_now(), "")


def test_a_target_time_needs_its_zone_and_whole_seconds():
    assert parse_target_time("2026-03-01T12:00:00Z", "") == parse_target_time(
        "2026-03-01T21:00:00+09:00", ""
    )
    for text in (
        "2026-03-01T12:00:00",
        "2026-03-01T12:00:00.5Z",
        "noon",
        "0001-01-01T00:00:00+09:00",
    ):
        with pytest.raises(RefusedError, match="with a zone"):
            parse_target_time(text, "")


def to_new(source, backups, within=None, **changes):
    spec = manifests.service("copy", "postgresql-development")["spec"]
    target = {key: spec[key] for key in ("planRef", "placement", "connectivity")}
    restore = {
        "backupRef": {"name": "new", "uid": backups[-1].uid},
        "target": target | {"name": "copy", "engineVersion": "17.10"},
    }
    manifest = manifests.operation(source.manifest(), "RestoreToNew", restore=restore)
    manifest["spec"] = catalog.merged(manifest["spec"], changes)
    return restores.validate_restore_to_new(
        ServiceOperation.parse(manifest).spec, backups, within or catalog.snapshot(), utc_now()
    )


def test_the_new_service_inherits_nothing_and_is_kept_when_deleted(source, backups):
    spec = to_new(source, backups).spec
    assert (spec.plan_ref.name, spec.parameters, spec.deletion_policy) == (
        "postgresql-development",
        {},
        "Retain",
    )
    assert spec.restore_from.backup_id == "new"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"parameters": {"a": 1}}, "ParameterSchemaRejected"),
        ({"restore": {"target": {"placement": None}}}, "ParameterSchemaRejected"),
        ({"restore": {"target": {"engineVersion": "17"}}}, "ParameterSchemaRejected"),
        ({"restore": {"target": {"name": "Not a name"}}}, "ParameterSchemaRejected"),
        ({"restore": {"target": {"planRef": {"name": "absent"}}}}, "PlanNotEntitled"),
        ({"restore": {"target": {"engineVersion": "18.6"}}}, "RestoreSourceInvalid"),
        ({"restore": {"backupRef": {"uid": "an-earlier-one"}}}, "RestoreSourceInvalid"),
        ({"serviceUID": "another"}, "RestoreSourceInvalid"),
    ],
)
def test_each_fault_of_a_restore_to_new_has_the_contracts_reason(source, backups, changes, reason):
    with pytest.raises(RefusedError) as refused:
        to_new(source, backups, **changes)
    assert refused.value.reason == reason


def test_the_sources_own_name_is_refused_only_while_a_service_has_it(source, backups):
    new = to_new(source, backups, restore={"target": {"name": "orders"}})

    def reasons(namesake):
        return [
            problem.reason
            for problem in restores.target_problems(new, namesake, catalog.snapshot())
        ]

    assert reasons(None) == []
    assert reasons(source) == ["ParameterSchemaRejected"]
    assert reasons(fleet.service()) == ["NameTaken"]


def test_an_upgraded_service_can_be_restored_on_a_plan_that_starts_on_the_older_major(source):
    source.status.effective_configuration.engine_version = "18.6"
    backups = [ServiceBackup.parse(fleet.backup(source, name="new"))]
    new = to_new(source, backups, restore={"target": {"engineVersion": "18.6"}})
    assert resolve_spec(new.spec, new.plan, BLUEPRINT).engine_version == "18.6"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"engineUID": "earlier"}, "engineUID differs"),
        ({"engineUID": ""}, "Give engineUID"),
        ({"acknowledgeDataLoss": False}, "Confirm"),
        ({"targetTime": "2026-01-01T00:00:00Z"}, "not both"),
        ({"backupID": "anothers"}, "no such backup"),
    ],
)
def test_a_restore_in_place_must_be_confirmed_and_unambiguous(source, backups, changes, cause):
    valid = {"engineUID": source.uid, "acknowledgeDataLoss": True, "backupID": "new"}
    assert (
        restores.validate_restore_in_place(valid, source, backups, utc_now()).backup.name == "new"
    )
    backups.append(ServiceBackup.parse(fleet.backup(fleet.service(), name="anothers")))
    with pytest.raises(RefusedError, match=cause):
        restores.validate_restore_in_place(valid | changes, source, backups, utc_now())
    source.spec.deletion_protection = True
    with pytest.raises(RefusedError, match="protected"):
        restores.validate_restore_in_place(valid, source, backups, utc_now())
