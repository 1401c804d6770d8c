"""What surrounds a run of `chandlery up`: adopting engines, restarting, and what stops with it.

| How the run ends                       | Console and cluster | Engines      |
|----------------------------------------|---------------------|--------------|
| A stop signal                          | stop                | stop         |
| A stop signal, under systemd           | stop                | keep running |
| `chandlery restart` or `upgrade`       | restart             | keep running |
| `chandlery down --keep-databases`      | stop                | keep running |
| An error, while the disk is full       | restart, with room  | keep running |
| An error, if the engines were adopted  | stop                | keep running |
| Any other error                        | stop                | stop         |
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.stack import daemon, disk_keeper, preflight, settings_file
from chandlery.stack.backup import upgrades
from chandlery.stack.progress import print_progress
from chandlery.stack.recovery.report import check_can_start
from chandlery.stack.systemd import engines, systemctl, units
from chandlery.stack.up_process import UNIT_VARIABLE, Signals, SystemdNotifier, UpRecord

_STILL_SERVING = "The databases are still serving."


@dataclass(frozen=True)
class Run:
    home: Home
    adopts: bool
    """Whether the engines were running already."""
    record: UpRecord
    signals: Signals
    notifier: SystemdNotifier

    def open_supervisord(self) -> daemon.SupervisorDaemon:
        return daemon.adopt(self.home) if self.adopts else daemon.start(self.home)

    def report_ready(self, url: str, lines: list[str]) -> None:
        status = f"Chandlery is ready at {url}"
        print_progress(
            "", status, "", *lines, *([] if self.record.unit else ["Press Ctrl-C to stop."])
        )
        upgrades.mark_finished(self.home)
        self.record.ready = True
        self.record.save(self.home)
        self.notifier.ready(status)

    def is_asked_to_end(self) -> bool:
        return self.signals.restart or self.signals.leave


def run(serve: Callable[[Run], None]) -> None:
    """Calls `serve`, which starts the stack and returns when `Run.is_asked_to_end`."""
    environment, signals, home = dict(os.environ), Signals(), Home.from_environment()
    unit, notifier = os.environ.pop(UNIT_VARIABLE, ""), SystemdNotifier()
    preflight.check_folders(home)
    with preflight.lock_home(home), disk_keeper.run(home):
        check_can_start(home)
        adopts = daemon.can_adopt(home)
        _check_manager(home, unit, adopts=adopts)
        current = Run(home, adopts, UpRecord.for_this_process(unit), signals, notifier)
        _run_and_stop(current, serve)
    if signals.restart and not (signals.stop or signals.leave):
        signals.restart_process(environment)
    serving = daemon.is_running(home)
    print_progress(f"Stopped Chandlery. {_STILL_SERVING}" if serving else "Stopped.")


def _check_manager(home: Home, unit: str, *, adopts: bool) -> None:
    """Refuses to mix a plain `up` with the units: either would stop the other's processes."""
    if unit and not (adopts and engines.is_running(home)):
        restart = systemctl.format_command("restart", units.UnitNames(unit).engines)
        raise ChandleryError(f"The engines' unit is not running supervisord. Run `{restart}`.")
    if not unit and engines.is_running(home):
        raise ChandleryError(
            f"systemd runs the databases of {home.root}. Start Chandlery with `chandlery restart`,"
            " or stop them with `chandlery down`."
        )


def _run_and_stop(current: Run, serve: Callable[[Run], None]) -> None:
    home, signals, record = current.home, current.signals, current.record
    keep_engines = current.adopts
    try:
        try:
            record.save(home)
            signals.allow_interrupt()
            _prepare(current)
            serve(current)
        finally:
            signals.interrupts = False
        keep_engines = True
        print_progress("Stopping…" if signals.leave else "Restarting…")
    except KeyboardInterrupt:
        print_progress("Stopping…")
    except Exception as error:
        record.error = str(error)
        if not disk_keeper.has_caused(home, error):
            if keep_engines and daemon.can_adopt(home):
                print_progress(f"{_STILL_SERVING} `chandlery down` stops them.")
            raise
        print_progress(record.error)
        disk_keeper.wait_for_room(home, lambda: signals.stop or signals.leave)
        keep_engines = signals.restart = True
    finally:
        record.ready = False
        with suppress(OSError):  # A full disk is no reason to leave things running.
            record.save(home)
        home.starting_marker.unlink(missing_ok=True)
        if (keep_engines or record.unit) and daemon.can_adopt(home):
            if record.unit or not signals.stop:
                daemon.stop_own_programs(home)
            # Looked at again, since the signal may have come meanwhile.
            keep_engines = not signals.stop
        else:
            keep_engines = False
        if not (keep_engines or record.unit):
            daemon.stop(home)


def _prepare(current: Run) -> None:
    home = current.home
    settings_file.apply(home)
    if current.adopts:
        daemon.stop_own_programs(home)
    else:
        daemon.stop(home)
        shutil.rmtree(home.private_folder("tmp"))  # Otherwise a job may be using it.
    if backup := upgrades.prepare_start(home):
        print_progress(f"The state before the upgrade is in {backup}.")
