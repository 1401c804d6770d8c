"""Writes that the console makes under its own identity: projects, identities and roles."""

from chandlery.adapters.kube import kubeconfig
from chandlery.adapters.kube.builtin import (
    CLUSTER_ROLE_BINDING,
    NAMESPACE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    get_api_type,
    get_labels,
    make_manifest,
)
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError, NotFoundError
from chandlery.adapters.kube.results import WriteResult
from chandlery.contract.meta import Json
from chandlery.contract.names import USERS_NAMESPACE, Annotation, Label

TOKEN_LIFETIME_SECONDS = 365 * 24 * 3600


class DirectWriter:
    """The few writes that the console makes as itself. None of them is a workload."""

    def __init__(self, cluster: Cluster, public: kubeconfig.PublicApi | None = None) -> None:
        self._cluster, self._public_api = cluster, public

    def create_project(
        self, namespace: str, organization: str, service_limit: int, key: str
    ) -> WriteResult:
        """Creates a project's namespace. No controller can: desired state needs it to exist.

        An existing namespace is refused, unless an interrupted call with this `key` created it.
        """
        metadata = {
            "name": namespace,
            "labels": {Label.PROJECT: "true", Label.ORGANIZATION: organization},
            "annotations": {
                Annotation.SERVICE_LIMIT: str(service_limit),
                Annotation.REQUEST_KEY: key,
            },
        }
        try:
            stored = self._cluster.create(make_manifest(NAMESPACE, metadata))
        except AlreadyExistsError:
            stored = self._cluster.get(NAMESPACE, namespace)
            existing = stored["metadata"]
            if (
                existing.get("annotations", {}).get(Annotation.REQUEST_KEY) != key
                or get_labels(stored).get(Label.ORGANIZATION) != organization
                or "deletionTimestamp" in existing
            ):
                raise
        return WriteResult("bootstrap", "create", stored)

    def delete_project(self, namespace: str) -> WriteResult | None:
        """Deletes a project's namespace. Kubernetes and the controller then empty it."""
        return self._delete(make_manifest(NAMESPACE, {"name": namespace}))

    def project_exists(self, namespace: str) -> bool:
        """Returns whether the namespace exists and is not being deleted."""
        stored = self._cluster.find(NAMESPACE, namespace)
        return stored is not None and "deletionTimestamp" not in stored["metadata"]

    def set_service_limit(self, namespace: str, service_limit: int) -> WriteResult:
        """Sets a project's limit. No controller can: only the console's database has it."""
        return self._annotate(namespace, Annotation.SERVICE_LIMIT, str(service_limit))

    def set_project_brokers_allowed(self, namespace: str, *, allowed: bool) -> WriteResult:
        """Allows or forbids a project's own brokers.

        No controller can: a provider decides this, and providers cannot write to namespaces.
        """
        return self._annotate(namespace, Annotation.OWN_BROKERS, "true" if allowed else None)

    def ensure_identity(self, identity: str) -> WriteResult:
        """Creates a user's ServiceAccount. No controller can: only the console knows users."""
        return WriteResult(
            "bootstrap", "apply", self._cluster.apply(_service_account_manifest(identity))
        )

    def delete_identity(self, identity: str) -> WriteResult | None:
        """Revokes all of a user's tokens for good, though the API server caches them for 10 s."""
        return self._delete(_service_account_manifest(identity))

    def grant(self, identity: str, role: str, namespace: str = "") -> WriteResult:
        """Grants a role in one project or, with no namespace, a staff role.

        No controller can: only the console's database records roles.
        """
        stored = self._cluster.apply(_role_binding_manifest(identity, role, namespace))
        return WriteResult("bootstrap", "apply", stored)

    def revoke(self, identity: str, role: str, namespace: str = "") -> WriteResult | None:
        """Revokes a role that `grant` gave."""
        return self._delete(_role_binding_manifest(identity, role, namespace))

    def issue_kubeconfig(self, identity: str, namespace: str) -> str:
        """Returns a kubeconfig with a new token. No controller can: the token is never stored."""
        token = self._cluster.issue_token(identity, USERS_NAMESPACE, TOKEN_LIFETIME_SECONDS)
        return kubeconfig.render_with_token(self._cluster, token, namespace, self._public_api)

    def _annotate(self, namespace: str, key: Annotation, value: str | None) -> WriteResult:
        changes = {"metadata": {"annotations": {key: value}}}
        return WriteResult(
            "bootstrap", "patch", self._cluster.patch(NAMESPACE, namespace, "", changes)
        )

    def _delete(self, manifest: Json) -> WriteResult | None:
        """Deletes an object. Returns None if it did not exist."""
        metadata = manifest["metadata"]
        try:
            self._cluster.delete(
                get_api_type(manifest), metadata["name"], metadata.get("namespace", "")
            )
        except NotFoundError:
            return None
        return WriteResult("bootstrap", "delete", manifest, gone=True)


def _service_account_manifest(identity: str) -> Json:
    metadata = {"name": identity, "namespace": USERS_NAMESPACE}
    return make_manifest(SERVICE_ACCOUNT, metadata, automountServiceAccountToken=False)


def _role_binding_manifest(identity: str, role: str, namespace: str) -> Json:
    cluster_role = f"chandlery-{role}"
    metadata = {"name": f"{cluster_role}-{identity}"}
    return make_manifest(
        ROLE_BINDING if namespace else CLUSTER_ROLE_BINDING,
        metadata | {"namespace": namespace} if namespace else metadata,
        roleRef={
            "apiGroup": "rbac.authorization.k8s.io",
            "kind": "ClusterRole",
            "name": cluster_role,
        },
        subjects=[{"kind": "ServiceAccount", "name": identity, "namespace": USERS_NAMESPACE}],
    )
