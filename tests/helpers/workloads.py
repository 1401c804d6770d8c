"""Builds a tenant's workloads, and imitates the volumes and variables that a kubelet provides."""

from chandlery.contract.kinds.workload import BINDING_ROOT_VARIABLE
from tests.deploy.kubelet import variables_of
from tests.helpers.manifests import unique

BINDABLE = "chandlery.internal/bindable"


def template():
    """Builds a pod template. `web` is bare, and `jobs` has its own binding root, mount and
    variable."""
    jobs = {
        "env": [
            {"name": BINDING_ROOT_VARIABLE, "value": "/etc/creds/"},
            {"name": "MODE", "value": "fast"},
        ],
        "volumeMounts": [{"name": "scratch", "mountPath": "/etc/creds/scratch"}],
    }
    return {
        "metadata": {"labels": {"app": "shop"}},
        "spec": {
            "initContainers": [{"name": "migrate", "image": "shop"}],
            "containers": [
                {"name": "web", "image": "shop"},
                {"name": "jobs", "image": "shop"} | jobs,
            ],
            "volumes": [{"name": "scratch", "emptyDir": {}}],
        },
    }


def workload(kind="Deployment", namespace="acme-shop", bindable=True):
    labels = {BINDABLE: "true"} if bindable else {}
    spec = {"selector": {"matchLabels": {"app": "shop"}}, "template": template()}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": unique("shop"), "namespace": namespace, "labels": labels},
        "spec": spec | ({"serviceName": "shop"} if kind == "StatefulSet" else {}),
    }


def workload_ref(manifest, **more):
    return {"kind": manifest["kind"], "name": manifest["metadata"]["name"], **more}


def container(pod_template, name):
    spec = pod_template["spec"]
    return next(
        entry for entry in spec["initContainers"] + spec["containers"] if entry["name"] == name
    )


def mounted_secrets(pod_template, name):
    """Maps each of a container's mount paths to the Secret mounted there."""
    volumes = {volume["name"]: volume for volume in pod_template["spec"]["volumes"]}
    return {
        mount["mountPath"]: volumes[mount["name"]]["secret"]["secretName"]
        for mount in container(pod_template, name).get("volumeMounts", [])
        if "secret" in volumes[mount["name"]]
    }


def write_volumes(pod_template, name, secret_named, root):
    """Writes a container's Secret volumes and symlinks under `root`. Returns its variables."""
    for path, secret in mounted_secrets(pod_template, name).items():
        folder = root / path.lstrip("/")
        (folder / "..data").mkdir(parents=True)
        for key, value in secret_named(secret).items():
            (folder / "..data" / key).write_text(value)
            (folder / key).symlink_to(f"..data/{key}")
    return variables_of(container(pod_template, name), {}, secret_named)
