"""A start that cannot succeed says why in one line, and leaves nothing running."""

import os
import socket

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port
from tests.helpers.stack import Stack, free_port, open_folder


@pytest.fixture
def idle():
    with open_folder() as folder:
        unstarted = Stack(folder)
        yield unstarted
        assert unstarted.processes() == []


def complaint(stack, *arguments, **environment):
    result = stack.run("up", "--port", str(stack.port), *arguments, **environment)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


def test_a_taken_port(idle):
    with socket.create_server(("127.0.0.1", idle.port)):
        assert f"port {idle.port}: address already in use. Choose another" in complaint(idle)


def test_a_kept_port_that_someone_else_has_taken(idle):
    port = persistent_port(Home(idle.home), "etcd")
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port}, which this home keeps for etcd, is taken." in complaint(idle)


def test_a_second_up_on_the_same_home(stack, tenant):
    assert "already running" in complaint(stack)
    assert tenant.subject in tenant("auth", "whoami")


def test_a_failed_download(idle):
    tools, nothing_there = idle.folder / "tools", (idle.folder / "no-channel").as_uri()
    assert "Could not download etcd" in complaint(
        idle, CHANDLERY_TOOLS=str(tools), CHANDLERY_CONDA_CHANNEL=nothing_there
    )
    assert [path for path in tools.glob("etcd*") if path.is_dir()] == []


def test_a_cluster_that_does_not_answer(idle):
    config = idle.folder / "config"
    config.write_text(
        f"clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:{free_port()}'}}}}]\n"
        "contexts: [{name: c, context: {cluster: c}}]\ncurrent-context: c\n"
    )
    assert "does not answer" in complaint(idle, "--kubeconfig", config)


@pytest.mark.parametrize("mark", ";%")
def test_a_home_whose_name_would_be_read_as_configuration(idle, mark):
    home = idle.folder / f"a {mark}b"
    assert f"cannot contain '{mark}'" in complaint(idle, CHANDLERY_HOME=str(home))


def test_a_home_from_a_newer_release(idle):
    with Home(idle.home).locked_state() as state:
        state["format"] += 1
    assert "newer Chandlery" in complaint(idle)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's engines run as another user")
def test_a_home_that_the_engines_could_not_enter(idle):
    idle.folder.chmod(0o700)
    assert f"cannot enter {idle.folder}" in complaint(idle)
