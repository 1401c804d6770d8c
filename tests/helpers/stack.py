"""Runs `chandlery up` as a user would, in its own process and home folder."""

import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from chandlery.adapters.home import Home
from chandlery.adapters.ports import is_port_free
from chandlery.adapters.supervisor import Supervisor
from tests.helpers.kubectl import Kubectl
from tests.helpers.scratch import SCRATCH

CHECKOUT = Path(__file__).resolve().parents[2]
FROM_CHECKOUT = (sys.executable, "-m", "chandlery.cli")
_OWN_SETTINGS = (
    "CHANDLERY_HOME",
    "CHANDLERY_KUBECONFIG",
    "CHANDLERY_URL",
    "DJANGO_SETTINGS_MODULE",
    "PYTHONPATH",
)


def checkout_files():
    """Lists the files of the working tree that git would commit."""
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        cwd=CHECKOUT,
        text=True,
    )
    return [name for name in listed.split("\0") if name and (CHECKOUT / name).exists()]


def free_port():
    # Outside the range from which homes and the kernel pick theirs.
    return next(
        port
        for port in random.SystemRandom().sample(range(12000, 20000), 100)
        if is_port_free(port)
    )


def clean_environment(**extra):
    return {key: value for key, value in os.environ.items() if key not in _OWN_SETTINGS} | extra


@contextmanager
def temporary_folder():
    """Yields a temporary folder that, unlike `tmp_path`, engines can enter after dropping root."""
    folder = Path(tempfile.mkdtemp(prefix="chandlery-test-", dir=SCRATCH))
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


class Stack:
    def __init__(
        self,
        folder,
        command=FROM_CHECKOUT,
        cwd=CHECKOUT,
        home=None,
        environment=None,
        settings=(),
        **popen,
    ):
        self.folder, self.command, self.port = folder, command, free_port()
        self.home = home or folder / "a home"
        self.url = f"http://127.0.0.1:{self.port}"
        environment = environment or clean_environment(CHANDLERY_HOME=str(self.home))
        self.popen = {"cwd": cwd, "env": environment | dict(settings), **popen}
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            self.stop()

    def launch(self, *arguments):
        with (self.folder / "up.log").open("w") as log:
            command = [*self.command, "up", "--port", str(self.port), *arguments]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.popen)

    def start(self, *arguments):
        self.launch(*arguments)
        # No timeout: downloads can be slow, and `up` has its own for everything else.
        while "Ctrl-C" not in self.output and self.process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(0.2)
        assert self.process.poll() is None, self.output
        return self

    def run(self, *arguments, **environment):
        options = self.popen | {"env": self.popen["env"] | environment}
        return subprocess.run(
            [*self.command, *arguments],
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
            **options,
        )

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(180)

    @property
    def output(self):
        return (self.folder / "up.log").read_text()

    @property
    def accounts(self):
        return json.loads((self.home / "demo.json").read_text())["accounts"]

    @property
    def supervisor(self):
        return Supervisor(Home(self.home))

    def kubectl(self, who):
        kubeconfig = self.home / f"{who}.kubeconfig"
        return Kubectl(
            kubeconfig if kubeconfig.exists() else self.accounts[who]["kubeconfig"],
            self.folder / "kubectl",
        )

    def processes(self, mentioning=None):
        """Lists live processes whose command line or folder names this home, or the given text."""
        text, matches = mentioning or str(self.home), []
        for process in psutil.process_iter(["cmdline", "cwd", "environ", "status"]):
            info = process.info
            marks = [
                *(info["cmdline"] or []),
                info["cwd"] or "",
                (info["environ"] or {}).get("CHANDLERY_HOME", ""),
            ]
            if info["status"] != psutil.STATUS_ZOMBIE and any(text in mark for mark in marks):
                matches.append(process)
        return matches

    def files_of(self, service, area="engines"):
        return list((self.home / area).glob(f"*{service['metadata']['uid']}*"))

    def query(self, statement, *values):
        with closing(sqlite3.connect(self.home / "console" / "console.sqlite3")) as database:
            return database.execute(statement, values).fetchall()

    def mail(self):
        return [path.read_text() for path in (self.home / "mail").glob("*.log")]
