"""Fixtures for the stack that the whole run shares, and a kubectl for each demo user."""

import os
from pathlib import Path

import pytest

from tests.helpers import catalog, manifests
from tests.helpers.broker import BROKER_NETWORKS
from tests.helpers.kubectl import object_args
from tests.helpers.stack import CHECKOUT, Stack, temporary_folder
from tests.helpers.waiting import eventually


@pytest.fixture(scope="session")
def stack(pytestconfig):
    with temporary_folder() as folder, Stack(folder, settings=BROKER_NETWORKS) as running:
        pytestconfig.shared_stack = running
        yield running.start("--demo")


@pytest.fixture(scope="session")
def operator_crds():
    """The folder of the engine operators' CRDs."""
    crds = Path(os.environ.get("CHANDLERY_OPERATOR_CRDS") or CHECKOUT / ".cache/operator-crds")
    if not crds.is_dir():
        pytest.skip(f"{crds} does not exist. scripts/fetch-crds downloads the operators' CRDs.")
    return crds


@pytest.fixture
def folder():
    with temporary_folder() as path:
        yield path


def _person(who):
    return pytest.fixture(scope="session", name=who)(lambda stack: stack.kubectl(who))


_tenant, _viewer, _outsider, _provider, _provider2, _support, _admin = map(
    _person, ("tenant", "viewer", "outsider", "provider", "provider2", "support", "admin")
)


@pytest.fixture(scope="session")
def ledger(tenant):
    """A running Production service. Tests may request operations, but leave it as it is."""
    service = tenant.create(manifests.service("ledger", "postgresql-production"))
    tenant.create(manifests.binding(service, name="ledger-owner"))
    ready = tenant.until_phase(service, "Ready")
    tenant.secret("ledger-owner")
    return ready


@pytest.fixture
def create_service(tenant, admin):
    """Creates services as the tenant, and destroys them afterwards."""
    services = []

    def create(name=None, by=tenant, **spec):
        services.append(by.create(manifests.service(name or manifests.unique("db"), **spec)))
        return services[-1]

    yield create
    for service in services:
        admin.destroy(service)


@pytest.fixture
def waiting(tenant, ledger):
    """Makes Scale requests that wait for approval. If approved, they wait for a distant window."""
    operations = []

    def request(by=tenant, annotations=None, window="NextPlanWindow"):
        manifest = manifests.scale(ledger, 4, annotations, execution={"window": window})
        operations.append(by.create(manifest))
        return by.until_phase(manifest, "AwaitingApproval")

    def is_being_cancelled(operation):
        requested = manifests.CANCEL in operation["metadata"].get("annotations", {})
        return requested and operation.get("status", {}).get("phase") in (
            "AwaitingApproval",
            "Pending",
        )

    # The requests that an earlier test withdrew must not stand in the queue.
    eventually(lambda: not any(map(is_being_cancelled, tenant.items("serviceoperations"))))
    tenant.patch(ledger, {"spec": {"maintenance": {"window": manifests.distant_window()}}})
    yield request
    for operation in operations:
        stored = tenant.find(operation)
        if stored and manifests.REJECTED not in stored["metadata"].get("annotations", {}):
            tenant.annotate(operation, {manifests.CANCEL: "true"})


@pytest.fixture
def project(admin):
    """Creates a project namespace for one test, which may change or delete it."""
    name = manifests.unique("initech")
    labels = {"chandlery.internal/project": "true", "chandlery.internal/organization": name}
    admin.create(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
    )
    yield name
    admin("delete", "namespace", name, "--ignore-not-found", "--wait=false")


@pytest.fixture
def project_plan(admin, project):
    """A plan's manifest, named after `project`, for the test to change and create."""
    yield (plan := catalog.plan_manifest("postgresql-development", project))
    eventually(
        lambda: admin.attempt("delete", *object_args(plan), "--ignore-not-found").returncode == 0
    )
