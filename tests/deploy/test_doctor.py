import re
from datetime import timedelta

import pytest
import yaml
from typer.testing import CliRunner

from chandlery.adapters.kube.cluster import Cluster
from chandlery.cli.doctor import installation, planes
from chandlery.cli.main import app
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.meta import utc_now
from chandlery.stack import install
from tests.helpers.stack import free_port


def doctor(kubeconfig):
    return CliRunner().invoke(app, ["doctor", "--kubeconfig", str(kubeconfig)])


@pytest.fixture
def cluster(stack):
    return Cluster(stack.home / "admin.kubeconfig")


def test_the_embedded_stack_has_all_that_is_shipped_and_a_controller(stack):
    output = doctor(stack.home / "admin.kubeconfig").stdout
    for title in ("Version", "CRDs", "Admission", "RBAC", "Leases"):
        assert re.search(f"^ok +{title}", output, re.MULTILINE), output
    assert "local: postgresql is ready." in output


def test_what_is_missing_or_differs_is_named(cluster, monkeypatch):
    newer = list(install.load_manifests("rbac"))
    role = next(item for item in newer if item["kind"] == "ClusterRole")
    role["rules"][0]["verbs"].append("patch")
    newer.append(role | {"metadata": {"name": "chandlery-newer"}})
    monkeypatch.setattr(install, "load_manifests", lambda folder: newer)
    missing, altered = installation.check_objects("rbac", cluster)
    assert (missing.ok, altered.ok) == (False, False)
    assert missing.text.startswith("Missing: ClusterRole chandlery-newer.")
    assert altered.text.startswith(
        f"Not as in this release: ClusterRole {role['metadata']['name']}."
    )


def test_without_the_rights_it_says_what_it_could_not_check(stack):
    result = doctor(stack.accounts["tenant"]["kubeconfig"])
    assert result.exit_code == 1
    assert re.search("PROBLEM +RBAC +Not checked: .*forbidden", result.stdout)


def test_a_cluster_that_does_not_answer_is_one_line(stack, tmp_path):
    config = yaml.safe_load((stack.home / "admin.kubeconfig").read_text())
    config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{free_port()}"
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    result = doctor(tmp_path / "config")
    assert result.exit_code == 1
    assert re.fullmatch("chandlery: .*Kubernetes API.*\n", result.output)


def test_a_stale_plane_and_a_family_that_is_not_ready_are_problems():
    plane = {
        "metadata": {"name": "east"},
        "spec": {"driver": "local", "families": ["postgresql"]},
        "status": {
            "lastObservedAt": (utc_now() - timedelta(minutes=5)).isoformat(),
            "bundles": [{"family": "postgresql", "ready": False, "message": "No bundle."}],
        },
    }
    silent, unready = planes.check_plane(ServiceDataPlane.parse(plane))
    assert (silent.ok, unready.ok) == (False, False)
    assert silent.text.startswith("No controller has reported on east since")
    assert unready.text == "east: postgresql is not ready. No bundle."
