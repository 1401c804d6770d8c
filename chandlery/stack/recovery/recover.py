"""`chandlery recover`: makes a home from the backup store. The controller rebuilds the engines."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from chandlery.adapters import store_ownership
from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.files import make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.polling import poll_until
from chandlery.adapters.ports import is_port_free, persistent_ports
from chandlery.adapters.recovery_key import DecryptionError, RecoveryKey
from chandlery.adapters.s3 import ObjectStoreError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.controller.families.registry import build_local_plane
from chandlery.controller.planes.local.stores import fetch, settings
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.controller.planes.recovery_log import Rebuild, Recovery, RecoveryLog, Stage
from chandlery.controller.reconcilers.rebuild_sources import format_time
from chandlery.stack import daemon, preflight
from chandlery.stack.backup import restore
from chandlery.stack.backup.state import Manifest
from chandlery.stack.progress import print_progress
from chandlery.stack.recovery import report, state_copies
from chandlery.stack.recovery.state_copies import StateCopy

_KINDS_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RecoverOptions:
    state: str | None = None
    """The copy of the state to use, in place of the newest."""
    move_taken_ports: bool = False
    is_drill: bool = False
    """Whether to leave the stores to the server that uses them."""


def check_home(home: Home) -> None:
    """Refuses any home but a new one, or one whose recovery was interrupted."""
    recovery = RecoveryLog(home).load()
    if recovery is None or recovery.reported or not recovery.from_store:
        restore.check_new_home(home)
    elif daemon.is_running(home):
        raise ChandleryError(
            f"The recovery of {home.root} is running. `chandlery rebuild` shows how far it is."
            " If `chandlery up` has ended, start it again."
        )


def recover(home: Home, store: EncryptedStore, options: RecoverOptions) -> None:
    """Does all that comes before the first start. It continues where it was interrupted."""
    check_home(home)
    log = RecoveryLog(home)
    if log.load() is None:
        _install_state(home, store, options)
    with preflight.lock_home(home):
        if store.key != RecoveryKey.of_home(home):
            raise ChandleryError(
                f"{home.root} holds the interrupted recovery of another installation."
                " Use that one's recovery key, or set CHANDLERY_HOME to a new folder."
            )
        _check_ports(home, move=options.move_taken_ports)
        recovery = log.load()
        assert recovery is not None
        if recovery.fetched:
            return
        if not options.is_drill:
            # From here on, an old server that still runs changes nothing in the store.
            store_ownership.take_over(store, home)
        if (locations := StoreLocations(home)).plane_bucket != store.bucket:
            log.save(recovery := replace(recovery, store_changed=True))
            locations.set_plane_bucket(store.bucket)
        _fetch_engines(home, store)
        log.save(replace(recovery, fetched=True))


def update_store_setting(home: Home, admin: Cluster, plane: str) -> None:
    """Gives the cluster the address and keys that the recovery used, before the controller runs."""
    recovery, bucket = RecoveryLog(home).load(), StoreLocations(home).plane_bucket
    if not (recovery and recovery.store_changed and bucket):
        return

    def is_served() -> bool:
        return admin.find(ServiceDataPlane.API, plane) is not None

    poll_until(is_served, _KINDS_TIMEOUT_SECONDS)
    settings.set_plane_store(admin, bucket, plane)
    RecoveryLog(home).save(replace(recovery, store_changed=False))


def list_copies(store: EncryptedStore) -> list[StateCopy]:
    """Lists the copies of the state, newest first. Says why if there is none."""
    if copies := state_copies.list_copies(store):
        return copies
    bucket = f"The bucket {store.bucket.name}"
    if store_ownership.is_claimed(store):
        raise ChandleryError(
            f"{bucket} knows this installation, but holds no copy of its state. If it is a plan's"
            " or a tenant's store, name the provider's."
        )
    if store.bucket.is_empty():
        raise ChandleryError(f"{bucket} is empty. Check --endpoint and --bucket.")
    raise ChandleryError(
        f"{bucket} holds nothing for this recovery key, whose folder would be {store.prefix}/."
        " The key is another installation's, or the bucket is."
    )


def _install_state(home: Home, store: EncryptedStore, options: RecoverOptions) -> None:
    copies = list_copies(store)
    if options.state is not None:
        copies = [copy for copy in copies if copy.name == options.state.strip()]
        if not copies:
            raise ChandleryError(
                f"The store has no copy named {options.state}. --list shows those that it has."
            )
    parent = make_folder(home.root.parent, 0o711)
    for copy in copies:
        with tempfile.TemporaryDirectory(dir=parent, prefix=".chandlery-recover-") as private:
            file = Path(private) / f"{copy.name}.tar.gz"
            try:
                with file.open("wb") as target:
                    store.get(copy.object_name, target)
            except DecryptionError:
                print_progress(f"The copy {copy.name} of the state is damaged, and is skipped.")
                continue
            restore.unpack_home(home, file, partial(_begin_recovery, options))
        print_progress(f"People, catalog and audit record are back as of {format_time(copy.time)}.")
        return
    raise ChandleryError("The store has no undamaged copy of the installation's state.")


def _begin_recovery(options: RecoverOptions, staged: Home, manifest: Manifest) -> None:
    # Before the home exists: the old server may hold the ports, and would outdate this state.
    _check_ports(staged, move=options.move_taken_ports)
    log = RecoveryLog(staged)
    log.save(Recovery(manifest.time, from_store=True, fetched=False))
    for engine in manifest.engines:
        log.save_rebuild(Rebuild(engine))


def _check_ports(home: Home, *, move: bool) -> None:
    taken = {name: port for name, port in persistent_ports(home).items() if not is_port_free(port)}
    if taken and not move:
        ports = ", ".join(map(str, sorted(taken.values())))
        raise ChandleryError(
            f"Other programs listen on ports that the installation uses: {ports}. Free them and run"
            " this command again, or add --move-taken-ports."
        )
    with home.locked_state() as state:
        for name, port in taken.items():
            del state[f"port.{name}"]
            print_progress(f"Port {port} is taken, so {name} gets another.")


def _fetch_engines(home: Home, store: EncryptedStore) -> None:
    log = RecoveryLog(home)
    rebuilds = log.list_rebuilds()
    for number, rebuild in enumerate(rebuilds, 1):
        print_progress(f"Fetching the backups of {rebuild.title} ({number} of {len(rebuilds)})…")
        _fetch(home, rebuild, store)
        # One tenant's store must not hold up everybody. The provider's is needed by all.
        if rebuild.fetch_error and not StoreLocations(home).has_own_store(rebuild.engine):
            raise ChandleryError(f"{rebuild.fetch_error} Run this command again to continue.")
        log.save_rebuild(rebuild)
    known = {rebuild.engine for rebuild in rebuilds}
    for engine in set(fetch.list_stored_engines(store)) - known:
        print_progress(
            f"The store has files of {engine.namespace}/{engine.name} ({engine.uid}), which this"
            " copy of the state does not know. They are left there."
        )


def _fetch(home: Home, rebuild: Rebuild, store: EncryptedStore | None) -> None:
    try:
        fetched = fetch.fetch_engine(home, rebuild.engine, store)
    except ObjectStoreError as error:
        rebuild.fetch_error = str(error)
        return
    build_local_plane(home.read_state()["plane"], home).chown_engine_files(rebuild.engine)
    rebuild.fetch_error, rebuild.fetch_problems = "", fetched.problems
    rebuild.stored_records, rebuild.notes = fetched.records, list(fetched.problems)


def rebuild_again(home: Home, title: str, *, empty: bool) -> str:
    """Asks for another try at an engine that was not recovered, or to start it without its data."""
    log = RecoveryLog(home)
    recovery = report.require_recovery(home)
    named = [each for each in log.list_rebuilds() if title.strip() in (each.title, each.engine.uid)]
    failed = [each for each in named if each.stage is Stage.FAILED]
    if len(failed) > 1:
        uids = ", ".join(each.engine.uid for each in failed)
        raise ChandleryError(f"Several engines were named {title}. Give one of their UIDs: {uids}.")
    if not failed:
        raise ChandleryError(
            f"{title} is not a service whose recovery failed. `chandlery rebuild` lists those."
        )
    [rebuild] = failed
    if empty and rebuild.fetch_error:
        raise ChandleryError(
            f"The store of {title} may still hold its backups, so it cannot start empty."
            " Try again without --empty once the store answers, or delete the service."
        )
    if empty:
        log.save_rebuild(replace(rebuild, stage=Stage.EMPTYING, message="Starting it empty."))
        return f"{title} will start empty."
    rebuild = Rebuild(rebuild.engine)
    if recovery.from_store:
        _fetch(home, rebuild, None)
    if rebuild.fetch_error:
        raise ChandleryError(rebuild.fetch_error)
    log.save_rebuild(rebuild)
    return f"{title} will be rebuilt. `chandlery rebuild` shows how far it is."
