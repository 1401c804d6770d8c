"""A class is Verified when this controller has the blueprint that the provider expects."""

from contract.kinds import ManagedServiceClass
from contract.kinds.catalog import VERIFIED
from contract.reasons import Reason
from runtime.cache import Key
from runtime.context import Context


def reconcile(context: Context, key: Key) -> None:
    service_class = context.store.get(ManagedServiceClass, key.name)
    if service_class is None:
        return
    spec, status = service_class.spec, service_class.status
    was_verified = service_class.verified
    driver = context.plane.drivers.get(spec.family)
    status.blueprint = driver.blueprint if driver else None
    status.blueprint_digest = driver.blueprint.digest() if driver else None
    if driver is None:
        reason, message = Reason.UNKNOWN_FAMILY, f"The controller knows no family {spec.family}."
    elif spec.blueprint.expected_digest not in (None, status.blueprint_digest):
        reason, message = Reason.DIGEST_MISMATCH, f"The blueprint is {status.blueprint_digest}."
    else:
        reason, message = Reason.VERIFIED, "The controller has this family's blueprint."
    generation = service_class.metadata.generation
    status.set_condition(VERIFIED, reason is Reason.VERIFIED, reason, message, generation)
    context.store.save_status(service_class, status)
    if service_class.verified != was_verified:
        context.wake_unplaced()
