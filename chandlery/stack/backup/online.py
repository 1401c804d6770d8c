"""Backs up a running home: its state, a fresh backup of each engine, and stopped engines' files.

`chandlery restore` has the controller rebuild the engines from those backups, as a recovery does.
"""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.supervisor import Supervisor
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceBackup
from chandlery.contract.kinds.backup import BackupOrigin
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.names import Annotation, derived_name
from chandlery.contract.rules.deletion import has_removal_started
from chandlery.controller.engine_secret import get_engine_id
from chandlery.controller.planes.recovery_log import RecoveryLog
from chandlery.controller.reconcilers.backup import build_backup, get_backup_policy
from chandlery.stack.backup import state
from chandlery.stack.backup.archive import HomeArchiveEntry
from chandlery.stack.backup.contents import list_entries
from chandlery.stack.progress import print_progress

_POLL_SECONDS = 0.5
_UNSERVING_TIMEOUT_SECONDS = 60
_METRICS = "metrics/metrics.sqlite3"


@dataclass
class _Plan:
    stopped: list[ManagedService] = field(default_factory=list)
    running: list[ManagedService] = field(default_factory=list)


def back_up(home: Home, write: Callable[[Callable[[], list[HomeArchiveEntry]]], None]) -> list[str]:
    """Calls `write` with a function that lists the file's entries.

    Returns a sentence for each service whose present data the file lacks.
    """
    supervisor = Supervisor(home)
    controller = supervisor.state("controller") if supervisor.is_responding() else None
    if home.starting_marker.exists() or not (controller and controller.state == "RUNNING"):
        raise ChandleryError(
            f"The databases of {home.root} run, but Chandlery's controller does not. Start"
            " Chandlery and wait until it is ready, or stop everything with `chandlery down`."
        )
    cluster, plane = Cluster(home.kubeconfig("controller")), home.read_state()["plane"]
    with RecoveryLog(home).holding_backups():
        plan = _list_engines(cluster, plane)
        if plan.running:
            print_progress(f"Backing up the running services: {len(plan.running)}…")
        problems = _take_backups(cluster, plane, plan.running)
        with state.capture(home) as copy:
            if (home.root / _METRICS).exists():
                state.copy_database(home, copy, _METRICS)
            _check_unchanged(plan, _list_engines(cluster, plane))
            stopped = {get_engine_id(service).key for service in plan.stopped}
            fixed = [*list_entries(copy.root), *_list_backups(home)]
            write(lambda: [*fixed, *_list_stopped(home, stopped)])
    return problems


def _list_engines(cluster: Cluster, plane: str) -> _Plan:
    services = [ManagedService.parse(item) for item in cluster.items(ManagedService.API)]
    live = {service.uid for service in services}
    records = map(DeletedService.parse, cluster.items(DeletedService.API))
    retained = [
        record.as_service()
        for record in records
        if record.retains_engine and record.spec.service_uid not in live
    ]
    plan = _Plan()
    for service in (*services, *retained):
        status = service.status
        here = service.placed and status.data_plane == plane
        if here and service.provisioned and not has_removal_started(service):
            is_stopped = service.hibernated and status.applied_revision == status.accepted_revision
            (plan.stopped if is_stopped else plan.running).append(service)
    return plan


def _check_unchanged(before: _Plan, after: _Plan) -> None:
    """Refuses if a service would be in the file with neither a fresh backup nor its files."""

    def describe(services: Iterable[ManagedService]) -> set[tuple[str, str, str]]:
        return {
            (_title(service), service.uid, configuration.data_id)
            for service in services
            if (configuration := service.status.effective_configuration)
        }

    new = describe(after.running) - describe(before.running)
    if new := new | describe(after.stopped) - describe([*before.stopped, *before.running]):
        raise ChandleryError(
            f"{min(new)[0]} was created, resumed or restored meanwhile. Try again."
        )


def _take_backups(cluster: Cluster, plane: str, services: list[ManagedService]) -> list[str]:
    waiting, problems, token = {}, [], secrets.token_hex(8)
    for service in services:
        name = derived_name(f"{service.name}-installation", token)
        backup = build_backup(service, name, BackupOrigin.OTHER, plane)
        if service.retained or service.deleting or not get_backup_policy(service):
            backup.metadata.annotations = {Annotation.TEMPORARY: "true"}
        cluster.create(backup.manifest())
        waiting[service.namespace, name] = service, time.monotonic()
    while waiting:
        time.sleep(_POLL_SECONDS)
        for (namespace, name), (service, served_at) in list(waiting.items()):
            manifest = cluster.find(ServiceBackup.API, name, namespace)
            record = ServiceBackup.parse(manifest) if manifest else None
            if record and not record.finished:
                if _is_serving(cluster, service):
                    waiting[namespace, name] = service, time.monotonic()
                if time.monotonic() - served_at < _UNSERVING_TIMEOUT_SECONDS:
                    continue
                cluster.delete(record.API, name, namespace)
            del waiting[namespace, name]
            if not (record and record.usable):
                cause = (record and record.status.backup.message) or "It does not answer."
                problems.append(f"{_title(service)} could not be backed up: {cause}")
    return problems


def _is_serving(cluster: Cluster, service: ManagedService) -> bool:
    if service.retained:  # Nothing observes it, so its backup is left to succeed or fail.
        return True
    manifest = cluster.find(service.API, service.name, service.namespace)
    status = ManagedService.parse(manifest).status if manifest else None
    return bool(status and status.is_true(ServiceCondition.CONNECTIVITY_READY))


def _list_backups(home: Home) -> list[HomeArchiveEntry]:
    """Lists the backups and archives, without what is still being written."""
    entries = list_entries(
        home.root,
        lambda path: path.name in ("backups", "archives", "mail"),
        skip=lambda path: path.name.endswith((".partial", ".compressed", ".barman")),
    )
    return [replace(entry, is_live=True) for entry in entries]


def _list_stopped(home: Home, keys: set[str]) -> list[HomeArchiveEntry]:
    def is_running_engine(path: Path) -> bool:
        return path.parent == home.root / "engines" and path.name not in keys

    entries = list_entries(home.root, lambda path: path.name == "engines", is_running_engine)
    # The folder of all engines changes whenever a service is created.
    return [replace(entry, is_live=entry.name == "engines") for entry in entries]


def _title(service: ManagedService) -> str:
    return f"{service.namespace}/{service.name}"
