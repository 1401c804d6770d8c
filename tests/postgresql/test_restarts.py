"""Orderly stops and upgrades keep unlogged tables' rows, and upgrades renew extensions."""

import pytest

from chandlery.adapters.tools import ensure_installed
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from chandlery.controller.families.postgresql.local.layout import update_member_scripts
from chandlery.controller.families.postgresql.local.releases import tools_for
from chandlery.controller.families.postgresql.local.sql import probe_primary
from tests.helpers.waiting import eventually

FILL = "CREATE UNLOGGED TABLE cache AS SELECT generate_series(1, 1000) AS n"
COUNT = "SELECT count(*) FROM cache"
NOT_CURRENT_OR_NOT_OWNED = """
SELECT extname FROM pg_extension JOIN pg_available_extensions ON name = extname
WHERE extname <> 'plpgsql' AND (extversion <> default_version OR extowner <> 'app'::regrole)
"""


def restarts(service):
    """Restarts the service in each orderly way, and yields its name and the observed state."""
    service.converge(hibernated=True)
    yield "hibernation", service.converge(hibernated=False)
    service.machine.stop()
    service.machine.start()
    yield "the whole stack", service.converge()
    yield (
        "memory and settings",
        service.converge(memory="768Mi", settings={"max_connections": "60"}),
    )


def test_every_orderly_restart_keeps_an_unlogged_tables_rows(new_service):
    service = new_service()
    service.converge()
    service.sql(FILL)
    for how, observed in restarts(service):
        assert service.sql(COUNT) == [(1000,)], how
        assert str(observed.unlogged_tables) == "public.cache"


def test_the_first_start_after_an_earlier_release_keeps_unlogged_rows(new_service):
    service = new_service()
    service.converge()
    service.sql(FILL)
    service.machine.stop()
    # That release ran Patroni as it comes.
    (service.layout.config_folder / "patroni_script.py").write_text(
        "from patroni.__main__ import main\nif __name__ == '__main__': main()"
    )
    update_member_scripts(service.machine.home)
    service.machine.start()
    eventually(lambda: probe_primary(service.layout))
    assert service.sql(COUNT) == [(1000,)]


@pytest.mark.long
@pytest.mark.parametrize("plan", ["postgresql-production", "postgresql-platform-ha"])
def test_the_same_member_leads_again_with_its_unlogged_rows(new_service, plan):
    service = new_service(plan)
    old, *replicas = service.converge().members
    new = max(replicas, key=lambda member: member.role == "synchronous").name

    def has_moved():
        service.driver.switchover.move_primary(service.engine, old.name, new, force=False)
        return service.observe().details.get("currentPrimary") == new

    eventually(has_moved)
    service.converge()
    service.sql(FILL)
    for how, observed in restarts(service):
        assert (observed.details["currentPrimary"], service.sql(COUNT)) == (new, [(1000,)]), how
    service.upgrade("18.6")
    assert service.sql(COUNT) == [(1000,)]


@pytest.mark.long
def test_a_primary_that_was_replaced_while_it_was_stopped_comes_back_as_a_replica(new_service):
    service = new_service("postgresql-production")
    service.converge()
    service.machine.plane.supervisor.stop(service.layout.program_name("member-1"))

    def takes_writes_elsewhere():
        primary = probe_primary(service.layout)
        return primary and primary.port != service.layout.member_port(1)

    eventually(takes_writes_elsewhere)
    service.sql("CREATE TABLE later AS SELECT 1 AS n")
    # Now two members have shut down cleanly as the primary, and no leader is on record.
    service.machine.stop()
    service.machine.start()
    assert service.converge().members[0].role == "replica"
    assert service.sql("SELECT n FROM later") == [(1,)]


@pytest.mark.long
def test_a_minor_upgrade_keeps_unlogged_rows_and_updates_extensions(new_service):
    service = new_service(release="17.9")
    service.converge()
    service.sql(f"{FILL}; CREATE EXTENSION citext VERSION '1.4'")
    ensure_installed([tools_for("17.10")])
    service.converge(engine_version="17.10")
    assert (service.sql(COUNT), service.sql(NOT_CURRENT_OR_NOT_OWNED)) == ([(1000,)], [])


@pytest.mark.parametrize("release", ["17.10", "16.14"])
def test_after_a_major_upgrade_every_extension_is_current_and_the_owners(new_service, release):
    service = new_service(release=release)
    service.converge()
    service.sql("; ".join(f'CREATE EXTENSION "{name}"' for name in BLUEPRINT.extensions))
    service.sql(f"{FILL}; CREATE TABLE people AS SELECT 'Ann'::citext AS name")
    service.as_superuser("CREATE DATABASE other OWNER app")
    service.as_superuser("SET ROLE app; CREATE EXTENSION citext SCHEMA public", "other")
    service.upgrade("18.6")
    assert service.sql("SELECT extversion FROM pg_extension WHERE extname = 'citext'") == [("1.8",)]
    for database in ("app", "other"):
        assert service.as_superuser(NOT_CURRENT_OR_NOT_OWNED, database) == []
    assert service.sql(COUNT) == [(1000,)]
    assert service.sql("SELECT count(*) FROM people WHERE name = 'ANN'", "readonly") == [(1,)]
    service.sql("ALTER EXTENSION citext UPDATE; DROP EXTENSION citext CASCADE")
    service.sql("CREATE TABLE newer AS SELECT 1 AS n")
    assert service.sql("SELECT n FROM newer", "readonly") == [(1,)]


def test_extensions_that_an_earlier_release_left_behind_are_repaired(new_service):
    service = new_service()
    service.converge()
    service.sql("CREATE EXTENSION hstore VERSION '1.4'")
    # As pg_upgrade left it, in a database that has none of our objects yet.
    service.as_superuser(
        "CREATE EXTENSION citext SCHEMA public VERSION '1.4';"
        "CREATE EXTENSION pageinspect SCHEMA public VERSION '1.5';"
        "COMMENT ON EVENT TRIGGER chandlery_grants IS NULL"
    )
    service.machine.stop()
    service.machine.start()
    service.converge()
    # The owner itself chose hstore's version, and only a superuser may have pageinspect.
    assert sorted(service.sql(NOT_CURRENT_OR_NOT_OWNED)) == [("hstore",), ("pageinspect",)]
    untrusted = "SELECT extversion, extowner = 10 FROM pg_extension WHERE extname = 'pageinspect'"
    assert service.sql(untrusted) == [("1.5", True)]
    service.sql("DROP EXTENSION citext")
