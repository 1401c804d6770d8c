"""An engine kept by `Retain` lives on as its own Secret. Deleting that removes the engine.

The Secret goes with its project's companion namespace, so a deleted project leaves nothing running.
"""

from contextlib import suppress

from adapters.kube.builtin import SECRET
from adapters.kube.errors import NotFound
from contract.kinds import ManagedService
from contract.meta import Model
from contract.names import FINALIZER, Annotation, Label
from runtime.cache import Key
from runtime.context import SOON, Context
from runtime.planes.interface import EngineId
from runtime.reconcile import engine_secret

SELECTOR = f"{Label.RETAINED}=true"


class _Record(Model):
    engine: EngineId
    family: str
    data_plane: str


def retain(context: Context, service: ManagedService) -> None:
    record = _Record(
        engine=engine_secret.engine_id(service),
        family=context.driver_for(service).blueprint.family,
        data_plane=context.plane.name,
    )
    metadata = {
        "labels": {Label.RETAINED: "true"},
        "annotations": {Annotation.RETAINED_ENGINE: record.model_dump_json(by_alias=True)},
        "finalizers": [FINALIZER],
    }
    with suppress(NotFound):  # Its engine never began.
        context.store.cluster.patch(SECRET, *engine_secret.locate(service), {"metadata": metadata})


def reconcile(context: Context, key: Key) -> float | None:
    for secret in context.store.caches[SECRET].group(key):
        metadata = secret["metadata"]
        if "deletionTimestamp" not in metadata or FINALIZER not in metadata.get("finalizers", []):
            continue
        record = _Record.model_validate_json(metadata["annotations"][Annotation.RETAINED_ENGINE])
        if record.data_plane != context.plane.name:
            continue
        if not engine_secret.remove_engine(context, record.family, record.engine):
            return SOON
        with suppress(NotFound):
            context.store.cluster.patch(
                SECRET, key.name, key.namespace, {"metadata": {"finalizers": None}}
            )
    return None
