"""The few built-in Kubernetes types that we touch."""

import base64
from collections.abc import Mapping

from chandlery.contract.kinds import KINDS
from chandlery.contract.meta import ApiType, Json

_RBAC_API_VERSION = "rbac.authorization.k8s.io/v1"
_ADMISSION_API_VERSION = "admissionregistration.k8s.io/v1"

NAMESPACE = ApiType("v1", "Namespace", "namespaces", namespaced=False)
SECRET = ApiType("v1", "Secret", "secrets")
EVENT = ApiType("v1", "Event", "events")
SERVICE_ACCOUNT = ApiType("v1", "ServiceAccount", "serviceaccounts")
CONFIG_MAP = ApiType("v1", "ConfigMap", "configmaps")
POD = ApiType("v1", "Pod", "pods")
SERVICE = ApiType("v1", "Service", "services")
VOLUME_CLAIM = ApiType("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
DEPLOYMENT = ApiType("apps/v1", "Deployment", "deployments")
STATEFUL_SET = ApiType("apps/v1", "StatefulSet", "statefulsets")
JOB = ApiType("batch/v1", "Job", "jobs")
DISRUPTION_BUDGET = ApiType("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
NETWORK_POLICY = ApiType("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
STORAGE_CLASS = ApiType("storage.k8s.io/v1", "StorageClass", "storageclasses", False)
ROLE = ApiType(_RBAC_API_VERSION, "Role", "roles")
ROLE_BINDING = ApiType(_RBAC_API_VERSION, "RoleBinding", "rolebindings")
CLUSTER_ROLE_BINDING = ApiType(
    _RBAC_API_VERSION, "ClusterRoleBinding", "clusterrolebindings", False
)

_TYPES = (
    NAMESPACE,
    SECRET,
    EVENT,
    SERVICE_ACCOUNT,
    CONFIG_MAP,
    POD,
    SERVICE,
    VOLUME_CLAIM,
    DEPLOYMENT,
    STATEFUL_SET,
    JOB,
    DISRUPTION_BUDGET,
    NETWORK_POLICY,
    STORAGE_CLASS,
    ROLE_BINDING,
    CLUSTER_ROLE_BINDING,
    ROLE,
    ApiType(_RBAC_API_VERSION, "ClusterRole", "clusterroles", False),
    ApiType(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False
    ),
    ApiType(
        _ADMISSION_API_VERSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", False
    ),
    ApiType(
        _ADMISSION_API_VERSION,
        "ValidatingAdmissionPolicyBinding",
        "validatingadmissionpolicybindings",
        False,
    ),
    *(kind.API for kind in KINDS),
)
_TYPES_BY_KIND = {api.kind: api for api in _TYPES}


def get_api_type(manifest: Json) -> ApiType:
    return _TYPES_BY_KIND[manifest["kind"]]


def make_manifest(api: ApiType, metadata: Json, **fields: object) -> Json:
    return {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, **fields}


def opaque_secret(metadata: Json, values: Mapping[str, str | bytes]) -> Json:
    data = {
        key: base64.b64encode(value.encode() if isinstance(value, str) else value).decode()
        for key, value in values.items()
    }
    return make_manifest(SECRET, metadata, type="Opaque", data=data)


def secret_bytes(secret: Json) -> dict[str, bytes]:
    return {key: base64.b64decode(value) for key, value in secret.get("data", {}).items()}


def secret_values(secret: Json) -> dict[str, str]:
    """Returns the values as text. A binary one, as a transform can add, does not raise."""
    return {key: value.decode(errors="replace") for key, value in secret_bytes(secret).items()}


def get_labels(manifest: Json) -> dict[str, str]:
    labels: dict[str, str] = manifest["metadata"].get("labels", {})
    return labels
