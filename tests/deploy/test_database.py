"""What the console counts on in its database. `CHANDLERY_TEST_DATABASE` chooses which."""

from io import StringIO

import pytest
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.urls import reverse

from chandlery.contract.names import Annotation
from chandlery.core.accounts.models import Organization, User
from chandlery.core.accounts.sign_in.oidc import OidcAdapter
from chandlery.core.audit.committed import get_last_committed_id
from chandlery.core.audit.models import AuditEvent
from chandlery.core.db.locks import locked_transaction, named_lock
from chandlery.core.mirror.models import Service
from console.settings.postgresql import database_settings
from tests.helpers import catalog
from tests.helpers.concurrency import run_concurrently

postgresql_only = pytest.mark.skipif(connection.vendor != "postgresql", reason="Needs PostgreSQL.")


def query(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


@pytest.mark.parametrize("lock", [locked_transaction, named_lock])
def test_a_lock_prevents_lost_updates(transactional_db, lock):
    def add():
        for _ in range(10):
            with lock("limit"):
                limit = Organization.objects.get().service_limit
                Organization.objects.update(service_limit=limit + 1)

    Organization.objects.create(slug="acme", name="Acme")
    run_concurrently(add, add, add)
    assert Organization.objects.get().service_limit == 30


def test_following_the_audit_log_by_id_misses_no_row(transactional_db):
    ids, finished = [], []

    def write():
        try:
            for _ in range(40):
                with transaction.atomic():
                    AuditEvent.objects.create(action="in a transaction")
                    AuditEvent.objects.count()
                AuditEvent.objects.create(action="alone")
        finally:
            finished.append(True)

    def follow():
        over = False
        while not over:
            over = len(finished) == 2
            newer = AuditEvent.objects.filter(
                id__gt=max(ids, default=0), id__lte=get_last_committed_id() or 0
            )
            ids.extend(newer.values_list("id", flat=True))

    run_concurrently(write, write, follow)
    assert len(ids) == 160


def test_any_text_is_stored_and_can_be_searched_for(db):
    detail = {"note": "a\0b", "written out": "\\u0000"}
    AuditEvent.objects.create(name="a\0b", action="x" * 500, detail=detail)
    stored = AuditEvent.objects.get(name="a\0b")
    assert stored.detail["note"] in ("a\0b", "a\N{REPLACEMENT CHARACTER}b")
    assert (stored.detail["written out"], stored.action) == ("\\u0000", "x" * 500)


def test_keys_stay_in_the_order_of_the_api_server(db):
    AuditEvent.objects.create(detail={"apiVersion": 1, "kind": 2, "metadata": 3})
    assert list(AuditEvent.objects.get().detail) == ["apiVersion", "kind", "metadata"]


def test_the_mirror_stores_a_nul_and_text_of_any_length(pages):
    manifest = catalog.to_manifest(catalog.running_service("orders"))
    manifest["metadata"]["uid"] = "u" * 100
    manifest["metadata"]["annotations"] = {Annotation.DISPLAY_NAME: "a\0b"}
    pages.put(manifest)
    row = Service.objects.get()
    assert row.uid == "u" * 100
    assert row.display_name == row.resource.display_name
    assert row.display_name in ("a\0b", "a\N{REPLACEMENT CHARACTER}b")


def test_a_nul_in_a_url_gives_no_error_page(pages):
    client = pages.client("provider")
    for name, arguments in {
        "services:list": ["acme\0"],
        "services:detail": ["acme-shop", "orders\0"],
        "services:operation": ["acme-shop", "grow\0"],
        "people:organization": ["acme\0"],
    }.items():
        path = reverse(name, args=[text.replace("\0", "NUL") for text in arguments])
        assert client.get(path.replace("NUL", "%00")).status_code == 404
    for name in ("notifications:mail", "people:staff", "people:organizations"):
        assert client.get(reverse(name), {"q": "a\0b"}).status_code == 200


@pytest.mark.parametrize("subject", ["s" * 191, "a\0b"], ids=["longest", "nul"])
def test_any_oidc_subject_that_allauth_accepts_is_stored(db, rf, subject):
    user = User.objects.create(email="federated@demo.example")
    login = SocialLogin(user=User(), account=SocialAccount(user=user, provider="sso", uid=subject))
    OidcAdapter().populate_user(rf.get("/"), login, {})
    login.account.save()
    assert SocialAccount.objects.get(uid=login.account.uid).user == user


def test_the_renaming_migrations_run_no_sql(transactional_db):
    renames = [key for key in MigrationLoader(None).graph.nodes if "rename_models" in key[1]]
    assert len(renames) == 7
    for key in renames:
        sql = call_command("sqlmigrate", *key, stdout=StringIO())
        assert {line for line in sql.splitlines() if line[:2] != "--"} <= {"BEGIN;", "COMMIT;"}


def test_every_model_finds_its_columns_indexes_and_constraints(db):
    with connection.cursor() as cursor:
        for model in apps.get_models():
            list(model._default_manager.all()[:1])
            constraints = connection.introspection.get_constraints(cursor, model._meta.db_table)
            declared = (*model._meta.indexes, *model._meta.constraints)
            assert {item.name for item in declared} <= constraints.keys()


@postgresql_only
def test_an_upgrade_drops_the_lock_on_audit_inserts(transactional_db):
    call_command("migrate", "audit", "0004", verbosity=0)
    query(
        "CREATE FUNCTION audit_take_turns() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;"
        "CREATE TRIGGER audit_event_in_order BEFORE INSERT ON audit_event"
        " EXECUTE FUNCTION audit_take_turns()"
    )
    call_command("migrate", "audit", verbosity=0)
    assert query("SELECT 1 FROM pg_trigger WHERE tgname = 'audit_event_in_order'") == []


@postgresql_only
def test_the_server_gives_up_on_locks_and_on_dead_clients(db):
    assert query("SHOW lock_timeout") == [("20s",)]
    assert query("SHOW tcp_keepalives_idle") == [("10",)]
    assert query("SHOW tcp_user_timeout") == [("20000",)]


def test_options_in_the_url_win_and_we_add_no_startup_option_that_pgbouncer_refuses():
    url = "postgresql://db/console?connect_timeout=9&options=-c%20work_mem%3D8MB"
    options = database_settings(url)["OPTIONS"]
    assert (options["connect_timeout"], options["keepalives_idle"]) == (9, 10)
    assert options["options"] == "-c work_mem=8MB"
    assert "options" not in database_settings("postgresql://db/console")["OPTIONS"]
