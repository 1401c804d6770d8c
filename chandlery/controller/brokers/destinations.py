"""Sends a ClusterServiceBroker's credentials only to the destinations recorded on their Secret.

The record is an annotation that only the controller may write. It outlives the broker, so neither
an edit nor another broker can redirect the Secret.
"""

import json
from datetime import datetime

from chandlery.adapters.kube.builtin import SECRET, secret_bytes
from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ClusterServiceBroker
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import Annotation, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.destinations import (
    MAX_UNCLAIMED_SECRET_AGE,
    URL_KEY,
    broker_destination_digest,
    initial_destinations,
)
from chandlery.controller.context import ControllerContext


def check_destination(context: ControllerContext, broker: Broker, secret: Json) -> None:
    """Raises `RefusedError` unless the Secret is for this broker. Binds an unbound Secret."""
    if not (
        _matches_broker_url(secret, broker)
        and broker_destination_digest(broker) in _get_or_bind_destinations(context, broker, secret)
    ):
        raise refusal(
            Reason.CREDENTIALS_NOT_GIVEN,
            f"The credentials in the Secret {broker.secret_name} were not given for this URL and"
            " CA bundle, so they are not sent. Give them anew: in the broker's form, or in a new"
            " Secret that no other broker names.",
        )


def _matches_broker_url(secret: Json, broker: Broker) -> bool:
    url = secret_bytes(secret).get(URL_KEY)
    return url is None or url.strip().rstrip(b"/") == broker.spec.url.rstrip("/").encode()


def _get_or_bind_destinations(context: ControllerContext, broker: Broker, secret: Json) -> set[str]:
    metadata, data = secret["metadata"], secret.get("data", {})
    # The digest of the credentials, and then those of their destinations.
    recorded = metadata.get("annotations", {}).get(Annotation.SENT_TO, "").split()
    credentials = digest(json.dumps([metadata["uid"], data], sort_keys=True), 32)
    if recorded[:1] == [credentials]:
        return set(recorded[1:])
    age = utc_now() - datetime.fromisoformat(metadata["creationTimestamp"])
    recent = bool(recorded) or URL_KEY in data or age < MAX_UNCLAIMED_SECRET_AGE
    # From the API server: the cache may not have a second broker yet.
    cluster = context.store.cluster
    stored = map(ClusterServiceBroker.parse, cluster.items(ClusterServiceBroker.API))
    users = [
        other
        for other in stored
        if other.secret_name == broker.secret_name and _matches_broker_url(secret, other)
    ]
    if destinations := initial_destinations(users, recent=recent):
        annotations = {Annotation.SENT_TO: " ".join([credentials, *sorted(destinations)])}
        changes = {"annotations": annotations, "resourceVersion": metadata["resourceVersion"]}
        cluster.patch(SECRET, metadata["name"], metadata["namespace"], {"metadata": changes})
    return destinations
