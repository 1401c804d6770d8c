from types import SimpleNamespace

import pytest

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.quantities import GIB
from chandlery.core.accounts.models import Project
from services.forms.restore import RestoreForm
from tests.helpers import catalog, fleet


@pytest.fixture
def source(pages):
    """A service with two backups, which was resized and tuned between them."""
    service = fleet.service(compute={"memory": "2Gi"}, parameters={"database": "shop"})
    configuration = service.status.effective_configuration
    configuration.settings = {"work_mem": "8MB"}
    backups = [fleet.backup(service, 30, name="older")]
    configuration.memory, configuration.settings = (
        "8Gi",
        {"work_mem": "64MB", "timezone": "Asia/Tokyo"},
    )
    backups.insert(0, fleet.backup(service, 6, name="newer"))
    backups[0]["status"]["recovery"]["storageBytes"] = 3 * GIB
    pages.put(*backups)
    return SimpleNamespace(service=service, uid=service.uid, backups=backups)


def form_of(source, data=None):
    project_catalog = ProjectCatalog.for_project(Project.objects.get(namespace="acme-shop"))
    return RestoreForm(
        project_catalog, [ServiceBackup.parse(backup) for backup in source.backups], data
    )


def form_data(source, **edits):
    initial = {field.name: field.value() for field in form_of(source)}
    return {name: "" if value is None else str(value) for name, value in initial.items()} | edits


def target_of(source, **edits):
    form = form_of(source, form_data(source, **edits))
    assert form.is_valid(), form.errors
    return form.build_request().restore.target


def test_the_defaults_are_the_sources_size_and_settings(source):
    target = target_of(source)
    assert (target.compute.memory, target.deletion_policy) == ("8Gi", "SnapshotAndDelete")
    assert target.parameters["database"] == "shop"
    assert target.parameters["postgresql"] == {
        "parameters": {"work_mem": "64MB", "timezone": "Asia/Tokyo"}
    }


def test_what_was_left_alone_follows_the_backup_and_the_plan(source):
    target = target_of(source, backup="older", plan="postgresql-development", cpu="1.5")
    assert (target.compute.memory, target.compute.cpu) == ("2Gi", "1500m")
    assert target.topology.instances == 1
    assert target.parameters["postgresql"] == {"parameters": {"work_mem": "8MB"}}


def test_a_setting_can_be_changed_added_and_cleared(source):
    prefix = "param_postgresql.parameters."
    edits = {"work_mem": "", "timezone": "UTC", "max_connections": "77"}
    target = target_of(source, **{prefix + key: value for key, value in edits.items()})
    assert target.parameters["postgresql"] == {
        "parameters": {"timezone": "UTC", "max_connections": "77"}
    }


@pytest.mark.parametrize(
    ("edits", "field", "message"),
    [
        ({"plan": "postgresql-development"}, "memory", "The source had 8 GiB"),
        ({"storage": "2"}, "storage", "Choose at least 3072 MiB"),
        ({"memory": "lots"}, "memory", "Enter a number"),
    ],
)
def test_a_size_that_cannot_work_is_refused_on_its_field(pages, source, edits, field, message):
    client, url = pages.client("tenant"), f"/p/acme-shop/restore/{source.uid}/"
    data = form_data(source, reason="A copy", **edits)
    assert message in client.post(url, data, headers={"HX-Request": "true"}).text
    refused = client.post(url, data)
    assert refused.status_code == 422
    assert message in refused.context["form"].errors[field][0]


def test_a_deleted_service_is_offered_its_own_name(pages, source):
    assert form_of(source)["name"].value() == "orders"
    assert form_of(source).blocking_messages == []
    pages.put(catalog.to_manifest(source.service))
    assert form_of(source)["name"].value() == "orders-copy-1"
    taken = form_of(source, form_data(source, name="orders"))
    assert "already has a service named orders" in taken.blocking_messages[0]
