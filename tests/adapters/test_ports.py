import socket

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port, persistent_ports, release_ports
from chandlery.contract.errors import ChandleryError


def test_a_port_is_kept_and_never_one_that_is_in_use_or_just_released(tmp_path):
    home = Home(tmp_path)
    with home.locked_state() as facts:
        facts["last-port"] = 32766
    first = persistent_port(home, "db.endpoint")
    with socket.create_server(("127.0.0.1", first)):
        assert persistent_port(home, "db.endpoint") == first
    second = persistent_port(home, "other.endpoint")
    release_ports(home, "other.")
    assert persistent_port(home, "third.endpoint") not in (first, second)
    assert list(persistent_ports(home)) == ["db.endpoint", "third.endpoint"]


def test_a_range_that_is_used_up_is_named(tmp_path):
    home = Home(tmp_path)
    with home.locked_state() as facts:
        facts |= {f"port.other-{port}": port for port in range(20000, 32768)}
    with pytest.raises(ChandleryError, match="No port from 20000 to 32767 is free for db"):
        persistent_port(home, "db")
    assert "db" not in persistent_ports(home)
