"""Where a broker's credentials may be sent.

Providers can edit a ClusterServiceBroker but cannot read its Secret. So credentials are bound to
the URL and CA bundle that they were given for, and go nowhere else until they are given anew.
"""

from collections.abc import Sequence
from datetime import timedelta

from chandlery.contract.kinds.broker import READY, Broker
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason

# The key with which a Secret can name the only URL that it is for.
URL_KEY = "brokerURL"
# A Secret that no broker has used within this time may be a leftover, and is not given to one.
MAX_UNCLAIMED_SECRET_AGE = timedelta(days=1)


def destination_digest(url: str, ca_bundle: str | None) -> str:
    """Returns a digest of everything that decides which server receives a request."""
    return digest(" ".join([url.rstrip("/"), *(ca_bundle or "").split()]), 32)


def broker_destination_digest(broker: Broker) -> str:
    return destination_digest(broker.spec.url, broker.spec.ca_bundle)


def credentials_digest(broker: Broker) -> str:
    """Returns a digest of the broker's Secret name and destination."""
    return digest(f"{broker.secret_name} {broker_destination_digest(broker)}", 16)


def initial_destinations(brokers: Sequence[Broker], *, recent: bool) -> set[str]:
    """Returns the destinations to bind unbound credentials to. `brokers` all name their Secret."""
    if not recent:
        # Stored before credentials were bound: they stay with the brokers that were using them.
        refused = (None, Reason.CREDENTIALS_NOT_GIVEN)
        return {
            broker_destination_digest(broker)
            for broker in brokers
            if _ready_reason(broker) not in refused
        }
    # Replaced credentials are for the brokers that had the previous ones.
    working = {
        broker_destination_digest(broker)
        for broker in brokers
        if broker.status.credentials_accepted_for == credentials_digest(broker)
        or _ready_reason(broker) == Reason.LISTED
    }
    named = {broker_destination_digest(broker) for broker in brokers}
    # With several new destinations, it is unknown which the credentials were meant for.
    return working or (named if len(named) == 1 else set())


def _ready_reason(broker: Broker) -> str | None:
    ready = broker.status.condition(READY)
    return None if ready is None or broker.catalog_pending else ready.reason
