"""The main process of the engines' unit: runs supervisord, and stops everything in order."""

import shutil
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.postgresql.local.layout import update_member_scripts
from chandlery.stack import daemon, preflight, settings_file
from chandlery.stack.progress import print_progress
from chandlery.stack.reserve import Reserve
from chandlery.stack.up_process import Signals, SystemdNotifier


def run(home: Home) -> None:
    signals, notifier = Signals(), SystemdNotifier()
    preflight.check_folders(home)
    with suppress(KeyboardInterrupt), _make_lock(home):
        # Whatever is running is outside this unit, so systemd would not stop it in order.
        with preflight.lock_home(home, "Stop it with `chandlery down`."):
            Reserve(home).make_room_to_start()
            daemon.stop(home)
            shutil.rmtree(home.private_folder("tmp"))
        # A start may download a program, through a mirror or a proxy that the settings name.
        with suppress(ChandleryError):  # A mistake there must not keep the databases down.
            settings_file.apply(home)
        update_member_scripts(home)
        signals.allow_interrupt()
        with daemon.run_supervisord(home) as stack:
            try:
                notifier.ready("supervisord is running.")
                print_progress(f"supervisord is running. Logs are in {home.root / 'logs'}.")
                while True:
                    time.sleep(1)
                    stack.check_alive()
            finally:
                signals.interrupts = False
    print_progress("Stopped.")


def is_running(home: Home) -> bool:
    with suppress(Timeout), _make_lock(home).acquire(timeout=0):
        return False
    return True


def _make_lock(home: Home) -> FileLock:
    return FileLock(home.private_folder("state") / "engines.lock", timeout=5)
