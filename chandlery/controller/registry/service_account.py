"""Creates and impersonates the ServiceAccount that applies a project's Tenants."""

from contextlib import suppress

from chandlery.adapters.kube import builtin
from chandlery.adapters.kube.builtin import ROLE_BINDING, SERVICE_ACCOUNT, make_manifest
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.names import MANAGER, REGISTRY_SERVICE_ACCOUNT, Label

FIELD_MANAGER = "tenant-operator"
# A developer's rights, and the kinds that the provider grants.
_CLUSTER_ROLES = ("chandlery-developer", "chandlery-registry-grants")


def impersonate(cluster: Cluster, project: str) -> Cluster:
    return cluster.impersonate(
        f"system:serviceaccount:{project}:{REGISTRY_SERVICE_ACCOUNT}", FIELD_MANAGER
    )


def ensure(cluster: Cluster, project: str) -> None:
    metadata = {"namespace": project, "labels": {Label.MANAGED_BY: MANAGER}}
    account = metadata | {"name": REGISTRY_SERVICE_ACCOUNT}
    subject = {"kind": "ServiceAccount", "name": REGISTRY_SERVICE_ACCOUNT, "namespace": project}
    wanted = [make_manifest(SERVICE_ACCOUNT, account, automountServiceAccountToken=False)]
    for role in _CLUSTER_ROLES:
        binding = metadata | {"name": f"{role}-for-registries"}
        role_ref = {"apiGroup": ROLE_BINDING.group, "kind": "ClusterRole", "name": role}
        wanted.append(make_manifest(ROLE_BINDING, binding, roleRef=role_ref, subjects=[subject]))
    for manifest in wanted:
        api, name = builtin.get_api_type(manifest), manifest["metadata"]["name"]
        if cluster.find(api, name, project) is None:
            with suppress(AlreadyExistsError):
                cluster.create(manifest)
