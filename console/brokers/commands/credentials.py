"""The Secrets that the console makes for brokers."""

from chandlery.contract.kinds import ClusterServiceBroker, ServiceBroker
from chandlery.contract.kinds.broker import Broker, BrokerSpec
from chandlery.contract.rules.brokers.destinations import URL_KEY
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry
from chandlery.core.resources import managed_secrets
from console.brokers.scope import BrokerScope
from console.brokers.specs import BrokerInput


def generate_secret_name(broker: str) -> str:
    return managed_secrets.new_secret_name("broker", broker)


def build_secret_data(
    scope: BrokerScope, settings: BrokerInput, spec: BrokerSpec
) -> dict[str, str]:
    """Returns a Secret's data. A provider's has the URL, so no edit redirects it before use."""
    return settings.credentials | ({} if scope.project else {URL_KEY: spec.url})


def has_console_managed_secret(broker: Broker) -> bool:
    return managed_secrets.is_managed_secret(broker.secret_name, "broker", broker.name)


def fetch_brokers(actor: Actor, scope: BrokerScope) -> list[Broker]:
    """Lists the scope's brokers on the API server, since the mirror may be behind."""
    kind: type[Broker] = ServiceBroker if scope.project else ClusterServiceBroker
    return actor.reader.list_resources(kind, scope.namespace)


def get_secret_manager(
    actor: Actor, entry: AuditEntry, scope: BrokerScope, leaving: str = ""
) -> managed_secrets.ManagedSecrets:
    """Returns the scope's managed Secrets. The broker with the UID `leaving` counts as gone."""

    def in_use() -> set[str]:
        return {other.secret_name for other in fetch_brokers(actor, scope) if other.uid != leaving}

    return managed_secrets.ManagedSecrets(actor, entry, scope.secret_namespace, in_use)
