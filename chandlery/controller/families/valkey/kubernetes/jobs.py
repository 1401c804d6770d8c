"""The Jobs that take an RDB snapshot and restore one."""

from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.kubernetes import files, members
from chandlery.controller.families.valkey.shell import build_script_command
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec


def build_backup_job(instance: InstanceSpec, name: str) -> Json:
    assert instance.store is not None
    variables = members.client_environment(instance) | {
        "HOSTS": " ".join(files.direct_hosts(instance)),
        "WORK": objects.WORK_DIR,
    }
    command = build_script_command("client", "dump")
    dump = objects.build_container(
        "dump", members.image(instance), command, variables, {"tls": files.TLS_DIR}
    )
    return objects.build_job(
        instance,
        stateful.backup_job_name(instance, name),
        [dump, objects.upload_container(instance.store, instance.store.backup_folder(name))],
        user=members.RUN_AS_USER,
        volumes=[stateful.secret_volume("tls", instance.tls_secret)],
        large_work_volume=True,
    )


def build_restore_job(instance: InstanceSpec) -> Json:
    """Fills the first member's volume. The others copy that member."""
    assert instance.origin is not None
    engine, persistent = instance.engine, not instance.is_drill
    variables = {
        "WORK": objects.WORK_DIR,
        "DATABASES": str(int(instance.configuration.parameters["databases"])),
        "MAX_CLIENTS": str(config.SERVER_MAXCLIENTS),
        "MAXMEMORY": "" if engine.has_source_memory else str(config.maxmemory(engine)),
        "TOO_SMALL": config.too_small_message(engine),
        "APPENDONLY": instance.configuration.parameters["appendonly"],
    } | ({"DATA": files.DATA_DIR} if persistent else {})
    load = objects.build_container(
        "load",
        members.image(instance),
        build_script_command("load"),
        variables,
        {stateful.DATA_VOLUME: files.DATA_DIR} if persistent else {},
        resources=instance.resources,
    )
    return objects.build_job(
        instance,
        stateful.restore_job_name(instance),
        [objects.download_container(instance.origin.store, instance.origin.folder), load],
        user=members.RUN_AS_USER,
        volumes=[stateful.first_member_volume(instance)] if persistent else [],
        large_work_volume=True,
    )
