"""The kinds of `services.kube-dc.com/v1alpha1`."""

from contract.kinds.backup import ServiceBackup
from contract.kinds.binding import ServiceBinding
from contract.kinds.catalog import ConnectivityClass, ManagedServiceClass
from contract.kinds.data_plane import ServiceDataPlane, ServiceFamilyBundle
from contract.kinds.offering import ServiceOffering
from contract.kinds.operation import ServiceOperation
from contract.kinds.plan import ManagedServicePlan
from contract.kinds.service import ManagedService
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
)

__all__ = [
    "KINDS",
    "ConnectivityClass",
    "ManagedService",
    "ManagedServiceClass",
    "ManagedServicePlan",
    "ServiceBackup",
    "ServiceBinding",
    "ServiceDataPlane",
    "ServiceFamilyBundle",
    "ServiceOffering",
    "ServiceOperation",
]
