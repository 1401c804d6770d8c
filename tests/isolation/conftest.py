"""Real engines under root, in a home on disk: files in /dev/shm would count as memory."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from chandlery.adapters import cgroup_parents
from chandlery.adapters.home import Home
from chandlery.controller.families.registry import build_local_plane
from chandlery.stack import daemon
from tests.health.conftest import BareEngine


class Server:
    def __init__(self, folder):
        self.home = Home(folder / "a home")

    def start(self):
        with pytest.MonkeyPatch.context() as patch:
            # The drivers' jobs find the home by it.
            patch.setenv("CHANDLERY_HOME", str(self.home.root))
            self._daemon = daemon.start(self.home)
        self.plane = build_local_plane("local", self.home)

    def stop(self):
        daemon.stop(self.home)
        self._daemon.child.wait()

    def create(self, class_name, **configuration):
        db = BareEngine(self.plane, class_name)
        db.configure(**configuration)
        db.start().until(is_settled)
        return db


def is_settled(observed):
    return observed.serving and not observed.pending_message


def run_server():
    if os.geteuid() != 0:
        pytest.skip("Only root can keep services apart.")
    folder = Path(tempfile.mkdtemp(prefix="chandlery-test-", dir="/var/tmp"))
    folder.chmod(0o755)
    (running := Server(folder)).start()
    try:
        yield running
    finally:
        running.stop()
        shutil.rmtree(folder)


server = pytest.fixture(run_server, scope="module", name="server")
own_server = pytest.fixture(run_server, name="own_server")


def require_cgroups(server):
    for controller in cgroup_parents.CONTROLLERS:
        if problem := server.plane.supervisor.cgroups.get_problem(controller):
            pytest.skip(f"No limits can be set: {problem}.")


def list_cgroups(db):
    parents = {cgroup_parents.find_parent(name).folder for name in cgroup_parents.CONTROLLERS}
    return [folder for parent in parents for folder in parent.glob(f"*{db.engine.id.uid}*")]
