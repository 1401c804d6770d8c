"""The shell scripts that both planes run."""

from chandlery.controller.families.shared.scripts import shell_command


def build_script_command(*names: str) -> list[str]:
    """Returns the command that runs these files of the folder `scripts` as one."""
    return shell_command(__package__, *names)
