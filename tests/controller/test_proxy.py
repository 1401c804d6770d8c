"""Tests the real nginx proxy in front of sockets that stand in for an engine's members."""

import socket
from contextlib import ExitStack, contextmanager, suppress
from select import select
from types import SimpleNamespace

import psutil
import pytest

from chandlery.adapters.files import engine_account, subprocess_user_options
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.tools import ensure_installed
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def layout(folder):
    ensure_installed([DEFAULT_TOOLS])
    home, account = Home(folder), engine_account()
    plane = SimpleNamespace(
        account_for=lambda _: account,
        engine_folder=lambda _: folder,
        port=lambda _, part: persistent_port(home, part),
        program_name=lambda _, part: part,
        supervisor=SimpleNamespace(signal=lambda *_: None),
    )
    size = SimpleNamespace(cpu="1", memory="1Gi", storage="1Gi")
    return EngineLayout(plane, SimpleNamespace(id="engine", configuration=size, provisioned=True))


@contextmanager
def nginx(layout):
    """Runs nginx, and yields its master and worker processes."""
    program = nginx_proxy.prepare_program(
        layout, DEFAULT_TOOLS, "writing", "reading", max_clients=10
    )
    nginx_proxy.set_read_replicas(layout, [2, 3])
    with psutil.Popen(program.command, **subprocess_user_options(layout.account)) as master:
        worker = None
        try:
            [worker] = eventually(master.children)
            yield master, worker
        finally:
            for process in filter(None, (master, worker)):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


def readers_reached(layout, listening):
    with ExitStack() as sockets:
        members = {
            sockets.enter_context(
                socket.create_server((LOOPBACK, layout.member_port(ordinal)))
            ): ordinal
            for ordinal in listening
        }
        reached = set()
        for _ in range(6):
            sockets.enter_context(socket.create_connection((LOOPBACK, layout.port("reading"))))
            [member], _, _ = select(members, [], [], 30)
            sockets.enter_context(member.accept()[0])
            reached.add(members[member])
        return reached


def test_replicas_are_skipped_only_while_they_are_down(layout):
    with nginx(layout):
        assert readers_reached(layout, listening=[1, 2, 3]) == {2, 3}
        assert readers_reached(layout, listening=[1, 2]) == {2}
        assert readers_reached(layout, listening=[1]) == {1}
        assert readers_reached(layout, listening=[1, 2, 3]) == {2, 3}


def test_the_worker_of_a_killed_master_gives_way_to_the_next(layout):
    with nginx(layout) as (master, orphan):
        assert readers_reached(layout, listening=[2, 3]) == {2, 3}
        master.kill()
        master.wait()
        with nginx(layout):
            eventually(lambda: not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE)
            assert readers_reached(layout, listening=[1, 2, 3]) == {2, 3}
