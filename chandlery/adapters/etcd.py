"""A one-member etcd on loopback that demands client certificates."""

import base64
import ssl
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import urllib3

from chandlery.adapters import pki
from chandlery.adapters.files import SystemAccount, make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.supervisor import Program, ProgramStage, long_flags
from chandlery.adapters.tools import ETCD
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json


@dataclass(frozen=True)
class Etcd:
    home: Home
    name: str
    user: SystemAccount | None = None
    extra_flags: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def address(self) -> str:
        return f"{LOOPBACK}:{persistent_port(self.home, self.name)}"

    @cached_property
    def _peer_url(self) -> str:
        return f"https://{LOOPBACK}:{persistent_port(self.home, f'{self.name}-peer')}"

    def key_files(self, holder: str = "client") -> pki.KeyFiles:
        return pki.ensure_key_files(
            self.home.traversable_folder(self.name), holder, owner=self.user
        )

    def client_key_files(self) -> pki.KeyFiles:
        return self.key_files()

    def program(self) -> Program:
        keys, url, peer_url = self.key_files("server"), f"https://{self.address}", self._peer_url
        flags: dict[str, object] = {
            "name": self.name,
            "data-dir": make_folder(self.home.root / self.name / "data", owner=self.user),
            "listen-client-urls": url,
            "advertise-client-urls": url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"{self.name}={peer_url}",
            "auto-compaction-retention": "1h",
            "logger": "zap",
            "log-level": "warn",
            **self.extra_flags,
        }
        for side in ("", "peer-"):
            flags |= {
                f"{side}client-cert-auth": "true",
                f"{side}trusted-ca-file": keys.ca,
                f"{side}cert-file": keys.certificate,
                f"{side}key-file": keys.key,
            }
        return Program(
            self.name,
            [ETCD.program("etcd"), *long_flags(flags)],
            ProgramStage.STORE,
            user=self.user,
        )

    def is_healthy(self) -> bool:
        return self.request("GET", "/health") is not None

    def summarise(self, folder: str) -> tuple[int, int]:
        """Returns the number of keys below `folder/`, and the last revision that changed one."""
        answer = self.request("POST", "/v3/kv/range", build_key_range(folder) | {"keys_only": True})
        if answer is None:
            raise ChandleryError(f"{self.name} does not answer.")
        keys = answer.get("kvs", [])
        return len(keys), max((int(key["mod_revision"]) for key in keys), default=0)

    def save_snapshot(self, file: Path) -> None:
        self._run_client("take a snapshot", "snapshot", "save", file, *self._client_flags())

    def restore_snapshot(self, file: Path) -> None:
        """Creates the data folder from a snapshot, whose checksum is verified."""
        flags = {
            "name": self.name,
            "data-dir": self.home.traversable_folder(self.name) / "data",
            "initial-advertise-peer-urls": self._peer_url,
            "initial-cluster": f"{self.name}={self._peer_url}",
        }
        self._run_client("restore its snapshot", "snapshot", "restore", file, *long_flags(flags))

    def _client_flags(self) -> list[str]:
        keys = self.client_key_files()
        files = {"cacert": keys.ca, "cert": keys.certificate, "key": keys.key}
        return list(long_flags({"endpoints": f"https://{self.address}", **files}))

    def _run_client(self, action: str, *arguments: str | Path) -> None:
        command = [ETCD.program("etcdctl"), "--command-timeout=10m", *arguments]
        result = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
            raise ChandleryError(f"{self.name} could not {action}: {cause}")

    def request(
        self, method: str, path: str, body: Json | None = None, token: str = ""
    ) -> Json | None:
        """Returns etcd's answer, or None if it refuses or does not answer."""
        keys, headers = self.client_key_files(), {"Authorization": token} if token else {}
        context = ssl.create_default_context(cafile=keys.ca)
        context.load_cert_chain(keys.certificate, keys.key)
        with (
            suppress(urllib3.exceptions.HTTPError),
            urllib3.PoolManager(ssl_context=context, retries=False, timeout=3) as http,
        ):
            url = f"https://{self.address}{path}"
            if (response := http.request(method, url, json=body, headers=headers)).status == 200:
                return dict(response.json())
        return None


def build_key_range(folder: str) -> Json:
    """Returns the fields that select every key below `folder/`."""
    first, after_last = (base64.b64encode(f"{folder}{end}".encode()).decode() for end in "/0")
    return {"key": first, "range_end": after_last}
