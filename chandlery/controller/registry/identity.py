"""The ServiceAccount as which a project's Tenants are applied."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import ROLE_BINDING, SERVICE_ACCOUNT, manifest_of, type_of
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExists
from chandlery.contract.names import MANAGER, REGISTRY_ACCOUNT, Label

FIELD_MANAGER = "tenant-operator"
# A developer's rights, and the kinds that the provider grants.
_ROLES = ("chandlery-developer", "chandlery-registry-grants")


def acting_for(cluster: Cluster, project: str) -> Cluster:
    return cluster.impersonate(f"system:serviceaccount:{project}:{REGISTRY_ACCOUNT}", FIELD_MANAGER)


def ensure(cluster: Cluster, project: str) -> None:
    own = {"namespace": project, "labels": {Label.MANAGED_BY: MANAGER}}
    wanted = [
        manifest_of(
            SERVICE_ACCOUNT, own | {"name": REGISTRY_ACCOUNT}, automountServiceAccountToken=False
        ),
        *(
            manifest_of(
                ROLE_BINDING,
                own | {"name": f"{role}-for-registries"},
                roleRef={"apiGroup": ROLE_BINDING.group, "kind": "ClusterRole", "name": role},
                subjects=[
                    {"kind": "ServiceAccount", "name": REGISTRY_ACCOUNT, "namespace": project}
                ],
            )
            for role in _ROLES
        ),
    ]
    for each in wanted:
        if cluster.find(type_of(each), each["metadata"]["name"], project) is None:
            with suppress(AlreadyExists):
                cluster.create(each)
