"""The Secrets that the console makes for brokers."""

from chandlery.contract.kinds.broker import Broker, BrokerSpec
from chandlery.contract.rules.brokers.destinations import URL_KEY
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror.connection import get_cluster
from chandlery.core.resources.managed_secrets import (
    ManagedSecrets,
    is_managed_secret,
    new_secret_name,
)
from console.brokers.scope import BrokerScope
from console.brokers.specs import BrokerInput


def generate_secret_name(broker: str) -> str:
    return new_secret_name("broker", broker)


def build_secret_data(
    scope: BrokerScope, settings: BrokerInput, spec: BrokerSpec
) -> dict[str, str]:
    """A provider's names its URL, so that no edit redirects it before its first use."""
    return settings.credentials | ({} if scope.project else {URL_KEY: spec.url})


def has_console_managed_secret(broker: Broker) -> bool:
    return is_managed_secret(broker.secret_name, "broker", broker.name)


def fetch_brokers(scope: BrokerScope) -> list[Broker]:
    """From the API server, since the mirror may be behind."""
    stored = get_cluster().items(scope.model.KIND.API, scope.namespace)
    return [Broker.parse(each) for each in stored]


def get_secret_manager(
    actor: Actor, entry: AuditEntry, scope: BrokerScope, leaving: str = ""
) -> ManagedSecrets:
    """The broker whose UID is `leaving` needs its Secret no longer."""

    def in_use() -> set[str]:
        return {each.secret_name for each in fetch_brokers(scope) if each.uid != leaving}

    return ManagedSecrets(actor, entry, scope.secret_namespace, in_use)
