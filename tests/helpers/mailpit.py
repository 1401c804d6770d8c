"""A real SMTP server on loopback."""

import socket
import subprocess
from contextlib import contextmanager
from email import message_from_bytes, policy

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import long_flags
from chandlery.adapters.tools import Toolset, ensure_installed
from tests.helpers.stack import free_port
from tests.helpers.waiting import eventually

MAILPIT = Toolset("mailpit", ("mailpit==1.30.1",))


class Mailpit:
    def __init__(self, folder):
        self.folder, self.smtp_port = folder, free_port()
        self.web_port = next(port for port in iter(free_port, 0) if port != self.smtp_port)

    @contextmanager
    def running(self, *options):
        ensure_installed([MAILPIT])
        flags = {
            "smtp": f"{LOOPBACK}:{self.smtp_port}",
            "listen": f"{LOOPBACK}:{self.web_port}",
            "database": self.folder / "mailpit.db",
        }
        offline = ("--disable-version-check", "--smtp-disable-rdns")
        command = [MAILPIT.program("mailpit"), "--quiet", *offline, *long_flags(flags), *options]
        with subprocess.Popen(command) as process:
            try:
                eventually(self._listens)
                yield self
            finally:
                process.kill()

    def messages(self):
        """Returns the messages received. Mailpit adds extra envelope recipients as `Bcc`."""
        return [
            message_from_bytes(
                self._get(f"message/{summary['ID']}/raw").data, policy=policy.default
            )
            for summary in self._get("messages").json()["messages"]
        ]

    def _listens(self):
        return all(map(_accepts, (self.smtp_port, self.web_port)))

    def _get(self, path):
        return urllib3.request("GET", f"http://{LOOPBACK}:{self.web_port}/api/v1/{path}")


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
