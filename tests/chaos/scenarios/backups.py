"""The backup folder fails. That must be told, harm nothing, and pass once the folder is mended."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.chaos.patience import Impossible, require, until
from tests.chaos.scenarios.crashes import backed_up, restore_to_new
from tests.helpers import manifests

_DISK_BYTES, _LEFT_BYTES = 128 * 2**20, 4 * 2**20


def _backup_fails(world, subject, cause):
    status = world.finish(world.request(subject, "Backup"))
    require(status["phase"] == "Failed", f"A backup that cannot be written is {status['phase']}.")
    require(cause in status["message"], f"The failure does not say why: {status['message']}")
    world.reaches(subject.service, "Degraded")
    world.await_writes(subject)


def _deletion_is_held_up(world, judge, subject):
    def blocked():
        told = manifests.condition(world.find(subject.service) or {}, "Ready")
        return told.get("reason") == "DeletionBlocked"

    world.delete(subject.service, "SnapshotAndDelete")
    until("the failed final backup to hold up the deletion", blocked)
    world.await_writes(subject)
    judge.rows(subject, subject.client)
    judge.forget(subject)


def _scenario(world, judge, subject, fault, cause):
    first, before = backed_up(world, subject)
    with fault():
        _backup_fails(world, subject, cause)
    world.run(subject, "Backup")
    # Or the judge would ask for one more, and the small disk has no room for a third.
    world.reaches(subject.service, "Ready")
    judge.service(subject)
    with fault():
        _deletion_is_held_up(world, judge, subject)
        copy = restore_to_new(world, subject, first)
    require(before <= copy.client.stored(), "The earlier backup has lost rows.")
    world.destroy(copy.service)
    world.destroy(subject.service)


def _folder_of(world, subject):
    return world.stack.home / "backups" / subject.folder.name


def unwritable(world, judge):
    subject = world.new("Dev")

    @contextmanager
    def fault():
        _folder_of(world, subject).chmod(0o500)
        try:
            yield
        finally:
            _folder_of(world, subject).chmod(0o700)

    _scenario(world, judge, subject, fault, "Permission denied")


@contextmanager
def _small_disk(folder):
    """In memory. What it holds in the end stays in the folder."""
    folder.mkdir()
    options = f"size={_DISK_BYTES},mode=700"
    mount = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, check=False).returncode:
        folder.rmdir()
        raise Impossible("It needs the right to mount a tmpfs.")
    kept = folder.parent.parent / "unmounted"
    try:
        yield
        subprocess.run(["cp", "-a", folder, kept], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
    kept.replace(folder)


def full(world, judge, tier="Dev", left_bytes=_LEFT_BYTES):
    subject = world.new(tier)
    folder = _folder_of(world, subject)

    @contextmanager
    def fault():
        with (folder / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(folder).free - left_bytes)
        yield
        (folder / "ballast").unlink()

    with _small_disk(folder):
        _scenario(world, judge, subject, fault, "No space left on device")
