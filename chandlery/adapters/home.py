"""The home folder, in which one installation keeps its state."""

import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import platformdirs
from filelock import FileLock

from chandlery.adapters.files import make_folder, write_private
from chandlery.contract.errors import ChandleryError

FORMAT_VERSION = 1
_PUBLIC_HOST_KEY = "public-host"


def folder_from_environment(variable: str, for_root: str, for_users: Path) -> Path:
    # Root's engines run as another user, who cannot enter root's home.
    default = for_root if os.geteuid() == 0 else for_users
    return Path(os.environ.get(variable) or default).expanduser().resolve()


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        default = platformdirs.user_data_path("chandlery")
        return cls(folder_from_environment("CHANDLERY_HOME", "/var/lib/chandlery", default))

    @property
    def exists(self) -> bool:
        return (self.root / "state" / "facts.json").is_file()

    @property
    def public_host(self) -> str | None:
        """The name or address by which other machines reach this one. None means loopback only."""
        return self.read_state().get(_PUBLIC_HOST_KEY)

    def set_public_host(self, host: str | None) -> None:
        with self.locked_state() as state:
            state[_PUBLIC_HOST_KEY] = host

    def private_folder(self, name: str) -> Path:
        """Returns a folder that only the home's owner can enter, creating it if needed."""
        return make_folder(self.root / name)

    def traversable_folder(self, name: str) -> Path:
        """Returns a folder that engines can traverse to their own files, creating it if needed."""
        return make_folder(self.root / name, 0o711)

    def kubeconfig(self, who: str) -> Path:
        return self.root / f"{who}.kubeconfig"

    @property
    def api_audit_folder(self) -> Path:
        """Where the embedded API server writes its audit log."""
        return self.private_folder("api-audit")

    @property
    def starting_marker(self) -> Path:
        """The file that exists while `chandlery up` is still starting."""
        return self.root / "starting"

    @property
    def runtime_folder(self) -> Path:
        """The folder of files that describe running processes. No backup holds it."""
        return make_folder(self.private_folder("supervisor") / "passing")

    def secret(self, name: str) -> str:
        """Returns a named secret, which is generated and stored on first use."""
        return str(self.get_or_create(f"secret.{name}", lambda: secrets.token_urlsafe(48)))

    def get_or_create(self, key: str, create: Callable[[], Any]) -> Any:
        with self.locked_state() as state:
            if key not in state:
                state[key] = create()
            return state[key]

    def read_state(self) -> dict[str, Any]:
        """Returns a copy of the state. It needs no lock, since the file is replaced atomically."""
        path = self.root / "state" / "facts.json"
        return dict(json.loads(path.read_text())) if self.exists else {}

    @contextmanager
    def locked_state(self) -> Iterator[dict[str, Any]]:
        """Yields the home's ports and secrets under a file lock, and saves any change."""
        path = self.private_folder("state") / "facts.json"
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            state = json.loads(path.read_text()) if path.exists() else {"format": FORMAT_VERSION}
            if state["format"] > FORMAT_VERSION:
                raise ChandleryError(
                    f"{self.root} was written by a newer Chandlery. Upgrade this one."
                )
            yield state
            write_private(path, json.dumps(state, indent=1, sort_keys=True))
