"""What a player of an operator, or of the kubelet, does to a namespace on the real API server."""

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
    """Its Deployment, with a pod available."""
    labels = dict(each.split("=") for each in operator.selector.split(","))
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


class Stage:
    def __init__(self, admin, namespace):
        self.admin, self.namespace = admin, namespace
        self.failing = {}
        """A part of a Job's or backup's name, and the words with which such a one fails."""
        self.unready = set()
        """The names of pods that fail their probes."""
        self._lists = {}

    def next_turn(self):
        self._lists.clear()

    def all(self, api, labels=None):
        """Those that are not being deleted."""
        if api not in self._lists:
            self._lists[api] = {
                name_of(each): each | {"apiVersion": api.api_version, "kind": api.kind}
                for each in self.admin.items(api, self.namespace)
            }
        return [
            each
            for each in self._lists[api].values()
            if "deletionTimestamp" not in each["metadata"]
            and (labels or {}).items() <= each["metadata"].get("labels", {}).items()
        ]

    def get(self, api, name):
        return next((each for each in self.all(api) if name_of(each) == name), None)

    def failure_of(self, name):
        return next((words for part, words in self.failing.items() if part in name), None)

    def create(self, api, name, owner=None, labels=None, annotations=None, **fields):
        """Unless it is there. Strictly, and under the namespace's Pod Security profile."""
        if found := self.get(api, name):
            return found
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
        return self._keep(api, self.admin.request("POST", path, manifest, query))

    def patch(self, api, manifest, changes, part=""):
        return self._keep(
            api, self.admin.patch(api, name_of(manifest), self.namespace, changes, subresource=part)
        )

    def status(self, api, manifest, **status):
        """Validated against the kind's own schema. None removes a field."""
        had = manifest.get("status") or {}
        if all(had.get(key) == value for key, value in status.items()):
            return manifest
        return self.patch(api, manifest, {"status": status}, "status")

    def delete(self, api, manifest):
        with suppress(NotFoundError):
            self.admin.delete(api, name_of(manifest), self.namespace)
        self._lists.get(api, {}).pop(name_of(manifest), None)

    def pod(self, owner, name, spec, labels, annotations=None):
        """A running pod. One with another spec or other annotations is replaced."""
        annotations = (annotations or {}) | {_REVISION: fingerprint([spec, annotations])}
        found = self.get(POD, name)
        if found and found["metadata"]["annotations"][_REVISION] != annotations[_REVISION]:
            self.delete(POD, found)
        found = self.create(POD, name, owner, labels, annotations, spec=copy.deepcopy(spec))
        if not labels.items() <= found["metadata"].get("labels", {}).items():
            found = self.patch(POD, found, {"metadata": {"labels": labels}})
        ready = condition("Ready", name not in self.unready)
        if ready not in [each | {"message": ""} for each in _conditions(found)]:
            found = self.patch(
                POD, found, {"status": {"phase": "Running", "conditions": [ready]}}, "status"
            )
        return found

    def keep_pods(self, labels, names):
        for each in self.all(POD, labels):
            if name_of(each) not in names:
                self.delete(POD, each)

    def volume(self, name, spec, labels, owner=None, *, grows=True):
        """With `grows`, a larger request is passed on to a claim that is already there."""
        found = self.bind(self.create(VOLUME_CLAIM, name, owner, labels, spec=spec))
        if grows and get_path(found, "spec.resources.requests") != spec["resources"]["requests"]:
            found = self.bind(
                self.patch(VOLUME_CLAIM, found, {"spec": {"resources": spec["resources"]}})
            )
        return found

    def bind(self, claim):
        return self.status(
            VOLUME_CLAIM, claim, phase="Bound", capacity=claim["spec"]["resources"]["requests"]
        )

    def bucket(self, endpoint, name):
        return Bucket(endpoint, name, "us-east-1", minio.KEY_ID, minio.SECRET_KEY)

    def _keep(self, api, stored):
        self._lists.setdefault(api, {})[name_of(stored)] = stored
        return stored


def _conditions(pod):
    listed = get_path(pod, "status.conditions") or []
    return [
        {key: value for key, value in each.items() if key != "lastProbeTime"} for each in listed
    ]
