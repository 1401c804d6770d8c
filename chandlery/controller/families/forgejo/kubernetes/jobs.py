"""Taking a dump, and loading one."""

from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.kubernetes import files, server
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

# Forgejo's image has no SQLite shell.
_PYTHON_IMAGE = "python:3.13-alpine"
_SNAPSHOT_SCRIPT = read_script(__package__, "scripts/snapshot.py")
_VERIFY_DIR = "/trial"


def build_backup_job(site: InstanceSpec, name: str) -> Json:
    assert site.store is not None
    command = ["python3", "-c", _SNAPSHOT_SCRIPT, files.DATABASE_FILE, objects.WORK_DIR]
    snapshot = objects.build_container(
        "snapshot", _PYTHON_IMAGE, command, {}, {stateful.DATA_VOLUME: files.DATA_DIR}
    )
    variables = {"WORK": objects.WORK_DIR, "TRIAL": _VERIFY_DIR}
    dump = server.build_container(
        site, "dump", ["unpack", "dump"], variables, {"trial": _VERIFY_DIR}
    )
    # Only one node can mount the volume, and SQLite's locks hold only there.
    affinity = objects.same_node_affinity(site.selector)
    return objects.build_job(
        site,
        stateful.backup_job_name(site, name),
        [snapshot, dump, objects.upload_container(site.store, site.store.backup_folder(name))],
        user=server.RUN_AS_USER,
        volumes=[
            stateful.first_member_volume(site),
            server.config_volume(site),
            objects.ephemeral_volume(site, "trial"),
        ],
        large_work_volume=True,
        **({} if server.should_stop(site) else {"affinity": affinity}),
    )


def build_restore_job(site: InstanceSpec) -> Json:
    assert site.origin is not None
    load = server.build_container(site, "load", ["unpack", "load"], {"WORK": objects.WORK_DIR}, {})
    data = (
        objects.ephemeral_volume(site, stateful.DATA_VOLUME)
        if site.is_drill
        else stateful.first_member_volume(site)
    )
    return objects.build_job(
        site,
        stateful.restore_job_name(site),
        [objects.download_container(site.origin.store, site.origin.folder), load],
        user=server.RUN_AS_USER,
        volumes=[data, server.config_volume(site)],
        large_work_volume=True,
    )
