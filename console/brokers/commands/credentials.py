"""The Secrets that the console makes for brokers."""

from chandlery.contract.kinds.broker import Broker, BrokerSpec
from chandlery.contract.rules.brokers.destinations import URL_KEY
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import Entry
from chandlery.core.mirror.connection import cluster
from console.brokers.scope import Scope
from console.brokers.settings import Settings
from services.commands.own_secrets import OwnSecrets, is_own_secret, new_secret_name


def new_name(broker: str) -> str:
    return new_secret_name("broker", broker)


def secret_values(scope: Scope, settings: Settings, spec: BrokerSpec) -> dict[str, str]:
    """A provider's names its URL, so that no edit redirects it before its first use."""
    return settings.credentials | ({} if scope.project else {URL_KEY: spec.url})


def is_console_made(broker: Broker) -> bool:
    return is_own_secret(broker.secret_name, "broker", broker.name)


def stored_brokers(scope: Scope) -> list[Broker]:
    """From the API server, since the mirror may be behind."""
    stored = cluster().items(scope.model.KIND.API, scope.namespace)
    return [Broker.parse(each) for each in stored]


def secrets_of(actor: Actor, entry: Entry, scope: Scope, leaving: str = "") -> OwnSecrets:
    """The broker whose UID is `leaving` needs its Secret no longer."""

    def in_use() -> set[str]:
        return {each.secret_name for each in stored_brokers(scope) if each.uid != leaving}

    return OwnSecrets(actor, entry, scope.secret_namespace, in_use)
