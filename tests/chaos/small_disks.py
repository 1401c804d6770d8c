"""Size-limited file systems for the scenarios that fill a disk. They live in memory."""

import mmap
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from chandlery.contract.quantities import MIB
from tests.chaos.waiting import UnsupportedFaultError


@dataclass(frozen=True)
class SmallDisk:
    path: Path

    def resize(self, size_mib):
        subprocess.run(["mount", "-o", f"remount,size={size_mib}m", self.path], check=True)

    @contextmanager
    def filled(self, left_mib=0):
        """Plays another program, which takes all the space that is free or becomes free.

        It yields an event. Once that is set, the program keeps what it has and takes no more.
        """
        stop, ballast = threading.Event(), self.path / "ballast"

        def take(file):
            # In steps, since an allocation that fails gives all of its space back.
            with suppress(OSError):
                while (free := shutil.disk_usage(self.path).free - left_mib * MIB) > 0:
                    step = min(max(free // 2, mmap.PAGESIZE), 32 * MIB)
                    os.posix_fallocate(file.fileno(), ballast.stat().st_size, step)

        def keep_taking(file):
            while not stop.wait(2):
                take(file)

        with ballast.open("wb") as file:
            take(file)
            (thread := threading.Thread(target=keep_taking, args=[file])).start()
            try:
                yield stop
            finally:
                stop.set()
                thread.join()
                ballast.unlink()


@contextmanager
def mounted(folder, size_mib, mode="711", execution="exec"):
    folder.mkdir(parents=True)
    options = f"size={size_mib * MIB},mode={mode},{execution}"
    mount = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, check=False).returncode:
        folder.rmdir()
        raise UnsupportedFaultError("This scenario needs the right to mount a tmpfs.")
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@dataclass(frozen=True)
class OnSmallDisk:
    """A scenario that gets a stack of its own, with `folder` of its home on a small disk."""

    scenario: object
    folder: str
    size_mib: int = 1100

    def __call__(self, env, verifier):
        self.scenario(env, verifier)
