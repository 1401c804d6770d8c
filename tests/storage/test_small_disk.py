"""On a small disk, the service that fills it is stopped, and its neighbour is not."""

import os
import shutil
import subprocess
import sys

import pytest

from chandlery.contract.quantities import MIB
from tests.helpers.local_services import running_plane
from tests.helpers.stack import CHECKOUT, temporary_folder
from tests.helpers.waiting import eventually
from tests.storage.services import watched_service
from tests.storage.tenants import rewrite_in_place, running

pytestmark = pytest.mark.slow
_MOUNT_AND_RUN = 'mount -t tmpfs -o size=1500m,mode=755 tmpfs "$TMPDIR" && exec "$@"'


@pytest.mark.long
@pytest.mark.parametrize("way", ["rows", pytest.param("wal", marks=pytest.mark.long)])
def test_only_the_service_that_fills_a_nearly_full_disk_is_stopped(way):
    if subprocess.run("unshare -m true", shell=True, check=False).returncode:  # noqa: S602
        pytest.skip("Mounting a small disk needs the right to create a mount namespace.")
    with temporary_folder() as folder:
        command = ["unshare", "-m", "sh", "-c", _MOUNT_AND_RUN, "sh", sys.executable]
        subprocess.run(
            [*command, "-m", __name__, way],
            env=os.environ | {"TMPDIR": str(folder)},
            cwd=CHECKOUT,
            check=True,
        )


def fill_the_disk(way):
    """Runs in a mount namespace, where the temporary folder is a small disk."""
    with (
        running_plane() as plane,
        watched_service(plane, "postgresql", "5Gi") as filler,
        watched_service(plane, "postgresql", "5Gi") as neighbour,
    ):
        disk, acknowledged, blocks = plane.disk_activity, [], set()

        def write_a_little():
            neighbour.client.write(neighbour.login(), word := str(len(acknowledged)))
            acknowledged.append(word)
            blocks.add(neighbour.access)

        with (plane.home.root / "ballast").open("wb") as ballast:
            state = disk.read_state()
            spare = state.free_bytes - state.nearly_full_bytes
            os.posix_fallocate(ballast.fileno(), 0, spare - 50 * MIB)
        writing = (
            filler.tenant.writing(filler.login(), evade=True)
            if way == "rows"
            else running(lambda: filler.client.session(filler.login()), rewrite_in_place)
        )
        with writing:
            eventually(lambda: write_a_little() or filler.access == "Locked")
            assert filler.block.cause == "FillingDisk"
            filler.until_refused(filler.read)
            so_far = len(acknowledged)
            eventually(lambda: write_a_little() or len(acknowledged) > so_far + 15)
        free = shutil.disk_usage(plane.home.root).free
        print(f"{way}: locked with {free // MIB} MiB free")
        assert free > 0
        assert blocks == {None}
        assert set(acknowledged) <= set(neighbour.client.read(neighbour.login()))

        neighbour.configure(instances=2)
        assert neighbour.observe().pending_message.startswith("Waiting for room on the disk")
        assert not neighbour.layout.member_folder(2).exists()
        neighbour.configure(instances=1)

        os.unlink(ballast.name)  # noqa: PTH108
        filler.until(None)
        filler.until_works(filler.write)
        filler.read()


if __name__ == "__main__":
    fill_the_disk(sys.argv[1])
