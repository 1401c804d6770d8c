"""`chandlery catalog`, with the real Kustomize and Git."""

import os
import subprocess
import sys

import pytest
import yaml
from typer.testing import CliRunner

from chandlery.adapters.package_data import SHIPPED_CATALOG_DIR
from chandlery.cli.catalog import checks
from chandlery.cli.main import app
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from tests.helpers import manifests
from tests.helpers.catalog import revision
from tests.helpers.kubectl import object_args
from tests.helpers.stack import CHECKOUT
from tests.helpers.waiting import eventually

REVISION = revision("postgresql-development")
PLAN = "components/shared-plans/postgresql-development.yaml"
CLUSTER = "clusters/example/kustomization.yaml"


def run(*arguments, fails=False):
    result = CliRunner().invoke(app, ["catalog", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == int(fails), result.output
    return result.output


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Provider", "-c", "user.email=provider@demo.example"]
    return subprocess.run(
        ["git", *identity, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
        **options,
    )


def commit(folder):
    git(folder, "add", ".")
    assert git(folder, "commit", "-m", "Change the catalog").returncode == 0


def edit(folder, name, old, new):
    """Returns where the new text is, as findings name it."""
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new, 1))
    line = text[: text.index(old)].count("\n") + new.count("\n") + 1
    return f"{name}:{line}:"


@pytest.fixture
def folder(tmp_path):
    run("init", "--standard", tmp_path / "our catalog")
    return tmp_path / "our catalog"


@pytest.fixture
def patched(folder):
    """Returns the catalog with the example patch of revisions and prices enabled."""
    head, mark, patch = (folder / CLUSTER).read_text().partition("of its own:\n")
    (folder / CLUSTER).write_text(head + mark + patch.replace("  # ", "  "))
    return folder


def test_the_shipped_catalog_passes_the_check():
    assert "embedded: 24 objects" in run("check", SHIPPED_CATALOG_DIR)


def test_init_gives_a_catalog_that_passes_and_never_overwrites(folder):
    assert run("check", folder) == "example: 7 objects, all in order.\n"
    assert (
        yaml.safe_load((folder / "clusters/example/flux.yaml").read_text())["spec"]["prune"]
        is False
    )
    assert (
        f"| postgresql-development | {REVISION} | 0.5 vCPU (0.25 to 2 vCPU) |"
        in (folder / "SIZING.md").read_text()
    )
    assert "is not empty" in run("init", folder, fails=True)


def test_digest():
    assert run("digest", "postgresql").strip() == BLUEPRINT.digest()
    assert "Choose postgresql" in run("digest", "oracle", fails=True)


def test_each_exposure_component_entitles_the_plans(folder):
    for name in ("loadbalancer", "gateway"):
        edit(
            folder,
            CLUSTER,
            f"# - ../../components/expose-{name}",
            f"- ../../components/expose-{name}",
        )
    plans = [
        manifest
        for manifest in checks.render_and_validate(folder, "example")[0]
        if manifest["kind"] == "ManagedServicePlan"
    ]
    assert [sorted(plan["spec"]["exposure"]) for plan in plans] == [
        ["allowPublicLoadBalancer", "gateway"]
    ] * 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: f"---\n# Only a comment.\n---\n{text}---\n",
        lambda text: text.replace("cpu: 500m", "cpu: 500m  # enough"),
        lambda text: text.replace("Instances: 1,", "Instances: &one 1,", 1).replace(
            "maxInstances: 1", "maxInstances: *one"
        ),
        lambda text: text.replace("{day: Sun,", "{<<: {day: Sun},"),
    ],
)
def test_files_as_people_save_them_give_the_same_result(folder, resave):
    (folder / PLAN).write_bytes(resave((folder / PLAN).read_text()).encode())
    assert "all in order" in run("check", folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (
            PLAN,
            'engineVersion: "17.10"',
            "engineVersion: 17",
            "spec.engineVersion: The value must be text, but YAML reads it as 17."
            " Put it in quotes.",
        ),
        (PLAN, 'engineVersion: "17.10"', "engineVersion: 17.10", "reads it as 17.1."),
        (
            PLAN,
            "cpu: 500m",
            "cpu: 0.5",
            "spec.capacity.cpu: The value must be text, but YAML reads it as 0.5.",
        ),
        (PLAN, "memory: 1Gi", "memory: 1GB", "“1GB” is not a quantity"),
        (
            PLAN,
            "memory: 1Gi",
            "memory: 8Gi",
            "The default, 8 GiB, is not between 0.5 GiB and 4 GiB.",
        ),
        (PLAN, "maxStorage:", "maxStorge:", "Did you mean maxStorage?"),
        (
            PLAN,
            "autoApprove:",
            "autoApprove:\n      - Custom",
            "Custom is not in operations.allowed.",
        ),
        (PLAN, "storage: 10Gi", "storage: 10Gi\n    storage: 20Gi", "storage is given twice."),
        (PLAN, "    storage: 10Gi", "\tstorage: 10Gi", "This is not valid YAML"),
        (PLAN, "console: enabled", "console: on", "is not one of"),
        (PLAN, "{name: postgresql}", "{name: postgres}", "This cluster has no class postgres."),
        (PLAN, "tier: Best effort", "tier: " + "[" * 5000, "nests more than 50 deep"),
        (CLUSTER, "value: example-1", "value: 2", "spec.revision: The value must be text"),
        (
            CLUSTER,
            'cpu-hours: "0.02"',
            "cpu-hours: 0.02",
            "spec.pricing.rates.cpu-hours: The value must be text",
        ),
        (CLUSTER, "{local: 2Ti}", "{local: 2TB}", "“2TB” is not a quantity"),
        (CLUSTER, "components/data-plane", "components/dataplane", "does not exist."),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named_with_its_file_line_and_cause(patched, name, old, new, cause):
    where = edit(patched, name, old, new)
    _, *findings = run("check", patched, fails=True).splitlines()
    assert findings
    assert all(finding.startswith(where) and cause in finding for finding in findings), findings


def test_a_file_that_is_not_utf8_is_named(folder):
    where = edit(folder, PLAN, "Best effort", "Größe")
    (folder / PLAN).write_bytes((folder / PLAN).read_text().encode("cp1252"))
    assert f"{where} Save this file as UTF-8" in run("check", folder, fails=True)


def test_a_change_needs_a_new_revision_and_nothing_hides_it(folder):
    commit(folder)
    lock = (folder / "revisions.lock").read_text()
    edit(folder, PLAN, "memory: 1Gi", "memory: 2Gi")
    unchanged = (
        "ManagedServicePlan/postgresql-development: On example,"
        f" its content changed but its revision is still {REVISION}."
    )
    assert unchanged in run("check", folder, fails=True)
    assert unchanged in run("check", "--update", folder, fails=True)
    assert (folder / "revisions.lock").read_text() == lock
    (folder / "revisions.lock").unlink()
    assert unchanged in run("check", "--update", folder, fails=True)

    edit(folder, PLAN, f'revision: "{REVISION}"', 'revision: "next"')
    assert "is not in revisions.lock" in run("check", folder, fails=True)
    run("check", "--update", folder)
    run("check", folder)
    assert "| next | 0.5 vCPU (0.25 to 2 vCPU) | 2 GiB" in (folder / "SIZING.md").read_text()
    commit(folder)
    edit(folder, PLAN, 'revision: "next"', f'revision: "{REVISION}"')
    assert unchanged in run("check", "--update", folder, fails=True)


def test_the_hook_checks_what_is_pushed_not_the_working_tree(folder, tmp_path):
    launcher = tmp_path / "chandlery"
    launcher.write_text(
        f'#!/bin/sh\nPYTHONPATH="{CHECKOUT}" exec "{sys.executable}" -m chandlery.cli "$@"\n'
    )
    launcher.chmod(0o755)
    git(tmp_path, "init", "--bare", "remote")

    def push():
        return git(
            folder,
            "push",
            str(tmp_path / "remote"),
            "HEAD",
            env=os.environ | {"CHANDLERY": str(launcher)},
        )

    commit(folder)
    assert push().returncode == 0
    edit(folder, PLAN, "memory: 1Gi", "memory: 2Gi")
    commit(folder)
    edit(folder, PLAN, "memory: 2Gi", "memory: 1Gi")
    refused = push()
    assert (refused.returncode, "its content changed" in refused.stderr) == (1, True)


def test_diff_and_apply_change_a_cluster_and_never_delete(
    stack, admin, tenant, create_service, folder
):
    name, cluster_option = (
        manifests.unique("from-git"),
        ["--kubeconfig", stack.home / "admin.kubeconfig"],
    )
    own_plan = "clusters/example/own.yaml"
    (folder / own_plan).write_text(
        (folder / PLAN).read_text().replace("postgresql-development", name)
    )
    (folder / CLUSTER).write_text("resources: [../../base, own.yaml]\n")
    run("check", "--update", folder)
    assert f"+ ManagedServicePlan/{name}" in run("diff", folder, *cluster_option)
    assert admin.named("managedserviceplan", name) is None
    assert f"{name} created" in run("apply", folder, *cluster_option)
    assert "Nothing would change." in run("diff", folder, *cluster_option)
    service = tenant.until_reason(create_service(plan=name), "Placed", "Placed")

    edit(folder, own_plan, "  maxInstancesPerProject: 5\n", "")
    assert "apply will refuse it" in run("diff", folder, *cluster_option)
    (folder / "revisions.lock").unlink()
    run("check", "--update", folder)
    assert "other content under the same revision" in run(
        "apply", folder, *cluster_option, fails=True
    )
    edit(folder, own_plan, f'revision: "{REVISION}"', 'revision: "next"')
    run("check", "--update", folder)
    output = run("diff", folder, *cluster_option)
    assert (
        f"~ ManagedServicePlan/{name} (1 running service)\n "
        "   spec.maxInstancesPerProject: 5 -> 0\n" in output
    )
    assert "= ManagedServicePlan/postgresql-production is only on the cluster, and stays" in output
    run("apply", folder, *cluster_option)
    tenant.until_reason(service, "CatalogPinned", "CatalogRevisionChanged")
    assert admin.named("managedserviceplan", "postgresql-production")
    tenant.destroy(service)
    eventually(lambda: admin("delete", *object_args(admin.named("managedserviceplan", name))))


def test_the_example_cluster_is_accepted_by_the_api_server(admin, patched):
    for manifest in checks.render_and_validate(patched, "example")[0]:
        assert "dry run" in admin(
            "apply",
            "--server-side",
            "--force-conflicts",
            "--dry-run=server",
            "-f",
            "-",
            body=manifest,
        )
