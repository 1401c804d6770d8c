"""The backup folder fails. That must be reported, harm nothing, and clear once it is fixed."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.chaos import small_disks
from tests.chaos.scenarios.crashes import restore_to_new, take_backup
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests

_DISK_MIB, _LEFT_BYTES = 128, 4 * 2**20


def _backup_fails(env, subject, cause):
    status = env.finish(env.request(subject, "Backup"))
    require(status["phase"] == "Failed", f"A backup that cannot be written is {status['phase']}.")
    require(cause in status["message"], f"The failure does not say why: {status['message']}")
    env.await_phase(subject.service, "Degraded")
    env.await_writes(subject)


def _deletion_is_held_up(env, verifier, subject):
    def blocked():
        condition = manifests.condition(env.find(subject.service) or {}, "Ready")
        return condition.get("reason") == "DeletionBlocked"

    env.delete(subject.service, "SnapshotAndDelete")
    wait_for("the failed final backup to hold up the deletion", blocked)
    env.await_writes(subject)
    verifier.check_rows(subject, subject.client)
    verifier.forget(subject)


def _scenario(env, verifier, subject, fault, cause):
    first, before = take_backup(env, subject)
    with fault():
        _backup_fails(env, subject, cause)
    env.run(subject, "Backup")
    # Otherwise the verifier requests a third backup, for which the small disk has no room.
    env.await_phase(subject.service, "Ready")
    verifier.check_service(subject)
    with fault():
        _deletion_is_held_up(env, verifier, subject)
        copy = restore_to_new(env, subject, first)
    require(before <= copy.client.stored_rows(), "The earlier backup has lost rows.")
    env.destroy(copy.service)
    env.destroy(subject.service)


def _folder_of(env, subject):
    return env.stack.home / "backups" / subject.folder.name


def unwritable(env, verifier):
    subject = env.create_service("Dev")

    @contextmanager
    def fault():
        _folder_of(env, subject).chmod(0o500)
        try:
            yield
        finally:
            _folder_of(env, subject).chmod(0o700)

    _scenario(env, verifier, subject, fault, "Permission denied")


@contextmanager
def _small_disk(folder):
    """Mounts a small tmpfs on the folder. Its contents are kept after unmounting."""
    saved = folder.parent.parent / "unmounted"
    with small_disks.mounted(folder, _DISK_MIB, mode="700"):
        yield
        subprocess.run(["cp", "-a", folder, saved], check=True)
    saved.replace(folder)


def full(env, verifier, tier="Dev", left_bytes=_LEFT_BYTES):
    subject = env.create_service(tier)
    folder = _folder_of(env, subject)

    @contextmanager
    def fault():
        with (folder / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(folder).free - left_bytes)
        yield
        (folder / "ballast").unlink()

    with _small_disk(folder):
        _scenario(env, verifier, subject, fault, "No space left on device")
