"""Taking a snapshot, and loading one."""

from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.kubernetes import files, members
from chandlery.controller.families.valkey.shell import build_script_command
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec


def build_backup_job(site: InstanceSpec, name: str) -> Json:
    assert site.store is not None
    variables = members.client_environment(site) | {
        "HOSTS": " ".join(files.direct_hosts(site)),
        "WORK": objects.WORK_DIR,
    }
    command = build_script_command("client", "dump")
    dump = objects.build_container(
        "dump", members.image(site), command, variables, {"tls": files.TLS_DIR}
    )
    return objects.build_job(
        site,
        stateful.backup_job_name(site, name),
        [dump, objects.upload_container(site.store, site.store.backup_folder(name))],
        user=members.RUN_AS_USER,
        volumes=[stateful.secret_volume("tls", site.tls_secret)],
        large_work_volume=True,
    )


def build_restore_job(site: InstanceSpec) -> Json:
    """Fills the first member's volume. The others copy that member."""
    assert site.origin is not None
    kept = not site.is_drill
    variables = {
        "WORK": objects.WORK_DIR,
        "DATABASES": str(int(site.configuration.parameters["databases"])),
        "MAX_CLIENTS": str(config.SERVER_MAXCLIENTS),
        "MAXMEMORY": "" if site.engine.as_large_as_source else str(config.maxmemory(site.engine)),
        "TOO_SMALL": config.too_small_message(site.engine),
        "APPENDONLY": site.configuration.parameters["appendonly"],
    } | ({"DATA": files.DATA_DIR} if kept else {})
    load = objects.build_container(
        "load",
        members.image(site),
        build_script_command("load"),
        variables,
        {stateful.DATA_VOLUME: files.DATA_DIR} if kept else {},
        resources=site.resources,
    )
    return objects.build_job(
        site,
        stateful.restore_job_name(site),
        [objects.download_container(site.origin.store, site.origin.folder), load],
        user=members.RUN_AS_USER,
        volumes=[stateful.first_member_volume(site)] if kept else [],
        large_work_volume=True,
    )
