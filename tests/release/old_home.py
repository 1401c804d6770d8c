"""Fills a home through the release's own commands, pages and API, and remembers what it stored."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import urllib3

from chandlery.adapters.tools import find_system_program
from tests.brokers.registration import RegisteredBroker, create_binding
from tests.conformance.clients import CLASSES
from tests.conformance.conftest import ServiceUnderTest
from tests.helpers import manifests
from tests.helpers.authentication import set_up_second_factor
from tests.helpers.broker import Broker, manifests_of
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.mysql_server import MysqlServer
from tests.helpers.receiver import run_receiver
from tests.helpers.tokens import demo_token
from tests.helpers.waiting import eventually
from tests.operations.test_restoring import time_between_commits
from tests.registry.customers import Customers, entry

AUDIT = "SELECT id, action, actor, name FROM audit_event ORDER BY id"
# Besides PostgreSQL: these two are reached at other ports than the release used.
RETAINED_CLASSES = ("valkey", "mysql")
WEBHOOKS = "/p/acme-shop/webhooks/"
_MYSQL_SCHEMA = (
    "CREATE TABLE prices (id int AUTO_INCREMENT PRIMARY KEY, f float, bytes blob, note text)",
    "INSERT INTO prices (f, bytes, note) VALUES (52.520008, x'00ff27', 'größe 🙂')",
    "CREATE FUNCTION doubled(n int) RETURNS int RETURN 2 * n",
    "CREATE VIEW seen AS SELECT doubled(id) AS n, f + 0e0 AS f, bytes, note FROM prices",
)
# By family: statements that store more than plain rows, and a query that reads it.
SCHEMAS = {
    "mysql": (_MYSQL_SCHEMA, "SELECT * FROM seen"),
    "mariadb": (_MYSQL_SCHEMA, "SELECT * FROM seen"),
    "postgresql": (
        (
            "CREATE EXTENSION citext",
            "CREATE TABLE prices (id serial, f real, note citext)",
            "INSERT INTO prices (f, note) VALUES (52.520008, 'Größe 🙂')",
        ),
        "SELECT * FROM prices WHERE note = 'größe 🙂'",
    ),
    "clickhouse": (
        (
            "CREATE TABLE prices (id UInt8, note String) ENGINE = Log",
            "CREATE MATERIALIZED VIEW seen ENGINE = Log AS SELECT id, note FROM app.prices",
            "INSERT INTO prices SELECT 1, 'größe 🙂'",
        ),
        "SELECT * FROM seen",
    ),
    "valkey": (("HSET cart größe 🙂", "EXPIRE cart 90000"), "HGETALL cart"),
}
_LIST_OPTIONS = """
import json, typer
from importlib.metadata import entry_points

def options(command, path):
    yield path
    for param in command.params:
        yield from (f"{path} {name}" for name in param.opts if name.startswith("-"))
    for name, child in getattr(command, "commands", {}).items():
        yield from options(child, f"{path} {name}")

