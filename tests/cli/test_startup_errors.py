"""A start that cannot succeed says why in one line, and leaves nothing running."""

import os
import socket

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port
from tests.helpers.stack import Stack, free_port, temporary_folder


@pytest.fixture
def idle_stack():
    with temporary_folder() as folder:
        unstarted = Stack(folder)
        yield unstarted
        assert unstarted.processes() == []


def startup_error(stack, *arguments, **environment):
    result = stack.run("up", "--port", str(stack.port), *arguments, **environment)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


def test_a_taken_port(idle_stack):
    with socket.create_server(("127.0.0.1", idle_stack.port)):
        assert f"port {idle_stack.port}: address already in use. Choose another" in startup_error(
            idle_stack
        )


def test_a_persistent_port_that_is_in_use(idle_stack):
    port = persistent_port(Home(idle_stack.home), "etcd")
    with socket.create_server(("127.0.0.1", port)):
        assert f"Port {port}, which this home keeps for etcd, is taken." in startup_error(
            idle_stack
        )


def test_a_second_up_on_the_same_home(stack, tenant):
    assert "already running" in startup_error(stack)
    assert tenant.subject in tenant("auth", "whoami")


def test_a_failed_download(idle_stack):
    tools, nothing_there = idle_stack.folder / "tools", (idle_stack.folder / "no-channel").as_uri()
    assert "Could not download etcd" in startup_error(
        idle_stack, CHANDLERY_TOOLS=str(tools), CHANDLERY_CONDA_CHANNEL=nothing_there
    )
    assert [path for path in tools.glob("etcd*") if path.is_dir()] == []


def test_a_cluster_that_does_not_answer(idle_stack):
    config = idle_stack.folder / "config"
    config.write_text(
        f"clusters: [{{name: c, cluster: {{server: 'https://127.0.0.1:{free_port()}'}}}}]\n"
        "contexts: [{name: c, context: {cluster: c}}]\ncurrent-context: c\n"
    )
    assert "does not answer" in startup_error(idle_stack, "--kubeconfig", config)


@pytest.mark.parametrize("mark", ";%")
def test_a_home_whose_name_would_be_read_as_configuration(idle_stack, mark):
    home = idle_stack.folder / f"a {mark}b"
    assert f"cannot contain '{mark}'" in startup_error(idle_stack, CHANDLERY_HOME=str(home))


def test_a_home_from_a_newer_release(idle_stack):
    with Home(idle_stack.home).locked_state() as state:
        state["format"] += 1
    assert "newer Chandlery" in startup_error(idle_stack)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's engines run as another user")
def test_a_home_that_the_engines_could_not_enter(idle_stack):
    idle_stack.folder.chmod(0o700)
    assert f"cannot enter {idle_stack.folder}" in startup_error(idle_stack)
