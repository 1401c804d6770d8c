"""The kinds of `services.kube-dc.com` and `operator.kubernetes-tenants.org`, and our own."""

from contract.kinds.backup import ServiceBackup
from contract.kinds.binding import ServiceBinding
from contract.kinds.broker import ClusterServiceBroker, ServiceBroker
from contract.kinds.broker_catalog import (
    BrokerClass,
    BrokerPlan,
    BrokerPreset,
    ClusterBrokerClass,
    ClusterBrokerPlan,
)
from contract.kinds.catalog import ConnectivityClass, ManagedServiceClass
from contract.kinds.change_freeze import ChangeFreeze
from contract.kinds.credential_policy import ServiceCredentialPolicy
from contract.kinds.data_plane import ServiceDataPlane, ServiceFamilyBundle
from contract.kinds.deleted_service import DeletedService
from contract.kinds.offering import ServiceOffering
from contract.kinds.operation import ServiceOperation
from contract.kinds.plan import ManagedServicePlan
from contract.kinds.service import ManagedService
from contract.kinds.tenant import Tenant
from contract.kinds.tenant_registry import TenantRegistry
from contract.kinds.tenant_template import TenantTemplate
from contract.kinds.user import ServiceUser
from contract.meta import Resource

BROKER_KINDS: tuple[type[Resource], ...] = (
    ClusterServiceBroker,
    ClusterBrokerClass,
    ClusterBrokerPlan,
    BrokerPreset,
    ServiceBroker,
    BrokerClass,
    BrokerPlan,
)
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
    ChangeFreeze,
    *BROKER_KINDS,
    TenantRegistry,
    TenantTemplate,
    Tenant,
)

__all__ = [
    "BROKER_KINDS",
    "KINDS",
    "BrokerClass",
    "BrokerPlan",
    "BrokerPreset",
    "ChangeFreeze",
    "ClusterBrokerClass",
    "ClusterBrokerPlan",
    "ClusterServiceBroker",
    "ConnectivityClass",
    "DeletedService",
    "ManagedService",
    "ManagedServiceClass",
    "ManagedServicePlan",
    "ServiceBackup",
    "ServiceBinding",
    "ServiceBroker",
    "ServiceCredentialPolicy",
    "ServiceDataPlane",
    "ServiceFamilyBundle",
    "ServiceOffering",
    "ServiceOperation",
    "ServiceUser",
    "Tenant",
    "TenantRegistry",
    "TenantTemplate",
]
