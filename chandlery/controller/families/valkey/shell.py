"""The shell scripts that both planes run."""

from chandlery.controller.planes.kubernetes.stateful import shell


def script(*names: str) -> list[str]:
    """Returns the command that runs these files of the folder `scripts` as one."""
    return shell(__package__, *names)
