"""Taking a dump, and loading one."""

from importlib.resources import files as resources

from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.kubernetes import files, server
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.site import Site

# Forgejo's image has no SQLite shell.
_PYTHON = "python:3.13-alpine"
_SNAPSHOT = resources(__package__).joinpath("scripts", "snapshot.py").read_text("utf-8")
_TRIAL = "/trial"


def backup(site: Site, name: str) -> Json:
    assert site.store is not None
    command = ["python3", "-c", _SNAPSHOT, files.DATABASE, objects.WORK]
    snapshot = objects.container("snapshot", _PYTHON, command, {}, {stateful.DATA: files.DATA})
    variables = {"WORK": objects.WORK, "TRIAL": _TRIAL}
    dump = server.container(site, "dump", ["unpacking", "dump"], variables, {"trial": _TRIAL})
    return objects.job(
        site,
        stateful.backup_job_name(site, name),
        [snapshot, dump, objects.upload(site.store, site.store.backup_folder(name))],
        user=server.USER,
        volumes=[stateful.first_volume(site), server.config_volume(site), _passing(site, "trial")],
        large_work_volume=True,
        **({} if server.stopped(site) else {"affinity": _beside_the_server(site)}),
    )


def loading(site: Site) -> Json:
    assert site.origin is not None
    load = server.container(site, "load", ["unpacking", "load"], {"WORK": objects.WORK}, {})
    data = _passing(site, stateful.DATA) if site.is_drill else stateful.first_volume(site)
    return objects.job(
        site,
        stateful.loading_job_name(site),
        [objects.download(site.origin.store, site.origin.folder), load],
        user=server.USER,
        volumes=[data, server.config_volume(site)],
        large_work_volume=True,
    )


def _passing(site: Site, name: str) -> Json:
    """A volume as large as the server's, which goes with the pod."""
    return {"name": name, "ephemeral": {"volumeClaimTemplate": {"spec": objects.claim(site)}}}


def _beside_the_server(site: Site) -> Json:
    """Only one node can mount the volume, and SQLite's locks hold only there."""
    term = {
        "labelSelector": {"matchLabels": site.selector},
        "topologyKey": "kubernetes.io/hostname",
    }
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
