"""Runs the real kubectl as one user, and waits for objects to reach a state."""

import base64
import json
import os
import subprocess
from functools import cached_property

from chandlery.adapters.kube.builtin import CONFIG_MAP, NAMESPACE, SECRET, get_api_type
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.tools import KUBERNETES
from chandlery.contract.kinds import KINDS
from tests.helpers import manifests
from tests.helpers.waiting import eventually

# These are polled so often that starting kubectl each time would slow the tests.
_READ_DIRECTLY = {api.kind.lower(): api for api in (CONFIG_MAP, NAMESPACE, SECRET)} | {
    name: kind.API for kind in KINDS for name in (kind.API.kind.lower(), *kind.SHORT_NAMES)
}


class Kubectl:
    """Runs kubectl with one kubeconfig. Methods identify an object by its manifest."""

    def __init__(self, kubeconfig, cache):
        self.command = [
            KUBERNETES.program("kubectl"),
            "--kubeconfig",
            kubeconfig,
            "--cache-dir",
            cache,
        ]

    def attempt(self, *arguments, body=None):
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        return subprocess.run(
            [*self.command, *arguments],
            input=text,
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | {"GOGC": "off"},  # It ends before its garbage matters.
        )

    def __call__(self, *arguments, body=None):
        result = self.attempt(*arguments, body=body)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refused(self, *arguments, body=None):
        result = self.attempt(*arguments, body=body)
        assert result.returncode != 0, f"allowed: {result.stdout}"
        return result.stderr

    @cached_property
    def subject(self):
        return json.loads(self("auth", "whoami", "-o", "json"))["status"]["userInfo"]["username"]

    def create(self, manifest):
        return json.loads(self("create", "-f", "-", "-o", "json", body=manifest))

    def find(self, manifest):
        if api := _READ_DIRECTLY.get(manifest["kind"].lower()):
            return self._read(api, manifest["metadata"])
        text = self("get", *object_args(manifest), "-o", "json", "--ignore-not-found")
        return json.loads(text) if text else None

    def _read(self, api, metadata):
        namespace = metadata.get("namespace", "") if api.namespaced else ""
        try:
            stored = Cluster(self.command[2]).find(api, metadata["name"], namespace)
        except KubeError as error:
            raise AssertionError(error) from error
        if stored:
            stored["metadata"].pop("managedFields", None)
        return stored

    def named(self, kind, name, namespace="acme-shop"):
        return self.find({"kind": kind, "metadata": {"name": name, "namespace": namespace}})

    def items(self, kind, *arguments):
        return json.loads(self("get", kind, "-o", "json", *arguments))["items"]

    def annotate(self, manifest, annotations):
        self(
            "annotate",
            *object_args(manifest),
            *(f"{key}={value}" for key, value in annotations.items()),
        )

    def patch(self, manifest, changes):
        self("patch", *object_args(manifest), *merge_patch_args(changes))

    def until(self, manifest, holds):
        cluster, metadata = Cluster(self.command[2]), manifest["metadata"]

        def check():
            stored = cluster.find(
                get_api_type(manifest), metadata["name"], metadata.get("namespace", "")
            )
            assert stored, f"{object_args(manifest)} is absent"
            assert holds(stored), stored.get("status")
            return stored

        return eventually(check)

    def until_phase(self, manifest, phase):
        return self.until(manifest, lambda stored: stored.get("status", {}).get("phase") == phase)

    def until_reason(self, manifest, type_, reason):
        return self.until(manifest, lambda s: manifests.condition(s, type_).get("reason") == reason)

    def until_gone(self, manifest):
        eventually(lambda: self.find(manifest) is None)

    def secret(self, name, namespace="acme-shop"):
        stored = eventually(lambda: self.named("secret", name, namespace))
        return {key: base64.b64decode(value).decode() for key, value in stored["data"].items()}

    def credential(self, service, role="owner"):
        metadata = self.create(manifests.binding(service, role))["metadata"]
        return self.secret(metadata["name"], metadata["namespace"])

    def destroy(self, service):
        """Deletes a service with its engine, whatever its policy and protection."""
        annotations = {manifests.CONFIRM_DELETE: service["metadata"]["name"]}
        spec = {"deletionPolicy": "Delete", "deletionProtection": False}
        self.attempt(
            "patch",
            *object_args(service),
            *merge_patch_args({"metadata": {"annotations": annotations}, "spec": spec}),
        )
        self("delete", *object_args(service), "--ignore-not-found", "--timeout=180s")


def object_args(manifest):
    metadata = manifest["metadata"]
    return [manifest["kind"], metadata["name"], f"--namespace={metadata.get('namespace', '')}"]


def merge_patch_args(changes):
    return ["--type=merge", "-p", json.dumps(changes)]
