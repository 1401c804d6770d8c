"""A one-member etcd on loopback that demands client certificates."""

import base64
import ssl
from dataclasses import dataclass
from functools import cached_property

import urllib3

from chandlery.adapters import pki
from chandlery.adapters.files import SystemAccount, make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.supervisor import Program, ProgramStage, long_flags
from chandlery.adapters.tools import ETCD


@dataclass(frozen=True)
class Etcd:
    home: Home
    name: str
    user: SystemAccount | None = None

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
        return self._request_succeeds("GET", "/health")

    def delete_prefix(self, folder: str) -> bool:
        """Removes every key below `folder/`. Returns whether etcd did so."""
        first, after_last = (base64.b64encode(f"{folder}{end}".encode()).decode() for end in "/0")
        return self._request_succeeds(
            "POST", "/v3/kv/deleterange", {"key": first, "range_end": after_last}
        )

    def _request_succeeds(self, method: str, path: str, body: dict[str, str] | None = None) -> bool:
        keys = self.key_files()
        context = ssl.create_default_context(cafile=keys.ca)
        context.load_cert_chain(keys.certificate, keys.key)
        try:
            with urllib3.PoolManager(ssl_context=context, retries=False, timeout=3) as http:
                return (
                    http.request(method, f"https://{self.address}{path}", json=body).status == 200
                )
        except urllib3.exceptions.HTTPError:
            return False
