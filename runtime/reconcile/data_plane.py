"""Reports on the one data plane that this controller runs."""

from datetime import timedelta

from contract.kinds import ServiceDataPlane
from contract.kinds.catalog import BundleStatus
from runtime.cache import Key
from runtime.context import AT_REST, Context

_HEARTBEAT = timedelta(seconds=30)


def reconcile(context: Context, key: Key) -> float | None:
    plane = context.store.get(ServiceDataPlane, key.name)
    if plane is None or plane.name != context.plane.name:
        return None
    status, before = plane.status, plane.status.bundles
    status.bundles = [
        BundleStatus(family=family, ready=True)
        if family in context.plane.drivers
        else BundleStatus(family=family, ready=False, message="This plane has no driver for it.")
        for family in plane.spec.families
    ]
    status.ready = all(bundle.ready for bundle in status.bundles)
    status.last_observed_at = context.heartbeat(status.last_observed_at, _HEARTBEAT)
    context.store.save_status(plane, status)
    if status.bundles != before:
        context.wake_unplaced()
    return AT_REST
