"""Gathers what the checks judge, from the cluster, the home and the process table."""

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
    """Every version of every object of one kind, from a watch of its own."""

    def __init__(self, cluster, api, namespace, stop):
        self._versions, self._lock = defaultdict(dict), threading.Lock()
        arguments = (cluster, api, self, stop, "", namespace)
        threading.Thread(target=list_and_watch, args=arguments, daemon=True).start()

    def of_each(self):
        with self._lock:
            return [[own[each] for each in sorted(own)] for own in self._versions.values()]

    def put(self, manifests):
        with self._lock:
            for each in manifests:
                self._versions[each["metadata"]["uid"]][get_resource_version(each)] = each

    def _ignore(self, *_):
        pass

    remove = prune = mark_synced = mark_interrupted = _ignore


def processes_of(stack, sessions):
    """nginx's workers name no home, and PostgreSQL leaves supervisord's session."""
    found = set(stack.processes())
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions and process.status() != psutil.STATUS_ZOMBIE:
                found.add(process)
    return found


def supervision(stack, sessions):
    """Patroni detaches its PostgreSQL, so that counts as supervised while its member runs."""
    running = [name for name, state in stack.supervisor.states().items() if state.pid]
    roots = {stack.process.pid}
    for engine, _, part in (name.rpartition(".") for name in running):
        with suppress(OSError, IndexError):
            told = (stack.home / "engines" / engine / part / "data/postmaster.pid").read_text()
            roots.add(int(told.split()[0]))
    for process in processes_of(stack, sessions):
        with suppress(psutil.Error):
            line = {process.pid, *(each.pid for each in process.parents())}
            yield Process(process.pid, " ".join(process.cmdline()), bool(line & roots))


def names_in(stack):
    yield from stack.supervisor.states()
    yield from json.loads((stack.home / "state/facts.json").read_text())
    for pattern in ("logs/*", "supervisor/*/*.conf"):
        yield from (str(each.relative_to(stack.home)) for each in stack.home.glob(pattern))


def folders_in(stack):
    areas = ("engines", "backups", "archives")
    patterns = [f"{area}/{depth}" for area in areas for depth in ("*", "*/*")]
    for pattern in (*patterns, "engines/*/incoming/*"):
        yield from (Path(each).relative_to(stack.home) for each in stack.home.glob(pattern))


def mirrored(stack):
    tables = stack.query(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND t.name LIKE 'mirror%' AND c.name = 'manifest'"
    )
    everything = " UNION ALL ".join(f"SELECT manifest FROM {name}" for (name,) in tables)
    return _by_uid(json.loads(text) for (text,) in stack.query(everything))


def live(cluster):
    kinds = [kind for kind in KINDS if kind not in _NOT_MIRRORED]
    return _by_uid(each for kind in kinds for each in cluster.items(kind.API))


def _by_uid(manifests):
    found = {each["metadata"]["uid"]: each for each in manifests}
    for each in found.values():
        each["metadata"].pop("managedFields", None)
    return found
