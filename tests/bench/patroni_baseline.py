"""Patroni as somebody would run it without Chandlery: the same programs and timing, and no more.

There is no TLS, no proxy, no archive and no tenant's login or database.
"""

import json
import subprocess
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import urllib3

from chandlery.adapters.files import engine_account, make_folder, subprocess_user_options
from chandlery.adapters.supervisor import long_flags
from chandlery.adapters.tools import ETCD
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from tests.bench.figures import wait
from tests.helpers.stack import free_port

_PASSWORD = "by-hand"


@contextmanager
def _running(folder, *command):
    environment = {"PATH": f"{DEFAULT_TOOLS.prefix}/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            **subprocess_user_options(engine_account()),
        )
    try:
        yield
    finally:
        process.terminate()
        process.wait(120)


def _new_folder(parent):
    return make_folder(parent / uuid4().hex, owner=engine_account())


def _is_healthy(url):
    try:
        return urllib3.request("GET", url, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False


@contextmanager
def etcd(folder):
    """Runs etcd, and yields its address once it is healthy."""
    address, peer = f"127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    flags = {
        "listen-client-urls": f"http://{address}",
        "advertise-client-urls": f"http://{address}",
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    with _running(_new_folder(folder), ETCD.program("etcd"), *long_flags(flags)):
        wait(lambda: _is_healthy(f"http://{address}/health"), 60, 0.1)
        yield address


class PatroniCluster(ExitStack):
    """A Patroni cluster. Leaving the context stops its members."""

    def __init__(self, folder, etcd_address):
        super().__init__()
        self.folder, self.etcd, self.scope = folder, etcd_address, uuid4().hex
        self.ports, self.apis = [], []

    @property
    def login(self):
        """Returns connection options with which libpq itself finds the primary."""
        hosts = ",".join(f"127.0.0.1:{port}" for port in self.ports)
        options = "target_session_attrs=read-write&sslmode=disable"
        return {"conninfo": f"postgresql://postgres:{_PASSWORD}@{hosts}/postgres?{options}"}

    def add_member(self):
        folder = _new_folder(self.folder)
        self.ports.append(free_port())
        self.apis.append(f"127.0.0.1:{free_port()}")
        (folder / "patroni.yml").write_text(json.dumps(self._config(folder)))
        python = DEFAULT_TOOLS.program("python")
        self.enter_context(_running(folder, python, "-I", "-m", "patroni", "patroni.yml"))

    def switch_over(self):
        """Requests a switchover the way `patronictl switchover` does."""
        leader, others = self._members()
        body = {"leader": leader["name"], "candidate": others[0]["name"]}
        url = f"http://{self.apis[0]}/switchover"
        response = urllib3.request("POST", url, json=body, timeout=60)
        assert response.status == 200, response.data
        self.until_all_stream()

    def until_all_stream(self):
        def streaming():
            return [member["state"] for member in self._members()[1]].count("streaming")

        wait(lambda: streaming() == len(self.ports) - 1, 300, 0.25)

    def _members(self):
        members = urllib3.request("GET", f"http://{self.apis[0]}/cluster").json()["members"]
        leader = next((member for member in members if member["role"] == "leader"), None)
        return leader, [member for member in members if member is not leader]

    def _config(self, folder):
        address = f"127.0.0.1:{self.ports[-1]}"
        return {
            "scope": self.scope,
            "name": f"member-{len(self.ports)}",
            "restapi": {"listen": self.apis[-1], "connect_address": self.apis[-1]},
            "etcd3": {"hosts": self.etcd},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "dcs": {
                    "ttl": 20,
                    "loop_wait": 2,
                    "retry_timeout": 8,
                    "postgresql": {"use_pg_rewind": True},
                },
                "initdb": [{"encoding": "UTF8"}, {"locale": "C.UTF-8"}, "data-checksums"],
            },
            "postgresql": {
                "listen": address,
                "connect_address": address,
                "data_dir": str(folder / "data"),
                "pgpass": str(folder / "pgpass"),
                "authentication": {
                    "superuser": {"username": "postgres", "password": _PASSWORD},
                    "replication": {"username": "replicator", "password": _PASSWORD},
                },
                "basebackup": [{"checkpoint": "fast"}],
                "pg_hba": [
                    "host replication replicator 127.0.0.1/32 scram-sha-256",
                    "host all all 127.0.0.1/32 scram-sha-256",
                ],
                "parameters": {"unix_socket_directories": ""},
            },
        }
