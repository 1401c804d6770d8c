"""A catalog with several families, including those that a plane cannot run."""

from chandlery.adapters.home import Home
from chandlery.controller.families.registry import build_local_plane
from chandlery.controller.planes.local import driver, server
from chandlery.stack.installed_versions import use_installed_versions
from tests.helpers import catalog

SHOP = "/p/acme-shop"


def offered_tiers(pages):
    families = pages.client("tenant").get(f"{SHOP}/catalog/").context["families"]
    return {
        family.blueprint.family: [offer.title for offer in family.offers] for family in families
    }


def test_a_topology_that_the_plane_cannot_run_is_not_offered_and_providers_see_why(pages):
    assert list(offered_tiers(pages).items()) == [
        ("postgresql", ["Dev", "Production", "HA"]),
        ("valkey", ["Dev", "Production"]),
        ("mysql", ["Dev"]),
        ("mariadb", ["Dev"]),
        ("clickhouse", ["Dev"]),
    ]
    plans = pages.client("provider").get("/plans/").text
    for topology in ("Group Replication", "Galera", "shards or replicas"):
        assert f"cannot run {topology}: it runs" in plans


def test_a_family_whose_program_is_absent_is_not_offered_and_says_what_to_install(
    pages, tmp_path, monkeypatch
):
    monkeypatch.setattr(driver, "find_system_program", lambda name: None)
    drivers = build_local_plane("local", Home(tmp_path)).drivers
    assert {
        family for family, family_driver in drivers.items() if family_driver.missing_dependency
    } == {
        "mariadb",
        "clickhouse",
    }
    absent = {"ready": False, "installed": False, "message": drivers["mariadb"].missing_dependency}
    bundles = [
        bundle | absent if bundle["family"] == "mariadb" else bundle for bundle in catalog.bundles()
    ]
    pages.put(catalog.plane_manifest(status={"bundles": bundles}))
    assert "mariadb" not in offered_tiers(pages)
    assert "apt install mariadb-server" in pages.client("provider").get("/plans/").text


def test_the_embedded_plans_use_the_installed_version_series(monkeypatch):
    monkeypatch.setattr(server, "find_system_program", lambda name: name == "mariadbd" and name)
    monkeypatch.setattr(server, "get_program_version", lambda program: "10.6.3")
    plans = [
        catalog.plan_manifest(f"{family}-development")
        for family in ("mariadb", "clickhouse", "mysql")
    ]
    use_installed_versions(plans)
    assert [(plan["spec"]["engineVersion"], plan["spec"]["revision"]) for plan in plans] == [
        ("10.6", "1+10.6"),
        ("25.8", "2"),
        ("8.4", "2"),
    ]


def test_choosing_another_engine_changes_the_suggested_name_but_not_a_typed_one(pages):
    def name_after_choosing_valkey(name):
        query = {"step": 2, "family": "valkey", "plan": "postgresql-development", "name": name}
        form = pages.client("tenant").get(f"{SHOP}/create/", query).context["form"]
        assert (form.offer.name, form.errors) == ("valkey-development", {})
        return form["name"].value()

    assert [name_after_choosing_valkey(name) for name in ("pg-1", "carts")] == ["cache-1", "carts"]