[script] = entry_points(group="console_scripts", name="chandlery")
print(json.dumps(list(options(typer.main.get_command(script.load()), "chandlery"))))
"""


def commands_and_options(python):
    return set(json.loads(subprocess.check_output([python, "-c", _LIST_OPTIONS], cwd="/")))


def openapi_of(stack):
    return urllib3.request("GET", f"{stack.url}/api/v1/openapi.json").json()


def backup_of(database):
    return database.tenant.named("servicebackup", database.run("Backup")["result"]["backupName"])


class OldHome(ExitStack):
    """What the release stored. The broker, table and webhook receiver outlive the release."""

    def fill(self, stack, browser):
        self.tenant, self.provider = stack.kubectl("tenant"), stack.kubectl("provider")
        self.admin = stack.kubectl("admin")
        self.accounts, self.openapi = stack.accounts, openapi_of(stack)
        self.subjects, self.backups, self.query_results, self.users = {}, {}, {}, {}
        self.retained_by_class = {}
        classes = [
            name
            for name, (_, client) in CLASSES.items()
            if all(map(find_system_program, client.needs))
        ]
        with ThreadPoolExecutor(3) as pool:
            steps = [pool.submit(self._store_service, stack, name) for name in classes]
            steps.append(pool.submit(self._store_replicated_postgresql))
            steps.append(pool.submit(self._store_stopped_services, stack))
            steps += [
                pool.submit(self._store_retained_engine, stack, name) for name in RETAINED_CLASSES
            ]
            self._store_people(stack, browser)
            self._store_broker()
            self._store_registry(stack)
            for step in steps:
                step.result()

    def ready(self, class_name):
        """Returns that class's service once it is ready."""
        if class_name not in self.subjects:
            pytest.skip(f"This system has no {class_name}. scripts/test installs it on Debian.")
        subject = self.subjects[class_name]
        self.tenant.until_phase(subject.service, "Ready")
        return subject

    def _store_service(self, stack, class_name):
        subject = self.subjects[class_name] = ServiceUnderTest(stack, class_name)
        client, (statements, query) = subject.client, SCHEMAS[subject.family]
        self.query_results[class_name] = client.execute(subject.login, *statements, query)
        subject.run("UpdateParameters", parameters=client.setting[0])
        if subject.family != "clickhouse":
            user = self.tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
            self.users[class_name] = user, self.tenant.secret(user["metadata"]["name"])
        self.backups[class_name] = backup_of(subject)
        subject.write("later")

    def _store_replicated_postgresql(self):
        pooler = {"pooler": {"enabled": bool(find_system_program("pgbouncer"))}}
        self.ledger = Database(
            self.tenant, self.provider, plan="postgresql-platform-ha", parameters=pooler
        )
        self.ledger_backup = backup_of(self.ledger)
        self.target_time = time_between_commits(self.ledger, "earlier", "later")
        self.ledger.sql("CREATE UNLOGGED TABLE cache AS SELECT generate_series(1, 1000)")
        request = self.tenant.create(manifests.scale(self.ledger.service, 4))
        self.waiting = self.tenant.until_phase(request, "AwaitingApproval")

    def _store_stopped_services(self, stack):
        self.hibernated, self.deleted = (
            ServiceUnderTest(stack, "valkey"),
            ServiceUnderTest(stack, "valkey"),
        )
        self.hibernated.run("Hibernate")
        self.tenant.patch(self.deleted.service, {"spec": {"deletionPolicy": "SnapshotAndDelete"}})
        self.tenant("delete", *object_args(self.deleted.service), "--timeout=180s")
        self.retained, self.retained_users = ServiceUnderTest(stack, "postgresql"), {}
        for name in ("stays", "goes", "went"):
            user = self.tenant.create(manifests.user(self.retained.service, name))
            self.retained_users[name] = user, self.tenant.secret(user["metadata"]["name"])
        self.tenant("delete", *object_args(self.retained.service), "--timeout=180s")
        user, login = self.retained_users["went"]
        self.tenant("delete", *object_args(user), "--timeout=90s")
        assert self.retained.client.read(login) == ["first"], (
            "The release left such a login working."
        )

    def _store_retained_engine(self, stack, class_name):
        """Retains an engine with two users. One is deleted, but the release kept its login."""
        subject = ServiceUnderTest(stack, class_name)
        users = [self.tenant.create(manifests.user(subject.service, n)) for n in ("etl", "former")]
        login, former = (self.tenant.secret(user["metadata"]["name"]) for user in users)
        for deleted in (subject.service, users[1]):
            self.tenant("delete", *object_args(deleted), "--timeout=180s")
        assert subject.client.read(former) == ["first"]
        self.retained_by_class[class_name] = SimpleNamespace(
            subject=subject, user=users[0], login=login, former_login=former
        )

    def _store_people(self, stack, browser):
        email, place = "developer@example.com", ("--project=acme/shop", "--role=developer")
        added = stack.run("manage", "add_user", email, *place).stdout
        self.developer = {"email": email, "password": re.search(r"password (\S+)", added)[1]}
        self.kubeconfig = stack.folder / "developer.kubeconfig"
        self.kubeconfig.write_text(stack.run("manage", "kubeconfig", email).stdout)
        self.tokens = {who: demo_token(stack, who) for who in ("tenant", "provider")}
        issued = stack.run("manage", "issue_token", *place, "--name=CI", "--scope=write")
        self.tokens["project"] = issued.stdout.strip()

        page = browser.sign_in(stack, "viewer")
        page.goto("/accounts/2fa/add/")
        self.totp_key = page.locator("#totp-key").inner_text()
        set_up_second_factor(page)
        self.recovery_code = page.locator(".recovery-codes li").first.inner_text()

        self.receiver = self.enter_context(run_receiver())
        page = browser.sign_in(stack, "tenant")
        page.goto(f"{WEBHOOKS}new/")
        page.get_by_label("Name", exact=True).fill("Team channel")
        page.get_by_label("URL", exact=True).fill(f"{self.receiver.url}/hook")
        page.keyboard.press("Enter")
        self.webhook_secret = page.locator("#secret").inner_text()
        browser.close_pages()

    def _store_broker(self):
        broker = self.enter_context(Broker())
        secret, manifest = manifests_of(broker, "relay", None)
        self.provider.create(secret)
        self.provider.until_reason(self.provider.create(manifest), "Ready", "Listed")
        self.registration = RegisteredBroker(broker, manifest, self.provider)
        self.queue = self.tenant.until_phase(
            self.tenant.create(self.registration.service()), "Ready"
        )
        self.queue_binding, self.queue_secret = create_binding(self.tenant, self.queue)

    def _store_registry(self, stack):
        (folder := stack.folder / "customers").mkdir()
        self.customers = Customers(self.enter_context(MysqlServer(folder)), self.tenant)
        self.customers.template(configMaps=[entry("settings")])
        self.customers.add("oak")
        self.settings = eventually(lambda: self.admin.named("configmap", "oak-settings"))
