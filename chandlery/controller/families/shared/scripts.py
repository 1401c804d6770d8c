"""Reads the shell, SQL and Python files that families ship beside their modules."""

from functools import cache
from importlib.resources import files


@cache
def read_script(package: str, path: str) -> str:
    return files(package).joinpath(path).read_text("utf-8")


def shell_command(package: str, *names: str) -> list[str]:
    """Returns the command that runs these files of the package's folder `scripts` as one."""
    return ["sh", "-euc", "\n".join(read_script(package, f"scripts/{name}.sh") for name in names)]
