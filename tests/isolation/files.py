"""Checks file access as a service's user."""

import subprocess
from pathlib import Path

from chandlery.adapters.files import subprocess_user_options


def filter_readable(account, paths):
    """Returns the paths that the user can read."""
    result = subprocess.run(
        ["xargs", "-0", "sh", "-c", 'for f; do [ ! -r "$f" ] || echo "$f"; done', "sh"],
        input="\0".join(map(str, paths)),
        capture_output=True,
        text=True,
        check=True,
        **subprocess_user_options(account),
    )
    return {Path(line) for line in result.stdout.splitlines()}
