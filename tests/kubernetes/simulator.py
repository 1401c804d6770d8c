"""What the fake operators and the fake kubelet use to act on a namespace of the real API server."""

import copy
from contextlib import suppress
from datetime import UTC, datetime

from chandlery.adapters.kube.builtin import DEPLOYMENT, POD, VOLUME_CLAIM, make_manifest
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.s3 import Bucket
from chandlery.contract.meta import get_path
from chandlery.controller.planes.kubernetes.objects import (
    build_container,
    fingerprint,
    pod_security_context,
)
from tests.kubernetes import minio

_REVISION = "test/revision"


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def condition(type_, holds=True, reason="Played", message="", **more):
    return {
        "type": type_,
        "status": str(holds),
        "reason": reason,
        "message": message,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
        **more,
    }


def name_of(manifest):
    return manifest["metadata"]["name"]


def deploy_operator(admin, operator, namespace):
    """Creates the operator's Deployment, with one pod available."""
    labels = dict(pair.split("=") for pair in operator.selector.split(","))
    pod = {
        "securityContext": pod_security_context(1),
        "containers": [build_container("manager", "operator", [])],
    }
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    metadata = {"generateName": "operator-", "namespace": namespace, "labels": labels}
    stored = admin.create(make_manifest(DEPLOYMENT, metadata, spec=spec))
    status = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), 1)
    return admin.replace_status(stored | {"status": status})


class Simulator:
    def __init__(self, admin, namespace):
        self.admin, self.namespace = admin, namespace
        self.failing = {}
        """Maps a part of a Job's or backup's name to the error with which it fails."""
        self.unready = set()
        """The names of pods that fail their probes."""
        self._lists = {}

    def clear_cache(self):
        self._lists.clear()

    def all(self, api, labels=None):
        """Lists the objects of a kind that are not being deleted."""
        if api not in self._lists:
            self._lists[api] = {
                name_of(item): item | {"apiVersion": api.api_version, "kind": api.kind}
                for item in self.admin.items(api, self.namespace)
            }
        return [
            item
            for item in self._lists[api].values()
            if "deletionTimestamp" not in item["metadata"]
            and (labels or {}).items() <= item["metadata"].get("labels", {}).items()
        ]

    def get(self, api, name):
        return next((item for item in self.all(api) if name_of(item) == name), None)

    def failure_of(self, name):
        return next((error for part, error in self.failing.items() if part in name), None)

    def create(self, api, name, owner=None, labels=None, annotations=None, **fields):
        """Creates the object unless it exists, under strict validation and Pod Security."""
        if stored := self.get(api, name):
            return stored
        metadata = {
            "name": name,
            "namespace": self.namespace,
            "labels": labels or {},
            "annotations": annotations or {},
        }
        if owner:
            reference = {key: owner[key] for key in ("apiVersion", "kind")}
            metadata["ownerReferences"] = [
                reference | {"name": name_of(owner), "uid": owner["metadata"]["uid"]}
            ]
        manifest = {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, **fields}
        prefix = "/apis" if "/" in api.api_version else "/api"
        path = f"{prefix}/{api.api_version}/namespaces/{self.namespace}/{api.plural}"
        query = {"fieldValidation": "Strict", "fieldManager": "player"}
        return self._remember(api, self.admin.request("POST", path, manifest, query))

    def patch(self, api, manifest, changes, part=""):
        return self._remember(
            api, self.admin.patch(api, name_of(manifest), self.namespace, changes, subresource=part)
        )

    def status(self, api, manifest, **status):
        """Patches the status, which the kind's schema validates. None removes a field."""
        current = manifest.get("status") or {}
        if all(current.get(key) == value for key, value in status.items()):
            return manifest
        return self.patch(api, manifest, {"status": status}, "status")

    def delete(self, api, manifest):
        with suppress(NotFoundError):
            self.admin.delete(api, name_of(manifest), self.namespace)
        self._lists.get(api, {}).pop(name_of(manifest), None)

    def pod(self, owner, name, spec, labels, annotations=None):
        """Ensures a running pod. One with another spec or other annotations is replaced."""
        annotations = (annotations or {}) | {_REVISION: fingerprint([spec, annotations])}
        pod = self.get(POD, name)
        if pod and pod["metadata"]["annotations"][_REVISION] != annotations[_REVISION]:
            self.delete(POD, pod)
        pod = self.create(POD, name, owner, labels, annotations, spec=copy.deepcopy(spec))
        if not labels.items() <= pod["metadata"].get("labels", {}).items():
            pod = self.patch(POD, pod, {"metadata": {"labels": labels}})
        ready = condition("Ready", name not in self.unready)
        if ready not in [item | {"message": ""} for item in _conditions(pod)]:
            pod = self.patch(
                POD, pod, {"status": {"phase": "Running", "conditions": [ready]}}, "status"
            )
        return pod

    def keep_pods(self, labels, names):
        for pod in self.all(POD, labels):
            if name_of(pod) not in names:
                self.delete(POD, pod)

    def volume(self, name, spec, labels, owner=None, *, grows=True):
        """With `grows`, a larger request is passed on to a claim that is already there."""
        claim = self.bind(self.create(VOLUME_CLAIM, name, owner, labels, spec=spec))
        if grows and get_path(claim, "spec.resources.requests") != spec["resources"]["requests"]:
            claim = self.bind(
                self.patch(VOLUME_CLAIM, claim, {"spec": {"resources": spec["resources"]}})
            )
        return claim

    def bind(self, claim):
        return self.status(
            VOLUME_CLAIM, claim, phase="Bound", capacity=claim["spec"]["resources"]["requests"]
        )

    def bucket(self, endpoint, name):
        return Bucket(endpoint, name, "us-east-1", minio.KEY_ID, minio.SECRET_KEY)

    def _remember(self, api, stored):
        self._lists.setdefault(api, {})[name_of(stored)] = stored
        return stored


def _conditions(pod):
    listed = get_path(pod, "status.conditions") or []
    return [
        {key: value for key, value in item.items() if key != "lastProbeTime"} for item in listed
    ]
