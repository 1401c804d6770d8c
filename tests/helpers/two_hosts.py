"""A server and a client, each in network and mount namespaces of its own, with no route out.

The namespaces have no names and end with the test, so the machine's own are never changed.
Nothing can be downloaded inside them: `two_hosts` first fetches what a stack needs.
"""

import ctypes
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from chandlery.adapters import tools
from chandlery.controller.families.postgresql.local import barman
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT, Stack, temporary_folder

SERVER_NAME = "db.chandlery.test"
SERVER_NETWORK, SERVER_ADDRESS, INSIDE_ADDRESS = "192.0.2.0/24", "192.0.2.10", "192.0.2.20"
OUTSIDE_ADDRESS = "198.51.100.20"
SERVER_IPV6_ADDRESS, INSIDE_IPV6_ADDRESS = "2001:db8:1::10", "2001:db8:1::20"
STACK_TOOLS = (
    tools.ETCD,
    tools.KUBERNETES,
    tools.KUSTOMIZE,
    tools.NGINX,
    tools.VALKEY,
    DEFAULT_TOOLS,
    barman.TOOLS,
)
_CLONE_FS = 0x200


@dataclass(frozen=True)
class Host:
    pid: int
    """A process that is in the host's namespaces."""

    def command(self, *arguments, cwd=CHECKOUT):
        """Returns a command line that runs `arguments` on this host, with no process between."""
        enter = ("nsenter", f"--target={self.pid}", "--net", "--mount")
        return [*enter, "env", f"--chdir={cwd}", *map(str, arguments)]

    def run(self, *arguments, check=True, **options):
        result = subprocess.run(
            self.command(*arguments),
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
            **options,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def call(self, function, *arguments, **keywords):
        """Calls a function in a thread that is on this host, and returns or raises as it does.

        Its sockets, threads and child processes stay on this host after it returns.
        """

        def enter_and_call():
            libc, cwd = ctypes.CDLL(None, use_errno=True), Path.cwd()
            # A thread may change its mount namespace only once its working folder is its own.
            assert libc.unshare(_CLONE_FS) == 0, os.strerror(ctypes.get_errno())
            for kind in ("net", "mnt"):
                with Path(f"/proc/{self.pid}/ns/{kind}").open() as namespace:
                    assert libc.setns(namespace.fileno(), 0) == 0, os.strerror(ctypes.get_errno())
            os.chdir(cwd)
            return function(*arguments, **keywords)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()

    def ip(self, command):
        return self.run(tools.find_system_program("ip"), *command.split())

    def listening(self):
        """Returns the address and port of every TCP socket that listens on this host."""
        lines = self.run(tools.find_system_program("ss"), "-Hltn").stdout.splitlines()
        pairs = (line.split()[3].rpartition(":") for line in lines)
        return {(address.strip("[]"), int(port)) for address, _, port in pairs}


@dataclass(frozen=True)
class TwoHosts:
    server: Host
    client: Host
    folder: Path
    has_ipv6: bool

    def stack(self, **options):
        """Returns a `Stack` on the server, not yet started. Its loopback ports, which `kubectl`
        and `supervisor` use, answer only inside `server.call`."""
        return Stack(self.folder, command=self.server.command(*FROM_CHECKOUT), **options)

    @contextmanager
    def client_outside(self):
        """Makes the client's new IPv4 connections come from outside the server's subnet."""
        self.client.ip(f"route add {SERVER_ADDRESS} dev eth0 src {OUTSIDE_ADDRESS}")
        try:
            yield
        finally:
            self.client.ip(f"route del {SERVER_ADDRESS}")


@contextmanager
def two_hosts(toolsets=STACK_TOOLS):
    """Yields the two hosts, on both of which `SERVER_NAME` resolves. Skips where it cannot."""
    if os.geteuid() != 0:
        pytest.skip("Network namespaces need root.")
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("Network namespaces need util-linux's unshare and nsenter.")
    if not tools.find_system_program("ip"):
        pytest.skip("Network namespaces need iproute2's ip.")
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(temporary_folder())
        hosts_file = folder / "hosts"
        hosts_file.write_text(f"127.0.0.1 localhost\n{SERVER_ADDRESS} {SERVER_NAME}\n")
        hosts_file.chmod(0o644)
        server, client = (cleanup.enter_context(_new_host(hosts_file)) for _ in range(2))
        tools.ensure_installed(toolsets)
        yield TwoHosts(server, client, folder, has_ipv6=_join(server, client))


@contextmanager
def _new_host(hosts_file):
    # `cat` ends when its input closes, so the namespaces end even if the test is killed.
    script = 'mount --bind "$0" /etc/hosts && echo ready && exec cat'
    command = ["unshare", "--net", "--mount", "--propagation=private", "sh", "-c", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, hosts_file], text=True, **pipes) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip(f"Namespaces cannot be made here: {holder.stderr.read().strip()}")
        yield Host(holder.pid)


def _join(server, client):
    """Joins the hosts with a veth pair. Returns whether they have IPv6 too."""
    server.ip(f"link add eth0 type veth peer name eth0 netns {client.pid}")
    has_ipv6 = Path("/proc/net/if_inet6").exists()
    for host, ipv4, ipv6 in (
        (server, SERVER_ADDRESS, SERVER_IPV6_ADDRESS),
        (client, INSIDE_ADDRESS, INSIDE_IPV6_ADDRESS),
    ):
        host.ip("link set lo up")
        host.ip("link set eth0 up")
        host.ip(f"address add {ipv4}/24 dev eth0")
        if has_ipv6:
            host.ip(f"address add {ipv6}/64 dev eth0 nodad")
    client.ip(f"address add {OUTSIDE_ADDRESS}/32 dev eth0")
    server.ip(f"route add {OUTSIDE_ADDRESS} via {INSIDE_ADDRESS}")
    return has_ipv6
