"""`chandlery systemd install` and `uninstall`."""

import os
from collections.abc import Sequence
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.stack import control, daemon, preflight, settings_file
from chandlery.stack.progress import print_progress
from chandlery.stack.systemd import engines, systemctl, units
from chandlery.stack.systemd.units import UnitNames
from chandlery.stack.up_process import UNIT_VARIABLE

_METRICS_ADDRESS = f"{LOOPBACK}:9750"
# These belong to the command line's client, or to this command.
_NOT_SETTINGS = ("CHANDLERY_TOKEN", "CHANDLERY_PROJECT", "CHANDLERY_SYSTEMD_DIR", UNIT_VARIABLE)
_SETTINGS_HEADER = """\
# Chandlery's settings, one NAME=value to a line. Nothing is expanded or escaped.
# `chandlery restart` applies them, and leaves the databases serving.
#CHANDLERY_EMAIL_URL=smtp+tls://user:password@host:587
#CHANDLERY_EMAIL_FROM=Chandlery <chandlery@example.com>
"""


def choose_names(home: Home, name: str | None) -> UnitNames:
    return UnitNames(name) if name else units.find_installed(home) or UnitNames(units.DEFAULT_NAME)


def render(home: Home, names: UnitNames, up_arguments: Sequence[str]) -> dict[str, str]:
    preflight.check_paths(home)
    variables = {"CHANDLERY_HOME": str(home.root), "CHANDLERY_TOOLS": str(tools_folder())}
    # PATH decides which MariaDB, ClickHouse and PgBouncer the services run on.
    for name in ("CHANDLERY_ENGINE_USER", "PATH"):
        if value := os.environ.get(name):
            variables[name] = value
    settings = settings_file.get_path(home)
    return units.render(names, variables, up_arguments, settings, system=units.is_system())


def write(home: Home, texts: dict[str, str], folder: Path) -> None:
    """Writes the units, and the settings file if the home has none."""
    for name in texts:
        if os.path.lexists(folder / name) and not units.belongs_to(folder / name, home):
            raise ChandleryError(
                f"{folder / name} exists, and was not written for {home.root}."
                " Choose another --name."
            )
    control.check_owner(home)
    preflight.check_folders(home)
    _create_settings_file(home, is_default=f"{units.DEFAULT_NAME}.service" in texts)
    control.check_settings(home, settings_file.read(home))
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        write_private(folder / name, text)
        (folder / name).chmod(0o644)
        print_progress(f"Wrote {folder / name}.")


def install(home: Home, names: UnitNames, texts: dict[str, str]) -> None:
    """Writes, enables and starts the units. Run again, it leaves the databases serving."""
    if (present := units.find_installed(home)) not in (None, names):
        raise ChandleryError(
            f"{home.root} is installed as {present.main}. Run `chandlery systemd uninstall` first."
        )
    control.check_owner(home)
    if home.exists and not engines.is_running(home) and daemon.is_running(home):
        raise ChandleryError(
            f"Chandlery is running on {home.root} outside systemd, and its databases cannot move"
            " into a unit while they run. Stop it with `chandlery down`, and try again."
        )
    try:
        systemctl.run("daemon-reload")
    except ChandleryError as error:
        raise ChandleryError(
            f"{error} To write the units without systemd, use --print or --output-dir."
        ) from error
    write(home, texts, units.get_unit_folder())
    systemctl.run("daemon-reload")
    systemctl.run("enable", *names.both)
    if not (systemctl.starts_at_boot() or systemctl.enable_lingering()):
        print_progress(systemctl.format_lingering_remedy())
    print_progress("Starting Chandlery. The first start downloads programs…")
    control.restart_unit(home, names)
    journal = systemctl.format_command("-u", names.main, program="journalctl")
    print_progress(
        f"Chandlery is running, and its settings are in {settings_file.get_path(home)}.",
        f"`{journal}` shows its address, and the link that creates the first provider.",
    )


def uninstall(home: Home) -> None:
    folder, names = units.get_unit_folder(), units.find_installed(home)
    if names is None:
        raise ChandleryError(f"{folder} has no units for {home.root}. Set CHANDLERY_HOME.")
    present = [unit for unit in names.both if units.belongs_to(folder / unit, home)]
    systemctl.run("disable", "--now", *present)
    for unit in reversed(present):
        (folder / unit).unlink()
    systemctl.run("daemon-reload")
    print_progress(
        f"Stopped and removed {' and '.join(present)}.",
        f"The data and the settings are still in {home.root}.",
    )


def _create_settings_file(home: Home, *, is_default: bool) -> None:
    """Starts the file with the caller's own settings, which the units would not inherit."""
    path = settings_file.get_path(home)
    given = {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith("CHANDLERY_")
        and name not in (*settings_file.FIXED_VARIABLES, *_NOT_SETTINGS)
    }
    if path.exists():
        stored = settings_file.read(home)
        if unused := [name for name, value in given.items() if stored.get(name) != value]:
            print_progress(f"Not taken from your environment: {', '.join(unused)}. Edit {path}.")
        return
    # A second installation on the machine picks a free port instead.
    defaults = {"CHANDLERY_METRICS_ADDRESS": _METRICS_ADDRESS} if is_default else {}
    lines = [settings_file.format_line(*item) for item in (defaults | given).items()]
    write_private(path, "".join([_SETTINGS_HEADER, *lines]))
    print_progress(f"Wrote {path}" + (f", with {', '.join(given)}." if given else "."))
