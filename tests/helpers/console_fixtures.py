"""Fixtures for the in-process console on a test database, with or without the stack's cluster."""

import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client

from chandlery.core.accounts.models import Membership, Organization, Project, User
from chandlery.core.mirror import store, sync
from chandlery.core.mirror.connection import get_cluster
from chandlery.core.mirror.models import MODELS_BY_KIND
from chandlery.core.rest import throttling
from console.settings.postgresql import database_settings
from tests.helpers import catalog
from tests.helpers.people import Tenancy
from tests.helpers.postgresql_server import PostgresqlServer
from tests.helpers.receiver import ONLY_LOOPBACK, run_receiver
from tests.helpers.stack import temporary_folder

_PEOPLE = {
    "tenant": ("acme-shop", "admin"),
    "developer": ("acme-shop", "developer"),
    "viewer": ("acme-shop", "user"),
    "manager": ("acme-shop", "project-manager"),
    "outsider": ("globex-web", "admin"),
    "provider": (None, "provider"),
    "provider2": (None, "provider"),
    "support": (None, "support"),
}


class Console:
    def __init__(self, identities):
        for namespace in ("acme-shop", "globex-web"):
            slug, name = namespace.split("-")
            organization = Organization.objects.create(slug=slug, name=slug.title())
            Project.objects.create(
                organization=organization, namespace=namespace, name=name.title()
            )
        self.users = {}
        for who, (namespace, role) in _PEOPLE.items():
            email = f"{who}@demo.example"
            user = self.users[who] = User.objects.create(
                email=email,
                name=f"Demo {who}",
                identity=identities.get(email, who),
                staff_role="" if namespace else role,
            )
            if namespace:
                Membership.objects.create(
                    user=user, project=Project.objects.get(namespace=namespace), role=role
                )
            if role == "admin":
                Project.objects.get(namespace=namespace).organization.admins.add(user)

    def client(self, who):
        client = Client()
        client.force_login(self.users[who])
        return client

    def put(self, *manifests):
        for manifest in manifests:
            store.upsert(MODELS_BY_KIND[manifest["kind"]], [manifest])

    def catch_up(self):
        sync.refresh()


def pytest_collection_modifyitems(config, items):
    """Deselects tests that use no database on PostgreSQL, since the SQLite run covers them."""
    if connection.vendor == "postgresql":
        config.hook.pytest_deselected(items=[item for item in items if not _uses_database(item)])
        items[:] = filter(_uses_database, items)


def _uses_database(item):
    return "django_db_setup" in item.fixturenames or item.get_closest_marker("django_db")


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    if connection.vendor == "sqlite":
        yield
        return
    with temporary_folder() as folder, PostgresqlServer(folder) as server:
        connection.settings_dict.update(database_settings(server.url))
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Drops the audit table's delete trigger, since Django empties its tables between tests."""
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        table = "" if connection.vendor == "sqlite" else "ON audit_event"
        cursor.execute(f"DROP TRIGGER audit_event_no_delete {table}")


@pytest.fixture(autouse=True)
def _empty_caches(request):
    """Forgets counted requests and sign-ins, since every test's accounts have the same IDs."""
    throttling.request_counts.clear()
    if {"transactional_db", "live_server"} & {*request.fixturenames}:
        request.getfixturevalue("transactional_db")
        # The cache's table is no model's, so Django does not empty it.
        request.addfinalizer(cache.clear)  # noqa: PT021


@pytest.fixture
def pages(db):
    """A console without a cluster. Pages read only the mirror, which the test fills."""
    console = Console({})
    for kind in (
        "ManagedServiceClass",
        "ManagedServicePlan",
        "ConnectivityClass",
        "ServiceDataPlane",
    ):
        console.put(*catalog.shipped_manifests(kind))
    for table in MODELS_BY_KIND.values():
        sync.TableSink(table).mark_synced()
    return console


@pytest.fixture
def console(stack, transactional_db, settings):
    """A console whose demo users write to the stack's real API server."""
    settings.KUBECONFIG = stack.home / "console.kubeconfig"
    get_cluster.cache_clear()
    console = Console(dict(stack.query("SELECT email, identity FROM accounts_user")))
    console.catch_up()
    yield console
    get_cluster.cache_clear()


@pytest.fixture
def tenancy(console, admin, tmp_path):
    tenancy = Tenancy(tmp_path)
    yield tenancy
    admin(
        "delete", "namespace", f"-l=chandlery.internal/organization={tenancy.slug}", "--wait=false"
    )


@pytest.fixture
def receiver(settings):
    """A webhook receiver on loopback, which is added to the allowed networks."""
    settings.ALLOWED_NETWORKS = ONLY_LOOPBACK
    with run_receiver() as server:
        yield server
