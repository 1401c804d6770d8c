"""Tells the administrator what a recovery has brought back."""

from dataclasses import replace

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.controller.planes.recovery_log import Rebuild, Recovery, RecoveryLog, Stage
from chandlery.stack.progress import print_progress


def check_can_start(home: Home) -> None:
    """Refuses to start with only some of the backups, since services would return to old ones."""
    recovery = RecoveryLog(home).load()
    if recovery and not recovery.fetched:
        raise ChandleryError(
            f"The recovery of {home.root} was interrupted. Run `chandlery recover` again."
        )


def require_recovery(home: Home) -> Recovery:
    if (recovery := RecoveryLog(home).load()) is None:
        raise ChandleryError(f"{home.root} was not recovered, so it has nothing to rebuild.")
    return recovery


def describe(rebuild: Rebuild) -> str:
    verdict = "NOT RECOVERED. " if rebuild.stage is Stage.FAILED else ""
    return " ".join([f"{rebuild.title}: {verdict}{rebuild.message}", *rebuild.notes])


def summarise(rebuilds: list[Rebuild]) -> str:
    if active := sum(rebuild.is_active for rebuild in rebuilds):
        return f"The recovery is running. Services that are left: {active}."
    if failed := [rebuild.title for rebuild in rebuilds if rebuild.stage is Stage.FAILED]:
        return (
            f"The recovery has ended without: {', '.join(failed)}. `chandlery rebuild PROJECT/NAME`"
            " tries one again, and with --empty starts it without its data."
        )
    return "The recovery is complete."


class Reporter:
    """Prints each service's outcome while `chandlery up` runs, and then a summary."""

    def __init__(self, home: Home) -> None:
        self._log = RecoveryLog(home)
        recovery = self._log.load()
        self._is_done = recovery is None or recovery.reported
        self._printed: set[str] = set()

    def check(self) -> None:
        if self._is_done or not ((recovery := self._log.load()) and recovery.planned):
            return
        rebuilds = self._log.list_rebuilds()
        for rebuild in rebuilds:
            is_news = not rebuild.is_active or rebuild.is_waiting
            if is_news and (line := describe(rebuild)) not in self._printed:
                self._printed.add(line)
                print_progress(line)
        if not any(rebuild.is_active for rebuild in rebuilds):
            self._log.save(replace(recovery, reported=True))
            self._is_done = True
            print_progress(summarise(rebuilds))
