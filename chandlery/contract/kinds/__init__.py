"""The kinds of `services.kube-dc.com` and `operator.kubernetes-tenants.org`, and our own."""

from chandlery.contract.kinds.backup import ServiceBackup
from chandlery.contract.kinds.binding import ServiceBinding
from chandlery.contract.kinds.broker import ClusterServiceBroker, ServiceBroker
from chandlery.contract.kinds.broker_catalog import (
    BrokerClass,
    BrokerPlan,
    BrokerPreset,
    ClusterBrokerClass,
    ClusterBrokerPlan,
)
from chandlery.contract.kinds.catalog import ConnectivityClass, ManagedServiceClass
from chandlery.contract.kinds.change_freeze import ChangeFreeze
from chandlery.contract.kinds.credential_policy import ServiceCredentialPolicy
from chandlery.contract.kinds.data_plane import ServiceDataPlane, ServiceFamilyBundle
from chandlery.contract.kinds.deleted_service import DeletedService
from chandlery.contract.kinds.offering import ServiceOffering
from chandlery.contract.kinds.operation import ServiceOperation
from chandlery.contract.kinds.plan import ManagedServicePlan
from chandlery.contract.kinds.service import ManagedService
from chandlery.contract.kinds.tenant import Tenant
from chandlery.contract.kinds.tenant_registry import TenantRegistry
from chandlery.contract.kinds.tenant_template import TenantTemplate
from chandlery.contract.kinds.user import ServiceUser
from chandlery.contract.meta import Resource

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
