"""What a home keeps about serving its console over HTTPS."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chandlery.adapters.home import Home
from chandlery.adapters.ports import format_address

DEFAULT_PORT = 8443
# nginx proves with the first header that the second is its own word, and not the client's.
SECRET_HEADER, ADDRESS_HEADER = "X-Chandlery-Proxy", "X-Chandlery-Client"
SECRET_NAME = "https-proxy"  # noqa: S105
_STATE_KEY = "https"


@dataclass(frozen=True)
class HttpsSettings:
    host: str | None = None
    """The home's public host. Without one, the other settings are kept but not used."""
    port: int = DEFAULT_PORT
    """0 turns HTTPS off, for a console behind the administrator's own proxy."""
    files: tuple[Path, Path] | None = None
    """The administrator's certificate and key, or None to use the home's own CA."""

    @classmethod
    def load(cls, home: Home) -> Self:
        stored = home.read_state().get(_STATE_KEY, {})
        files = stored.get("files")
        return cls(
            home.public_host,
            stored.get("port", DEFAULT_PORT),
            (Path(files[0]), Path(files[1])) if files else None,
        )

    def save(self, home: Home) -> None:
        with home.locked_state() as state:
            state[_STATE_KEY] = {"port": self.port, "files": list(map(str, self.files or ()))}
        home.set_public_host(self.host)

    @property
    def url(self) -> str | None:
        """The console's HTTPS address, or None if it has none."""
        if not (self.host and self.port):
            return None
        return f"https://{format_address(self.host, self.port).removesuffix(':443')}"
