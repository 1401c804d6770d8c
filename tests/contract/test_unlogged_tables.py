"""A preview names the unlogged tables whose rows the operation cannot keep."""

from datetime import timedelta

import pytest

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.meta import utc_now
from chandlery.contract.rules.preview import build_preview
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from chandlery.controller.families.postgresql.kubernetes.blueprint import BLUEPRINT as ON_KUBERNETES
from chandlery.controller.families.postgresql.maintenance_sql import merge_unlogged_tables
from tests.helpers import fleet

RESTARTING = {"parameters": {"max_connections": "50"}}


def loss(type_, parameters, tables, blueprint=BLUEPRINT, backups=(), service=None, **spec):
    service = service or fleet.service(**spec)
    service.status.unlogged_tables = UnloggedTables(names=tables, count=len(tables))
    operation = blueprint.operation(type_)
    return build_preview(
        operation, parameters, service, utc_now(), backups=backups
    ).impact.data_loss


@pytest.mark.parametrize(
    ("type_", "parameters", "locally", "on_kubernetes"),
    [
        ("Switchover", {}, True, True),
        ("Backup", {}, True, True),
        ("MinorUpgrade", {"imageName": "postgresql:17.10"}, True, True),
        ("Scale", {"instances": 2}, True, True),
        ("Scale", {"instances": 4}, False, False),
        ("Resize", {"memory": "3Gi"}, False, True),
        ("UpdateParameters", RESTARTING, False, True),
        ("UpdateParameters", {"parameters": {"work_mem": "8MB"}}, False, False),
        ("Hibernate", {}, False, False),
        ("MajorUpgrade", {"imageName": "postgresql:18.6"}, False, False),
    ],
)
def test_only_operations_that_empty_unlogged_tables_name_them(
    type_, parameters, locally, on_kubernetes
):
    for blueprint, named in ((BLUEPRINT, locally), (ON_KUBERNETES, on_kubernetes)):
        assert ("public.cache" in loss(type_, parameters, ["public.cache"], blueprint)) == named
        assert loss(type_, parameters, [], blueprint) == ""


def test_a_failover_names_unlogged_tables_beside_its_other_loss():
    assert loss("Failover", {}, ["a.b"]) == (
        "Commits that have not reached the new primary are lost."
        " These unlogged tables lose all their rows: a.b."
    )


def test_a_single_member_keeps_unlogged_tables_through_a_rolling_restart():
    lone = {"plan_name": "postgresql-development"}
    assert loss("UpdateParameters", RESTARTING, ["a.b"], ON_KUBERNETES, **lone) == ""


def test_a_restore_names_its_backups_tables_and_for_a_target_time_later_ones_too():
    service = fleet.service()
    backup = ServiceBackup.parse(fleet.backup(service, name="nightly"))

    def restoring(**point):
        return loss("RestoreInPlace", point, ["a.newer"], backups=[backup], service=service)

    assert "If the backup has unlogged tables" in restoring(backupID="nightly")
    backup.status.recovery.unlogged_tables = UnloggedTables(names=["a.older"], count=1)
    assert restoring(backupID="nightly").endswith("without their rows: a.older.")
    target_time = (utc_now() - timedelta(hours=1)).isoformat()
    assert restoring(targetTime=target_time).endswith("without their rows: a.older, a.newer.")


def test_the_list_is_bounded_and_on_one_line():
    report = {"database": "app", "count": 300, "names": ['public."a\n\x1b[2J"'] * 20}
    tables = merge_unlogged_tables([report, report | {"database": "other"}], "app")
    assert (len(tables.names), str(tables).isprintable()) == (20, True)
    assert str(tables).endswith(" and 580 more")
