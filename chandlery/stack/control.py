"""Restarts, stops, upgrades and rolls back an installation, under systemd or a plain `up`."""

import math
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from chandlery.adapters.home import Home
from chandlery.adapters.package_data import IMPORT_ROOT
from chandlery.adapters.polling import poll_until
from chandlery.adapters.processes import is_alive
from chandlery.contract.errors import ChandleryError
from chandlery.stack import daemon, metrics_address, preflight, settings_file
from chandlery.stack.backup import upgrades
from chandlery.stack.progress import print_progress
from chandlery.stack.systemd import engines, systemctl, units
from chandlery.stack.systemd.units import UnitNames
from chandlery.stack.up_process import LEAVE_SIGNAL, RESTART_SIGNAL, UpRecord
from chandlery.version import __version__

_LOAD_SETTINGS = """\
try:
    import console.settings
except Exception as error:
    raise SystemExit(error)
"""


def restart(home: Home) -> None:
    _check_installation(home)
    upgrades.check_not_older(home)
    if (version := upgrades.get_home_version(home)) not in (None, __version__):
        raise ChandleryError(
            f"{home.root} was last run by Chandlery {version}, and {__version__} is installed."
            " Run `chandlery upgrade`."
        )
    if not (_find_units(home) or find_up(home)):
        raise ChandleryError(f"Chandlery is not running on {home.root}. Run `chandlery up`.")
    check_settings(home, get_stack_environment(home))
    _restart(home)
    print_progress("Chandlery is ready.")


def down(home: Home, *, keep_databases: bool) -> None:
    _check_installation(home)
    _stop_up(home, LEAVE_SIGNAL if keep_databases else signal.SIGTERM)
    if not keep_databases and engines.is_running(home):
        record = UpRecord.load(home)
        names = units.find_installed(home) or UnitNames(
            (record and record.unit) or units.DEFAULT_NAME
        )
        systemctl.run("stop", names.engines)
    with preflight.lock_home(home, "It is an older version: stop it with Ctrl-C or SIGTERM."):
        if keep_databases and daemon.can_adopt(home):
            daemon.stop_own_programs(home)
        elif not keep_databases:
            daemon.stop(home)
    serving = daemon.is_running(home)
    print_progress("Stopped Chandlery. The databases are still serving." if serving else "Stopped.")


def upgrade(home: Home) -> None:
    _check_installation(home)
    upgrades.check_not_older(home)
    names, running = _find_units(home), find_up(home)
    _check_runs_this_installation(home, running)
    check_settings(home, get_stack_environment(home))
    upgrades.check_room(home)
    if names or running:
        # The new `up` takes it, after the old console has stopped and before it migrates.
        upgrades.request_backup(home)
        try:
            _restart(home)
        finally:
            if not upgrades.is_backup_requested(home):
                _print_backup(upgrades.list_backups(home)[-1])
        print_progress(f"Chandlery {__version__} is ready.")
        return
    remedy = "That version cannot hand its databases over. Stop it, and run this again."
    with preflight.lock_home(home, remedy):
        _stop_leftovers(home)
        upgrades.request_backup(home)
        if written := upgrades.prepare_start(home):
            _print_backup(written)
    print_progress("Chandlery is not running. Start it with `chandlery up`, which migrates.")


def roll_back(home: Home, file: Path | None, *, force: bool) -> None:
    _check_installation(home)
    file = file or upgrades.choose_backup(home)
    names = _find_units(home)
    start = systemctl.format_command("start", names.main) if names else "chandlery up"
    with upgrades.make_scratch_folder(home) as scratch:
        unpacked = upgrades.unpack_for_rollback(home, file, Path(scratch))
        upgrades.check_services(home, unpacked, force=force)
        version = upgrades.get_home_version(unpacked)
        upgrades.check_room(home)
        _stop_up(home, LEAVE_SIGNAL)
        with preflight.lock_home(home, "Stop it, and run this again."):
            _stop_leftovers(home)
            try:  # Again, since the controller ran until now.
                changes = upgrades.check_services(home, unpacked, force=force)
            except ChandleryError:
                print_progress(f"Nothing was put back. Chandlery is stopped: `{start}` starts it.")
                raise
            replaced = upgrades.roll_back(home, unpacked, file.resolve())
    print_progress(
        f"Put back the state from {file}.",
        *([f"The state that it replaced is in {replaced}."] if replaced else []),
        *(f"Warning: {change}" for change in changes),
        f"Chandlery is stopped. Install version {version}, and run `{start}`.",
    )


