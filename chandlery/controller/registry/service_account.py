"""Creates and impersonates the ServiceAccount that applies a project's Tenants."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import (
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    get_api_type,
    make_manifest,
)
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
    wanted = [
        make_manifest(
            SERVICE_ACCOUNT,
            metadata | {"name": REGISTRY_SERVICE_ACCOUNT},
            automountServiceAccountToken=False,
        ),
        *(
            make_manifest(
                ROLE_BINDING,
                metadata | {"name": f"{role}-for-registries"},
                roleRef={"apiGroup": ROLE_BINDING.group, "kind": "ClusterRole", "name": role},
                subjects=[
                    {
                        "kind": "ServiceAccount",
                        "name": REGISTRY_SERVICE_ACCOUNT,
                        "namespace": project,
                    }
                ],
            )
            for role in _CLUSTER_ROLES
        ),
    ]
    for manifest in wanted:
        if cluster.find(get_api_type(manifest), manifest["metadata"]["name"], project) is None:
            with suppress(AlreadyExistsError):
                cluster.create(manifest)
