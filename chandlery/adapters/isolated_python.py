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
    """Its command, and its environment."""
    kept = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    return [sys.executable, "-P", "-m", module], kept | {"PYTHONPATH": str(IMPORT_ROOT)}
