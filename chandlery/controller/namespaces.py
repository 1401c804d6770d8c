"""Checks a project's namespace, and creates the companion namespace for its engines."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import NAMESPACE, make_manifest
from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.controller.context import ControllerContext


def is_project_deleted(context: ControllerContext, project: str) -> bool:
    return "deletionTimestamp" in context.store.cluster.get(NAMESPACE, project)["metadata"]


def ensure_companion_namespace(context: ControllerContext, project: str) -> None:
    cluster = context.store.cluster
    uid = cluster.get(NAMESPACE, project)["metadata"]["uid"]
    metadata = {
        "name": engines_namespace(project),
        "labels": {
            Label.MANAGED_BY: MANAGER,
            Label.ENGINES_OF: project,
            "pod-security.kubernetes.io/enforce": "restricted",
        },
        # The garbage collector removes it once the project, and so every engine, is gone.
        "ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": project, "uid": uid}],
    }
    with suppress(AlreadyExistsError):
        cluster.create(make_manifest(NAMESPACE, metadata))
