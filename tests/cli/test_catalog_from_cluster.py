"""`catalog init` starts from what is running, and `diff` says what would stop being offered."""

import re

import pytest

from chandlery.adapters.kustomize import render_catalog
from chandlery.cli.catalog import scaffold
from chandlery.cli.catalog.live_catalog import format_kind_and_name
from chandlery.cli.catalog.offers import describe_withdrawn_offers
from chandlery.cli.catalog.validate import CATALOG_KINDS
from tests.cli.test_catalog import CLUSTER, PLAN, REVISION, edit, run
from tests.helpers import catalog


@pytest.fixture
def live():
    return {
        format_kind_and_name(manifest): manifest
        for kind in CATALOG_KINDS
        for manifest in catalog.shipped_manifests(kind)
    }


def content(objects):
    return {
        format_kind_and_name(item): (item["metadata"].get("annotations"), item["spec"])
        for item in objects
    }


def test_the_new_catalog_renders_what_is_running(live, tmp_path):
    live = {label: manifest for label, manifest in live.items() if "clickhouse" not in label}
    del live["ManagedServicePlan/mysql-production"]
    live["ServiceDataPlane/local"]["spec"]["families"].remove("clickhouse")
    edited = live["ManagedServicePlan/valkey-development"]
    edited["spec"] |= {"revision": "17", "description": "yes: “ours”\n\n  # on two lines"}
    del edited["spec"]["maxInstancesPerProject"], edited["metadata"]["annotations"]
    running = [*live.values(), catalog.plan_manifest(name="our-own")]

    scaffold.create_catalog(tmp_path, "example", running)

    assert content(render_catalog(tmp_path, "example")) == content(running)
    assert "all in order" in run("check", tmp_path)
    assert "clickhouse" not in (tmp_path / CLUSTER).read_text()


def test_a_cluster_that_is_down_is_not_taken_for_an_empty_one(tmp_path):
    output = run("init", tmp_path / "new", "--kubeconfig", tmp_path / "absent", fails=True)
    assert "--standard" in output
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("label", "change", "heading"),
    [
        ("ServiceDataPlane/local", {"families": ["postgresql"]}, "MySQL is no longer offered."),
        ("ServiceDataPlane/local", {"lifecycle": "Paused"}, "PostgreSQL is no longer offered."),
        (
            "ServiceDataPlane/local",
            {"allowedProjects": ["acme-shop"]},
            "The data plane local is no longer open to any project but acme-shop.",
        ),
        (
            "ManagedServicePlan/postgresql-production",
            {"disabled": True},
            "    postgresql-production: This plan takes no new services.",
        ),
    ],
)
def test_withdrawn_offers_are_reported(live, label, change, heading):
    objects, changed = list(live.values()), catalog.merged(live[label], {"spec": change})
    assert heading in describe_withdrawn_offers(objects, [changed], done=True)
    assert list(describe_withdrawn_offers(objects, [live[label]], done=True)) == []


@pytest.mark.long
def test_editing_one_plan_of_a_running_catalog_changes_only_that(stack, tmp_path):
    ours, cluster_option = tmp_path / "ours", ["--kubeconfig", stack.home / "admin.kubeconfig"]
    assert "the catalog that is running" in run("init", ours, *cluster_option)
    # Other tests may have left plans of their own, some of them faulty on purpose.
    (ours / CLUSTER).write_text(re.sub(r" *- \S+\.yaml\n", "", (ours / CLUSTER).read_text()))
    assert "Nothing would change." in run("diff", ours, *cluster_option)
    edit(ours, PLAN, f'revision: "{REVISION}"', 'revision: "next"')
    output = run("diff", ours, *cluster_option)
    assert "1 object would change" in output
    assert "no longer" not in output

    run("init", "--standard", tmp_path / "standard")
    output = run("diff", tmp_path / "standard", *cluster_option)
    assert "Valkey would no longer be offered." in output
    assert "PostgreSQL would no longer" not in output
