"""Gathers evidence for the checks from the cluster, the home and the process table."""

import json
import os
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from chandlery.adapters.kube.watch import get_resource_version, list_and_watch
from chandlery.contract.kinds import KINDS, ServiceFamilyBundle, ServiceOffering
from tests.chaos.checks import Process

_NOT_MIRRORED = (ServiceOffering, ServiceFamilyBundle)


class History:
    """Records every version of every object of one kind, through a separate watch."""

    def __init__(self, cluster, api, namespace, stop):
        self._versions, self._lock = defaultdict(dict), threading.Lock()
        arguments = (cluster, api, self, stop, "", namespace)
        threading.Thread(target=list_and_watch, args=arguments, daemon=True).start()

    def by_object(self):
        with self._lock:
            return [
                [versions[number] for number in sorted(versions)]
                for versions in self._versions.values()
            ]

    def put(self, manifests):
        with self._lock:
            for manifest in manifests:
                self._versions[manifest["metadata"]["uid"]][get_resource_version(manifest)] = (
                    manifest
                )

    def _ignore(self, *_):
        pass

    remove = prune = mark_synced = mark_interrupted = _ignore


def list_processes(stack, sessions):
    """Finds the stack's processes both by home and by session.

    Neither is enough: nginx's workers name no home, and PostgreSQL leaves supervisord's session.
    """
    processes = set(stack.processes())
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions and process.status() != psutil.STATUS_ZOMBIE:
                processes.add(process)
    return processes


def list_supervision(stack, sessions):
    """Yields the stack's processes, marked as supervised or not.

    Patroni detaches its PostgreSQL, so that counts as supervised while its member runs.
    """
    running = [name for name, state in stack.supervisor.states().items() if state.pid]
    # An adopted supervisord is no child of `up`.
    roots = {stack.process.pid, int((stack.home / "supervisor/supervisord.pid").read_text())}
    for engine, _, part in (name.rpartition(".") for name in running):
        with suppress(OSError, IndexError):
            pid_file = (stack.home / "engines" / engine / part / "data/postmaster.pid").read_text()
            roots.add(int(pid_file.split()[0]))
    for process in list_processes(stack, sessions):
        with suppress(psutil.Error):
            ancestry = {process.pid, *(parent.pid for parent in process.parents())}
            yield Process(process.pid, " ".join(process.cmdline()), bool(ancestry & roots))


def list_names(stack):
    yield from stack.supervisor.states()
    facts = json.loads((stack.home / "state/facts.json").read_text())
    # A deleted service's user owns its backups, and is forgotten only at a later start.
    yield from (name for name in facts if not name.startswith("user."))
    for pattern in ("logs/*", "supervisor/*/*.conf"):
        yield from (str(path.relative_to(stack.home)) for path in stack.home.glob(pattern))


def list_folders(stack):
    areas = ("engines", "backups", "archives")
    patterns = [f"{area}/{depth}" for area in areas for depth in ("*", "*/*")]
    for pattern in (*patterns, "engines/*/incoming/*"):
        yield from (Path(path).relative_to(stack.home) for path in stack.home.glob(pattern))


def mirrored_objects(stack):
    tables = stack.query(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND t.name LIKE 'mirror%' AND c.name = 'manifest'"
    )
    everything = " UNION ALL ".join(f"SELECT manifest FROM {name}" for (name,) in tables)
    return _by_uid(json.loads(text) for (text,) in stack.query(everything))


def live_objects(cluster):
    kinds = [kind for kind in KINDS if kind not in _NOT_MIRRORED]
    return _by_uid(manifest for kind in kinds for manifest in cluster.items(kind.API))


def _by_uid(manifests):
    by_uid = {manifest["metadata"]["uid"]: manifest for manifest in manifests}
    for manifest in by_uid.values():
        manifest["metadata"].pop("managedFields", None)
    return by_uid
