"""Builds and validates the request that restores a backup to a new service."""

from catalog.project_catalog import PlanOffer, ProjectCatalog
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import BackupRef, Restore, RestoreTarget
from chandlery.contract.meta import Json
from chandlery.contract.rules.diffs import apply_merge_patch
from chandlery.contract.rules.operations import entitlement_problem
from chandlery.contract.rules.plans import major_version, offered_versions
from chandlery.contract.rules.restore_defaults import inherited_size_problems, inherited_spec
from chandlery.contract.rules.restores import PlannedRestore, RestorePoint, target_problems
from chandlery.core.mirror.models import Service
from services.operation_request import OperationRequest


def get_restore_offers(catalog: ProjectCatalog, backup: ServiceBackup) -> dict[str, PlanOffer]:
    """Returns the plans that the backup can be restored into, by name."""
    recovery = backup.status.recovery
    return {
        offer.name: offer
        for family in catalog.families
        for offer in family.offers
        if recovery and family.blueprint.family == recovery.family
        if not entitlement_problem(OperationType.RESTORE_TO_NEW, offer.plan)
    }


def get_inherited_spec(offer: PlanOffer, backup: ServiceBackup) -> Json:
    """Returns the fields of the new service's spec that come from the backup's source."""
    return inherited_spec(RestorePoint(backup, None).source, offer.plan, offer.blueprint)


def build_restore_target(
    backup: ServiceBackup, name: str, offer: PlanOffer, changes: Json
) -> RestoreTarget:
    """Describes the new service. `changes` is a JSON merge patch over the inherited spec."""
    source = RestorePoint(backup, None).source
    refuse_if_any(inherited_size_problems(source, offer.plan, changes))
    versions = offered_versions(offer.plan, major_version(source.engine_version))
    releases = [version for version in versions if "." in version]
    fixed = {
        "name": name,
        "planRef": offer.spec.plan_ref,
        "engineVersion": next(iter(releases), source.engine_version),
        "placement": offer.spec.placement,
        "connectivity": offer.spec.connectivity,
    }
    inherited = apply_merge_patch(get_inherited_spec(offer, backup), changes)
    return RestoreTarget.model_validate(inherited | fixed)


def build_restore_request(
    backup: ServiceBackup,
    target_time: str | None,
    target: RestoreTarget,
    request_key: str,
    reason: str,
) -> OperationRequest:
    backup_ref = BackupRef(name=backup.name, uid=backup.uid)
    restore = Restore(backup_ref=backup_ref, target_time=target_time, target=target)
    source = backup.spec.service_uid
    return OperationRequest(
        OperationType.RESTORE_TO_NEW, {}, source, request_key, reason, restore=restore
    )


def restore_problems(catalog: ProjectCatalog, new: PlannedRestore) -> list[Problem]:
    """Returns all that the controller would refuse about the new service."""
    existing = Service.objects.filter(namespace=catalog.project.namespace, name=new.name).first()
    return [
        *catalog.validate_spec(new.spec),
        *target_problems(new, existing.resource if existing else None, catalog.catalog),
    ]
