"""Starting one of our modules with none of our settings or secrets in its environment."""

import os
import sys

from chandlery.adapters.package_data import IMPORT_ROOT

_INHERITED_VARIABLES = (
    "LD_LIBRARY_PATH",
    "PYTHONDONTWRITEBYTECODE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TMPDIR",
)


def isolated_python_command(module: str) -> tuple[list[str], dict[str, str]]:
    """Returns the command and the environment with which to run `module`."""
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    return [sys.executable, "-P", "-m", module], inherited | {"PYTHONPATH": str(IMPORT_ROOT)}
