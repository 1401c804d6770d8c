"""The kinds of `services.kube-dc.com`, and our own of `chandlery.internal`."""

from contract.kinds.backup import ServiceBackup
from contract.kinds.binding import ServiceBinding
from contract.kinds.catalog import ConnectivityClass, ManagedServiceClass
from contract.kinds.credential_policy import ServiceCredentialPolicy
from contract.kinds.data_plane import ServiceDataPlane, ServiceFamilyBundle
from contract.kinds.deleted_service import DeletedService
from contract.kinds.offering import ServiceOffering
from contract.kinds.operation import ServiceOperation
from contract.kinds.plan import ManagedServicePlan
from contract.kinds.service import ManagedService
from contract.kinds.user import ServiceUser
from contract.meta import Resource

KINDS: tuple[type[Resource], ...] = (
    ManagedServiceClass,
    ManagedServicePlan,
    ConnectivityClass,
    ServiceFamilyBundle,
    ServiceDataPlane,
    ServiceOffering,
    ManagedService,
    ServiceOperation,
    ServiceBinding,
    ServiceBackup,
    ServiceCredentialPolicy,
    ServiceUser,
    DeletedService,
)

__all__ = [
    "KINDS",
    "ConnectivityClass",
    "DeletedService",
    "ManagedService",
    "ManagedServiceClass",
    "ManagedServicePlan",
    "ServiceBackup",
    "ServiceBinding",
    "ServiceCredentialPolicy",
    "ServiceDataPlane",
    "ServiceFamilyBundle",
    "ServiceOffering",
    "ServiceOperation",
    "ServiceUser",
]
