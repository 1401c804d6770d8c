"""From a backup and a few choices to the request for a new service."""

from catalog.queries import Offer, Shelf
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import BackupRef, Restore, RestoreTarget
from chandlery.contract.meta import Json
from chandlery.contract.rules.carry_over import carried_spec, plan_problems
from chandlery.contract.rules.differences import patched
from chandlery.contract.rules.operations import entitlement_problem
from chandlery.contract.rules.plans import major_of, versions_of
from chandlery.contract.rules.restores import NewFromBackup, Point, target_problems
from chandlery.core.mirror.models import Service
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


def carried_to(offer: Offer, backup: ServiceBackup) -> Json:
    """Returns the fields of the new service's spec that come from the backup's source."""
    return carried_spec(Point(backup, None).source, offer.plan, offer.blueprint)


def restore_target(backup: ServiceBackup, name: str, offer: Offer, changes: Json) -> RestoreTarget:
    """Describes the new service. `changes` is a JSON merge patch over what is carried."""
    source = Point(backup, None).source
    refuse_if_any(plan_problems(source, offer.plan, changes))
    releases = [
        each for each in versions_of(offer.plan, major_of(source.engine_version)) if "." in each
    ]
    fixed = {
        "name": name,
        "planRef": offer.spec.plan_ref,
        "engineVersion": next(iter(releases), source.engine_version),
        "placement": offer.spec.placement,
        "connectivity": offer.spec.connectivity,
    }
    return RestoreTarget.model_validate(patched(carried_to(offer, backup), changes) | fixed)


def restore_request(
    backup: ServiceBackup,
    target_time: str | None,
    target: RestoreTarget,
    request_key: str,
    reason: str,
) -> OperationRequest:
    restore = Restore(
        backup_ref=BackupRef(name=backup.name, uid=backup.uid),
        target_time=target_time,
        target=target,
    )
    source = backup.spec.service_uid
    return OperationRequest(
        OperationType.RESTORE_TO_NEW, {}, source, request_key, reason, restore=restore
    )


def restore_problems(shelf: Shelf, new: NewFromBackup) -> list[Problem]:
    """Returns all that the controller would refuse about the new service."""
    namesake = Service.objects.filter(namespace=shelf.project.namespace, name=new.name).first()
    return [
        *shelf.validate_spec(new.spec),
        *target_problems(new, namesake.resource if namesake else None, shelf.catalog),
    ]
