"""An engine kept by `Retain` lives on as its own Secret. Deleting that removes the engine.

The Secret goes with its project's companion namespace, so a deleted project leaves nothing running.
"""

from contextlib import suppress

from adapters.kube.builtin import SECRET
from adapters.kube.errors import NotFound
from contract.kinds import ManagedService
from contract.names import FINALIZER, Annotation, Label
from runtime.bookings import Booking
from runtime.cache import Key
from runtime.context import SOON, Context
from runtime.reconcile import engine_secret

SELECTOR = f"{Label.RETAINED}=true"


def retain(context: Context, service: ManagedService) -> None:
    record = Booking.of(service.manifest() | {"status": service.status.to_json()})
    metadata = {
        "labels": {Label.RETAINED: "true"},
        "annotations": {Annotation.RETAINED_ENGINE: record.to_text()},
        "finalizers": [FINALIZER],
    }
    with suppress(NotFound):  # Its engine never began.
        marked = context.store.cluster.patch(
            SECRET, *engine_secret.locate(service), {"metadata": metadata}
        )
        # Before the service goes, so that its slot never looks free.
        context.store.caches[SECRET].written(marked, created=True)


def reconcile(context: Context, key: Key) -> float | None:
    for secret in context.store.caches[SECRET].group(key):
        metadata = secret["metadata"]
        if "deletionTimestamp" not in metadata or FINALIZER not in metadata.get("finalizers", []):
            continue
        record = Booking.retained_in(secret)
        if record.data_plane != context.plane.name:
            continue
        if not engine_secret.remove_engine(context, record.family, record.engine):
            return SOON
        with suppress(NotFound):
            context.store.cluster.patch(
                SECRET, key.name, key.namespace, {"metadata": {"finalizers": None}}
            )
    return None
