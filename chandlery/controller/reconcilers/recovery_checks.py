"""Checks that a lost server could be recovered: its own state, and each of its services."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from chandlery.adapters.state_copy_status import StateCopyStatus
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceBackup, ServiceDataPlane
from chandlery.contract.kinds.backup import StoreCopyPhase
from chandlery.contract.kinds.data_plane import CheckState, PlaneCheck
from chandlery.contract.meta import get_path, utc_now
from chandlery.controller import metrics
from chandlery.controller.context import ControllerContext
from chandlery.controller.reconcilers.backup import get_backup_policy

NAMES = _STATE_CHECK, _SERVICES_CHECK = "recovery-state", "recovery-services"
_FIRST_BACKUP_GRACE = timedelta(minutes=20)
_MAX_NAMES = 20


def check_recovery(context: ControllerContext, plane: ServiceDataPlane) -> Iterator[PlaneCheck]:
    if not (context.recovery and plane.spec.local and plane.spec.local.backup_store):
        metrics.BACKUP_STORE_STATE_FAILING.set(False)
        return
    yield _check_state(StateCopyStatus.load(context.recovery.home))
    yield _check_services(context)


def _check_state(status: StateCopyStatus) -> PlaneCheck:
    problem = status.describe_problem(utc_now())
    metrics.BACKUP_STORE_STATE_FAILING.set(problem is not None)
    return PlaneCheck(
        name=_STATE_CHECK,
        title="Recovery",
        purpose="People, catalog, audit record and keys",
        state=CheckState.CRITICAL if problem else CheckState.OK,
        message=problem or status.describe_last_copy(),
    )


def _check_services(context: ControllerContext) -> PlaneCheck:
    store, here = context.store, context.plane.name
    stored = {
        backup["spec"]["serviceUID"]
        for backup in store.list_raw(ServiceBackup.API)
        if get_path(backup, "status.storeCopy.phase") == StoreCopyPhase.STORED
    }
    without_backups: list[str] = []
    late: list[str] = []
    new: list[str] = []
    # Only those that have no stored backup are parsed, since this runs often.
    for manifest in store.list_raw(ManagedService.API):
        if manifest["metadata"]["uid"] in stored or get_path(manifest, "status.dataPlane") != here:
            continue
        service = ManagedService.parse(manifest)
        if not service.provisioned or service.deleting:
            continue
        policy, title = get_backup_policy(service), f"{service.namespace}/{service.name}"
        if policy is None:
            without_backups.append(title)
        else:
            (new if utc_now() - service.created_at < _FIRST_BACKUP_GRACE else late).append(title)
    for record in map(DeletedService.parse, store.list_raw(DeletedService.API)):
        spec = record.spec
        if record.retains_engine and spec.data_plane == here and spec.service_uid not in stored:
            without_backups.append(f"{record.namespace}/{spec.service_ref.name} (retained)")
    sentences = [
        _list("No backup has reached the store, so take one now", late),
        _list("Backups are off", without_backups),
        _list("The first backup is still to come", new),
    ]
    missing = " ".join(filter(None, sentences))
    return PlaneCheck(
        name=_SERVICES_CHECK,
        title="Recovery",
        purpose="Services",
        state=CheckState.WARNING if late else CheckState.OK,
        message=f"A recovery would not bring these services back. {missing}"
        if missing
        else "Every service has a backup in the store.",
    )


def _list(cause: str, titles: Sequence[str]) -> str:
    more = f" and {len(titles) - _MAX_NAMES} more" if len(titles) > _MAX_NAMES else ""
    return f"{cause}: {', '.join(sorted(titles)[:_MAX_NAMES])}{more}." if titles else ""
