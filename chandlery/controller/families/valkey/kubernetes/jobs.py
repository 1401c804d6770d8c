"""Taking a snapshot, and loading one."""

from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.kubernetes import files, members
from chandlery.controller.families.valkey.shell import script
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.site import Site


def backup(site: Site, name: str) -> Json:
    assert site.store is not None
    variables = members.for_asking(site) | {
        "HOSTS": " ".join(files.direct_hosts(site)),
        "WORK": objects.WORK,
    }
    command = script("asking", "dump")
    dump = objects.container("dump", members.image(site), command, variables, {"tls": files.TLS})
    return objects.job(
        site,
        stateful.backup_job_name(site, name),
        [dump, objects.upload(site.store, site.store.backup_folder(name))],
        user=members.USER,
        volumes=[stateful.secret_volume("tls", site.tls_secret)],
        large_work_volume=True,
    )


def loading(site: Site) -> Json:
    """Fills the first member's volume. The others copy that member."""
    assert site.origin is not None
    kept = not site.is_drill
    variables = {
        "WORK": objects.WORK,
        "DATABASES": str(int(site.configuration.parameters["databases"])),
        "MAX_CLIENTS": str(config.SERVER_MAXCLIENTS),
        "MAXMEMORY": "" if site.engine.as_large_as_source else str(config.maxmemory(site.engine)),
        "TOO_SMALL": config.too_small(site.engine),
        "APPENDONLY": site.configuration.parameters["appendonly"],
    } | ({"DATA": files.DATA} if kept else {})
    load = objects.container(
        "load",
        members.image(site),
        script("load"),
        variables,
        {stateful.DATA: files.DATA} if kept else {},
        resources=site.resources,
    )
    return objects.job(
        site,
        stateful.loading_job_name(site),
        [objects.download(site.origin.store, site.origin.folder), load],
        user=members.USER,
        volumes=[stateful.first_volume(site)] if kept else [],
        large_work_volume=True,
    )
