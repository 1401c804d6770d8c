"""The etcd that all Patronis share. Each service has a login there, for its own keys alone.

Whoever can write a service's keys can set its PostgreSQL's settings, and so run commands as it.
"""

import json
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from chandlery.adapters import pki, service_users
from chandlery.adapters.etcd import Etcd, build_key_range
from chandlery.adapters.files import SystemAccount, write_private
from chandlery.adapters.home import Home
from chandlery.contract.meta import Json
from chandlery.contract.names import digest

NAME, NAMESPACE = "patroni-etcd", "/patroni"
_ROOT = "root"
_FLAGS = {
    # Otherwise a client's certificate would also open the port for other etcd members.
    "peer-cert-allowed-cn": "server",
    # The passwords are long and random, so a slow hash would add nothing.
    "bcrypt-cost": 4,
}


@dataclass(frozen=True)
class Coordinator(Etcd):
    """Its methods name an engine by its key, which is the name of the engine's folder."""

    _admitted: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def for_home(cls, home: Home) -> Self:
        return cls(home, NAME, service_users.ensure_account(home, NAME), _FLAGS)

    def client_key_files(self) -> pki.KeyFiles:
        return self._ensure_client_keys("controller", None)

    def build_patroni_section(self, key: str, account: SystemAccount | None) -> Json:
        keys = self._ensure_client_keys(key, account)
        return {
            "hosts": self.address,
            "protocol": "https",
            "cacert": str(keys.ca),
            "cert": str(keys.certificate),
            "key": str(keys.key),
            "username": _get_scope(key),
            "password": self._derive_password(_get_scope(key)),
        }

    def update_member_configs(self, engine_folder: Path, account: SystemAccount | None) -> None:
        """Gives stopped members their login. No controller would, for a retained engine."""
        for file in engine_folder.glob("config/member-*.yml"):
            config = json.loads(file.read_bytes())
            section = self.build_patroni_section(engine_folder.name, account)
            if config.get("etcd3") != section:
                text = json.dumps(config | {"etcd3": section}, indent=1, ensure_ascii=False)
                write_private(file, text, account)

    def admit(self, key: str) -> bool:
        """Creates the engine's login, and makes etcd demand logins. False until it has."""
        with self._lock:
            if key in self._admitted:
                return True
            # All at once, since a Patroni without a login is locked out once they are demanded.
            known = {file.stem for file in self._folder.glob("*.*.*.crt")}
            keys, token = ({key} | known) - self._admitted, self._log_in()
            if not (
                all(self._add_login(_get_scope(other), token) for other in keys)
                and (token or self._demand_logins())
            ):
                return False
            self._admitted.update(keys)
            return True

    def clear(self, key: str) -> bool:
        """Removes what the engine's Patronis have recorded. Returns whether etcd did so."""
        return self.call("kv/deleterange", build_key_range(f"{NAMESPACE}/{_get_scope(key)}"))

    def remove(self, key: str) -> bool:
        """Removes the engine's records, login and certificate. Returns whether etcd did so."""
        with self._lock:
            if not self.clear(key):
                return False
            self._admitted.discard(key)
            # Either fails if an earlier attempt has done it.
            self.call("auth/user/delete", {"name": _get_scope(key)})
            self.call("auth/role/delete", {"role": _get_scope(key)})
            for suffix in ("crt", "key"):
                (self._folder / f"{key}.{suffix}").unlink(missing_ok=True)
            return True

    def call(self, method: str, body: Json) -> bool:
        """Calls etcd's API as its root user. Returns whether that succeeded."""
        return self._post(method, body, self._log_in()) is not None

    @property
    def _folder(self) -> Path:
        return self.home.traversable_folder(self.name)

    def _ensure_client_keys(self, holder: str, account: SystemAccount | None) -> pki.KeyFiles:
        # Once logins are demanded, etcd's HTTP gateway refuses a certificate with a common name.
        return pki.ensure_key_files(self._folder, holder, "clients", account, common_name="")

    def _derive_password(self, username: str) -> str:
        return digest(f"{username} {self.home.secret(self.name)}", 48)

    def _log_in(self) -> str:
        """Returns the root user's token, or an empty one while etcd demands no logins."""
        login = {"name": _ROOT, "password": self._derive_password(_ROOT)}
        return str((self._post("auth/authenticate", login) or {}).get("token", ""))

    def _add_login(self, name: str, token: str) -> bool:
        # The first two fail if an earlier attempt has done them.
        self._post("auth/role/add", {"name": name}, token)
        self._post("auth/user/add", {"name": name, "password": self._derive_password(name)}, token)
        permission = {"permType": "READWRITE", **build_key_range(f"{NAMESPACE}/{name}")}
        grants: dict[str, Json] = {
            "auth/role/grant": {"name": name, "perm": permission},
            "auth/user/grant": {"user": name, "role": name},
        }
        return all(self._post(method, body, token) is not None for method, body in grants.items())

    def _demand_logins(self) -> bool:
        return self._add_login(_ROOT, "") and self._post("auth/enable", {}) is not None

    def _post(self, method: str, body: Json, token: str = "") -> Json | None:
        return self.request("POST", f"/v3/{method}", body, token)


def _get_scope(key: str) -> str:
    """Returns the service's UID, which names its Patroni cluster."""
    return key.rpartition(".")[2]
