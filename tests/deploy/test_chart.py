"""The chart, rendered by the real Helm and validated by the real API server."""

import json

import pytest
import yaml

from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.stack import install
from chandlery.version import __version__
from tests.deploy.helm import CHART, HOST, Helm, name_of
from tests.deploy.kubelet import variables_of

SPECIAL_CHARACTERS = 'a "$(CHANDLERY_POD_IP)" $$ {{ .Values }}\n- name: X # é'
ALL_VALUES = {
    "image": {"repository": "r.demo.example/c", "tag": "1.0", "pullSecrets": ["pull"]},
    "mail": {"from": SPECIAL_CHARACTERS},
    "oidc": {
        "issuer": "https://id.demo.example",
        "clientId": "123",
        "groups": {SPECIAL_CHARACTERS: "support"},
    },
    "signIn": {"staffSecondFactor": False, "proxies": 0},
    "networks": {"allowed": ["10.1.0.0/16", "10.2.0.0/16"]},
    "ingress": {
        "className": "nginx",
        "annotations": {"a/b": SPECIAL_CHARACTERS},
        "tlsSecret": "tls",
    },
    "networkPolicy": {"pagesFrom": [{"namespaceSelector": {"matchLabels": {"role": "edge"}}}]},
    "web": {"replicas": 5},
    "controller": {"dataPlane": "123", "replicas": 1},
    "podAnnotations": {"note": SPECIAL_CHARACTERS},
    "nodeSelector": {"pool": "true"},
    "tolerations": [{"key": "pool", "operator": "Exists"}],
    "extraEnv": [{"name": "SSL_CERT_FILE", "value": "/ca/ca.crt"}],
    "extraVolumes": [{"name": "ca", "configMap": {"name": "ca"}}],
    "extraVolumeMounts": [{"name": "ca", "mountPath": "/ca"}],
}


@pytest.fixture(scope="module")
def helm(tmp_path_factory):
    return Helm(tmp_path_factory.mktemp("helm"))


@pytest.fixture(scope="module")
def plain(helm):
    return helm.render({})


@pytest.fixture(scope="module")
def full(helm):
    return helm.render(ALL_VALUES)


def pod_of(rendered, process):
    kind = "Job" if process == "migration" else "Deployment"
    return rendered[kind, SYSTEM_NAMESPACE, f"chandlery-{process}"]["spec"]["template"]


def shipped():
    folders = ("crds", "admission", "rbac")
    return {
        name_of(manifest): manifest
        for folder in folders
        for manifest in install.load_manifests(folder)
    }


def test_the_chart_has_everything_that_the_embedded_stack_installs(plain):
    expected = shipped()
    del expected["Namespace", "", SYSTEM_NAMESPACE]
    for name, manifest in expected.items():
        rendered = json.loads(json.dumps(plain[name]))
        policy = rendered["metadata"].get("annotations", {}).pop("helm.sh/resource-policy", None)
        assert policy or name[0] not in ("CustomResourceDefinition", "Namespace")
        for document in (rendered, manifest):
            document["metadata"].setdefault("annotations", {})
        assert rendered == manifest


def test_the_packaged_chart_is_self_contained_and_has_this_version(helm, plain, tmp_path):
    helm("package", CHART, "--destination", tmp_path)
    assert helm.render({}, tmp_path / f"chandlery-{__version__}.tgz") == plain
    assert pod_of(plain, "web")["spec"]["containers"][0]["image"].endswith(f":{__version__}")


def test_the_api_server_accepts_it_and_its_pods_are_restricted(admin, project, plain, full):
    admin("label", "namespace", project, "pod-security.kubernetes.io/warn=restricted")
    sources = shipped()
    for rendered in (plain, full):
        added = [item for name, item in rendered.items() if name not in sources]
        moved = [item | {"metadata": item["metadata"] | {"namespace": project}} for item in added]
        strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o", "name")
        accepted = admin("create", *strictly, "-f", "-", body=yaml.safe_dump_all(moved))
        assert len(accepted.split()) == len(added)
        assert "job.batch/chandlery-migration" in accepted


def test_values_reach_the_process_as_they_were_written(full):
    (container,) = pod_of(full, "web")["spec"]["containers"]
    keys = [variable["name"] for variable in container["env"]]
    fields = {"metadata.name": "web-1", "status.podIP": "10.0.0.1"}
    variables = variables_of(container, fields, lambda name: dict.fromkeys(keys, "from the Secret"))
    assert variables["CHANDLERY_EMAIL_FROM"] == SPECIAL_CHARACTERS
    assert json.loads(variables["CHANDLERY_OIDC_GROUPS"]) == {SPECIAL_CHARACTERS: "support"}
    assert variables["CHANDLERY_OIDC_CLIENT_SECRET"] == "from the Secret"
    assert variables["CHANDLERY_SECRET_KEY_FALLBACKS"] == "from the Secret"
    assert variables["CHANDLERY_ALLOWED_NETWORKS"] == "10.1.0.0/16,10.2.0.0/16"
    assert (variables["CHANDLERY_STAFF_SECOND_FACTOR"], variables["CHANDLERY_PROXIES"]) == (
        "false",
        "0",
    )
    assert pod_of(full, "controller")["spec"]["containers"][0]["command"][-1] == "123"
    assert full["Deployment", SYSTEM_NAMESPACE, "chandlery-web"]["spec"]["replicas"] == 5
    assert full["Ingress", SYSTEM_NAMESPACE, "chandlery-web"]["spec"]["rules"][0]["host"] == HOST


def test_each_process_gets_only_the_secrets_and_the_token_that_it_needs(plain):
    (controller,) = pod_of(plain, "controller")["spec"]["containers"]
    secrets = [x["name"] for x in controller["env"] if "secretKeyRef" in x.get("valueFrom", {})]
    assert secrets == ["CHANDLERY_TELEMETRY_TOKEN"]
    for process in ("worker", "migration"):
        assert pod_of(plain, process)["spec"]["automountServiceAccountToken"] is False


def test_parts_can_be_left_out_and_a_pod_monitor_put_in(helm, plain):
    off = {"enabled": False}
    rendered = helm.render({"ingress": off, "networkPolicy": off, "metrics": {"podMonitor": True}})
    assert {kind for kind, *_ in plain.keys() - rendered} == {"Ingress", "NetworkPolicy"}
    assert {kind for kind, *_ in rendered.keys() - plain} == {"PodMonitor"}
    assert pod_of(rendered, "web")["metadata"]["annotations"] == {}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"url": "http://databases.demo.example"}, "/url"),
        ({"image": {"repository": ""}}, "/image/repository"),
        ({"web": {"replica": 3}}, "replica"),
        ({"oidc": {"issuer": "https://id.demo.example"}}, "/oidc/clientId"),
    ],
)
def test_a_wrong_value_is_named(helm, values, named):
    result = helm.attempt("template", "chandlery", CHART, values=values)
    assert result.returncode
    assert named in result.stderr.partition("Error:")[2]


def test_another_namespace_is_refused(helm):
    result = helm.attempt("template", "chandlery", CHART, "--namespace=other", values={})
    assert "Install with --namespace chandlery-system" in result.stderr
