"""Starting supervisord on unusual homes."""

from chandlery.adapters.home import Home
from chandlery.adapters.supervisor import Supervisor
from chandlery.stack import daemon


def test_a_homes_path_may_have_a_colon(tmp_path):
    with daemon.run_supervisord(home := Home(tmp_path / "disk:1")):
        assert Supervisor(home).is_responding()
