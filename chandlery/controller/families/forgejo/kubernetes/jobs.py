"""The Jobs that take a Forgejo dump and restore one."""

from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.kubernetes import files, server
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

# Forgejo's image has no SQLite shell.
_PYTHON_IMAGE = "python:3.13-alpine"
_SNAPSHOT_SCRIPT = read_script(__package__, "scripts/snapshot.py")
_VERIFY_DIR = "/trial"


def build_backup_job(instance: InstanceSpec, name: str) -> Json:
    assert instance.store is not None
    command = ["python3", "-c", _SNAPSHOT_SCRIPT, files.DATABASE_FILE, objects.WORK_DIR]
    snapshot = objects.build_container(
        "snapshot", _PYTHON_IMAGE, command, {}, {stateful.DATA_VOLUME: files.DATA_DIR}
    )
    variables = {"WORK": objects.WORK_DIR, "TRIAL": _VERIFY_DIR}
    dump = server.build_container(
        instance, "dump", ["unpack", "dump"], variables, {"trial": _VERIFY_DIR}
    )
    upload = objects.upload_container(instance.store, instance.store.backup_folder(name))
    # Only one node can mount the volume, and SQLite's locks hold only there.
    affinity = objects.same_node_affinity(instance.selector)
    return objects.build_job(
        instance,
        stateful.backup_job_name(instance, name),
        [snapshot, dump, upload],
        user=server.RUN_AS_USER,
        volumes=[
            stateful.first_member_volume(instance),
            server.config_volume(instance),
            objects.ephemeral_volume(instance, "trial"),
        ],
        large_work_volume=True,
        **({} if server.should_stop(instance) else {"affinity": affinity}),
    )


def build_restore_job(instance: InstanceSpec) -> Json:
    assert instance.origin is not None
    load = server.build_container(
        instance, "load", ["unpack", "load"], {"WORK": objects.WORK_DIR}, {}
    )
    data = (
        objects.ephemeral_volume(instance, stateful.DATA_VOLUME)
        if instance.is_drill
        else stateful.first_member_volume(instance)
    )
    return objects.build_job(
        instance,
        stateful.restore_job_name(instance),
        [objects.download_container(instance.origin.store, instance.origin.folder), load],
        user=server.RUN_AS_USER,
        volumes=[data, server.config_volume(instance)],
        large_work_volume=True,
    )
