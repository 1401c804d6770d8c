"""From a backup and a few choices to the request for a new service."""

from catalog.queries import Offer, Shelf
from contract.kinds import ServiceBackup
from contract.kinds.common import OperationType
from contract.kinds.operation import BackupRef, Restore, RestoreTarget
from contract.kinds.service_spec import Storage
from contract.quantities import bytes_quantity, parse_bytes
from contract.rules.bounds import STORAGE
from contract.rules.operations import entitlement_problem
from contract.rules.plans import major_of, versions_of
from services.commands.operations import OperationRequest


def offers_for(shelf: Shelf, backup: ServiceBackup) -> dict[str, Offer]:
    """The plans that it can be restored into, by name."""
    recovery = backup.status.recovery
    return {
        offer.name: offer
        for family in shelf.families
        for offer in family.offers
        if recovery and family.blueprint.family == recovery.family
        if not entitlement_problem(OperationType.RESTORE_TO_NEW, offer.plan)
    }


def restore_request(
    backup: ServiceBackup,
    target_time: str | None,
    name: str | None,
    offer: Offer | None,
    request_key: str,
    reason: str,
) -> OperationRequest:
    restore = Restore(
        backup_ref=BackupRef(name=backup.name, uid=backup.uid),
        target_time=target_time,
        target=_target(name, offer, backup) if offer else None,
    )
    source = backup.spec.service_uid
    return OperationRequest(
        OperationType.RESTORE_TO_NEW, {}, source, request_key, reason, restore=restore
    )


def _target(name: str | None, offer: Offer, backup: ServiceBackup) -> RestoreTarget:
    """The plan's own size, with the source's names and, where the plan has it, its storage."""
    assert backup.status.recovery is not None
    source, room = backup.status.recovery.source, offer.bounds[STORAGE.key]
    assert source is not None
    releases = [
        each for each in versions_of(offer.plan, major_of(source.engine_version)) if "." in each
    ]
    return RestoreTarget(
        name=name,
        plan_ref=offer.spec.plan_ref,
        engine_version=next(iter(releases), source.engine_version),
        placement=offer.spec.placement,
        connectivity=offer.spec.connectivity,
        storage=Storage(
            size=bytes_quantity(min(max(parse_bytes(source.storage), room.default), room.most))
        ),
        parameters={
            key: value for key, value in source.parameters.items() if not isinstance(value, dict)
        },
    )
