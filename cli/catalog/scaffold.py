import shutil
import subprocess
from pathlib import Path

from adapters.home import INSTALL_ROOT
from cli.catalog import gate, lock, sizing
from contract.errors import ChandleryError

SHIPPED = INSTALL_ROOT / "deploy" / "catalog"
EMBEDDED, EXAMPLE, PRODUCTION = "embedded", "example", "production"


def create(folder: Path, cluster: str = EXAMPLE) -> list[str]:
    """Returns what to tell the provider."""
    if folder.exists() and any(each.name != ".git" for each in folder.iterdir()):
        raise ChandleryError(f"{folder} is not empty. Choose a new folder.")
    others = {EMBEDDED, EXAMPLE, PRODUCTION} - {cluster}
    left_out = shutil.ignore_patterns(*others, lock.FILE, sizing.FILE)
    shutil.copytree(
        SHIPPED, folder, ignore=left_out, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    (folder / "hooks" / "pre-push").chmod(0o755)
    gate.passed(folder, update=True)
    return [
        f"Made a catalog in {folder}. Its one cluster is clusters/{cluster}.",
        _install_hook(folder),
    ]


def _install_hook(folder: Path) -> str:
    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, check=False
        )

    # A repository that was there before may have hooks of its own.
    if not shutil.which("git") or git("rev-parse", "--git-dir").returncode == 0:
        return (
            "To check each push, have your repository's pre-push"
            f" hook run {folder / 'hooks/pre-push'}."
        )
    git("init", "--quiet")
    git("config", "core.hooksPath", "hooks")
    return (
        "It is a Git repository whose pushes are checked."
        " In each clone: git config core.hooksPath hooks"
    )
