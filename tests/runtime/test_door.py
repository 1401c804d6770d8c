"""The real nginx, in front of sockets that stand for an engine's members."""

import socket
import subprocess
from contextlib import ExitStack
from select import select
from types import SimpleNamespace

import pytest

from adapters.files import engine_account
from adapters.home import Home
from adapters.ports import LOOPBACK, kept_port
from adapters.tools import ensure
from runtime.families.postgresql import DEFAULT_TOOLS
from runtime.families.shared import door
from runtime.families.shared.layout import Layout
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def layout(folder):
    ensure([DEFAULT_TOOLS])
    home, account = Home(folder), engine_account()
    plane = SimpleNamespace(
        account=account,
        folder=lambda _: folder,
        port=lambda _, part: kept_port(home, part),
        program_name=lambda _, part: part,
        supervisor=SimpleNamespace(signal=lambda *_: None),
    )
    layout = Layout(plane, SimpleNamespace(id="engine"))
    program = door.prepare(layout, DEFAULT_TOOLS, "writing", "reading", clients=10)
    door.read_from(layout, [2, 3])
    as_user = {"user": account.uid, "group": account.gid} if account else {}
    with subprocess.Popen(program.command, **as_user) as nginx:
        try:
            eventually((layout.run / door.PID_FILE).exists)
            yield layout
        finally:
            nginx.terminate()


def readers_reached(layout, listening):
    with ExitStack() as sockets:
        members = {
            sockets.enter_context(socket.create_server((LOOPBACK, layout.member_port(each)))): each
            for each in listening
        }
        reached = set()
        for _ in range(6):
            sockets.enter_context(socket.create_connection((LOOPBACK, layout.port("reading"))))
            [member], _, _ = select(members, [], [], 30)
            sockets.enter_context(member.accept()[0])
            reached.add(members[member])
        return reached


def test_replicas_are_passed_over_only_while_they_are_down(layout):
    assert readers_reached(layout, listening=[1, 2, 3]) == {2, 3}
    assert readers_reached(layout, listening=[1, 2]) == {2}
    assert readers_reached(layout, listening=[1]) == {1}
    assert readers_reached(layout, listening=[1, 2, 3]) == {2, 3}
