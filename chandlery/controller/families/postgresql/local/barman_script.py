"""Runs Barman and checks its files, for the scripts that back up and restore.

It runs on PostgreSQL's own Python, so it imports nothing of ours.
"""

import hashlib
import json
import re
import runpy
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

SERVER, WORK_FOLDER, SUMMARY_FILE = "service", Path(".barman"), "backup.json"
# The programs that Barman runs know more of a failure than Barman's own last words do.
_CAUSE_PATTERNS = (
    r"\bpg_\w+: error: (.+)",
    r"\b(?:tar|zstd|gzip): (.+)",
    r"(Check '.+' failed)",
    r"(?:ERROR|EXCEPTION): (.+)",
)


class StepError(Exception):
    """A step failed. The text says why, in words that a tenant may see."""


def find_cause(output: str) -> str:
    matches = (re.search(pattern, output) for pattern in _CAUSE_PATTERNS)
    last_line = output.strip().rpartition("\n")[2] or "it ended without a message"
    return next((match[1] for match in matches if match), last_line).strip()


def run(*command: str | Path, folder: Path | None = None) -> None:
    result = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise StepError(find_cause(result.stdout))


def run_barman(barman: Sequence[str], folder: Path, action: str, *arguments: str | Path) -> None:
    run(*barman, action, SERVER, *arguments, folder=folder)


def read_summary(backup: Path) -> dict[str, Any]:
    return dict(json.loads((backup / SUMMARY_FILE).read_bytes()))


def compute_checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def verify_checksums(backup: Path, checksums: Mapping[str, str]) -> None:
    for name, expected in checksums.items():
        if not (backup / name).is_file():
            raise StepError(f"{name} is missing")
        if compute_checksum(backup / name) != expected:
            raise StepError(f"{name} is not as it was written")


if __name__ == "__main__":
    # Runs the script that imports this one: Python cannot search a folder that it may not list.
    sys.modules["barman_script"] = sys.modules[__name__]
    runpy.run_path(sys.argv.pop(1), run_name="__main__")