def find_up(home: Home) -> UpRecord | None:
    """Returns the record of the `up` that is running."""
    record = UpRecord.load(home)
    return record if record and record.find_process() else None


def get_stack_environment(home: Home) -> dict[str, str]:
    """Returns the variables with which the stack would restart."""
    record, inherited = UpRecord.load(home), {} if _find_units(home) else dict(os.environ)
    if record and (process := record.find_process()):
        with suppress(psutil.Error):
            inherited = process.environ()
    return inherited | settings_file.read(home)


def run_python(
    home: Home, variables: Mapping[str, str], *arguments: str
) -> subprocess.CompletedProcess[str]:
    """Runs Python as the console's processes run, with these variables."""
    environment = {
        **variables,
        "CHANDLERY_HOME": str(home.root),
        "DJANGO_SETTINGS_MODULE": "console.settings",
        "PYTHONPATH": str(IMPORT_ROOT),
    }
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def check_settings(home: Home, variables: Mapping[str, str]) -> None:
    """Refuses settings with which the console would not start, while the old one still runs."""
    metrics_address.parse(variables)
    result = run_python(home, variables, "-c", _LOAD_SETTINGS)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise ChandleryError(f"{cause} The settings are in {settings_file.get_path(home)}.")


def check_owner(home: Home) -> None:
    """Refuses another user's home, in which root would leave files that its owner cannot read."""
    state = home.root / "state"
    if state.exists() and (uid := state.stat().st_uid) != os.geteuid():
        owner = str(uid)
        with suppress(KeyError):
            owner = pwd.getpwuid(uid).pw_name
        raise ChandleryError(f"{home.root} belongs to {owner}. Run this command as that user.")


def restart_unit(home: Home, names: UnitNames) -> None:
    asked = time.time()
    try:
        systemctl.run("restart", names.main)
    except ChandleryError as error:
        record = UpRecord.load(home)
        if record and record.started > asked and record.error:
            raise ChandleryError(f"{names.main} did not start: {record.error}") from error
        raise


def _check_installation(home: Home) -> None:
    check_owner(home)
    if not home.exists:
        raise ChandleryError(f"There is no installation in {home.root}. Set CHANDLERY_HOME.")


def _check_runs_this_installation(home: Home, running: UpRecord | None) -> None:
    names = units.find_installed(home)
    if names and not units.runs_this_installation(names):
        raise ChandleryError(
            f"{names.main} runs another installation of Chandlery than this one, {sys.prefix}."
            " To change to this one, run `chandlery systemd install` with your options."
        )
    if running and not names and Path(running.prefix).resolve() != Path(sys.prefix).resolve():
        raise ChandleryError(
            f"Chandlery runs from {running.prefix}, and this is {sys.prefix}. To change to this"
            " one, run `chandlery down --keep-databases`, then this command, then `chandlery up`."
        )


def _find_units(home: Home) -> UnitNames | None:
    """Returns the units that run the home, or would. None while a plain `up` runs it."""
    if record := find_up(home):
        return UnitNames(record.unit) if record.unit else None
    return units.find_installed(home)


def _restart(home: Home) -> None:
    print_progress("Restarting Chandlery. The databases go on serving…")
    if names := _find_units(home):
        restart_unit(home, names)
        return
    record, asked = UpRecord.load(home), time.time()
    if not (record and (process := record.find_process())):
        raise ChandleryError("`chandlery up` has ended meanwhile. Start it again.")
    process.send_signal(RESTART_SIGNAL)

    def is_ready() -> bool:
        alive, latest = is_alive(process), UpRecord.load(home) or record
        if not alive:
            cause = latest.error or "See its output."
            raise ChandleryError(f"`chandlery up` has ended. {cause}")
        return latest.ready and latest.started > asked

    # Downloads take what they take, and `up` gives up by itself on whatever else hangs.
    poll_until(is_ready, math.inf, 0.25)


def _stop_up(home: Home, how: signal.Signals) -> None:
    if names := _find_units(home):
        systemctl.run("stop", names.main)
    elif (record := find_up(home)) and (process := record.find_process()):
        process.send_signal(how)
        poll_until(lambda: not is_alive(process), math.inf)


def _stop_leftovers(home: Home) -> None:
    """Stops the console and the cluster of an `up` that was killed."""
    if daemon.can_adopt(home):
        daemon.stop_own_programs(home)
    else:
        daemon.stop(home)


def _print_backup(file: Path) -> None:
    print_progress(f"The state before the upgrade is in {file}.")
