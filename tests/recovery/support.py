"""Fills an installation, destroys it, and looks at the one that takes its place."""

import gzip
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

from chandlery.adapters.cgroups import Cgroups
from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.contract.kinds import ServiceBackup
from chandlery.stack.recovery import state_copies
from tests.chaos.environment import Environment
from tests.chaos.tiers import TIERS
from tests.chaos.waiting import InvariantError, require, wait_for
from tests.helpers import manifests
from tests.helpers.stack import Stack, temporary_folder
from tests.helpers.store_relay import keys_of, run_set_store
from tests.kubernetes.minio import running_minio

AUDIT = "SELECT id, action, actor FROM audit_event ORDER BY id"
PEOPLE = "SELECT email, password FROM accounts_user ORDER BY id"
_SEGMENT = re.compile(r"/[0-9A-F]{24}(\.\w+)?$")


def list_available(*tiers):
    return [tier for tier in tiers if not TIERS[tier].missing_programs]


def destroy(env):
    """Kills every process at once and deletes the home. Returns when that happened."""
    ended = time.monotonic()
    while processes := env.processes():
        with suppress(InvariantError):  # Those that were left have ended meanwhile.
            env.kill(*(process.pid for process in processes))
    env.stack.process.wait()
    env.close()
    Cgroups(Home(env.stack.home)).remove_all()
    shutil.rmtree(env.stack.home)
    return ended


class Successor(Environment):
    """The installation in a new home, under another path."""

    def launch(self, *arguments, **environment):
        stack = self.stack
        with (stack.folder / "up.log").open("w") as log:
            options = stack.popen | {"env": stack.popen["env"] | environment}
            command = [*stack.command, *arguments, "--port", str(stack.port)]
            stack.process = subprocess.Popen(command, stdout=log, stderr=log, **options)

    def await_output(self, *texts):
        def found():
            assert self.stack.process.poll() is None, self.stack.output
            return any(text in self.stack.output for text in texts)

        wait_for(texts[0], found)

    def await_report(self):
        self.await_output("The recovery is complete.", "The recovery has ended")
        self.sessions.add(int((self.stack.home / "supervisor/supervisord.pid").read_text()))
        self.admin = Cluster(self.stack.home / "admin.kubeconfig")
        self.tenant, self.provider = (
            Cluster(self.stack.accounts[who]["kubeconfig"]) for who in ("tenant", "provider")
        )
        return self.stack.output

    def report_for(self, service):
        start = f"acme-shop/{service['metadata']['name']}: "
        lines = self.stack.run("rebuild").stdout.splitlines()
        return next(line.removeprefix(start) for line in lines if line.startswith(start))


@contextmanager
def open_successor():
    with temporary_folder() as folder, Stack(folder, home=folder / "néw home") as stack:
        yield Successor(stack)


def connect_as_before(subject, login):
    """Returns a client that has only the old address, password and CA."""
    return type(subject.client)(lambda: login, subject.folder)


def read_rows(subject, login):
    return wait_for(f"{subject.name}'s rows", connect_as_before(subject, login).stored_rows)


def acknowledged(subject, before):
    return {row.number for row in list(subject.client.rows) if row.ended < before}


def require_rows(subject, login, before):
    """Requires every row that was acknowledged before a moment."""
    wanted = acknowledged(subject, before)
    require(wanted, f"Nothing had been written to {subject.name}.")
    lost = wanted - read_rows(subject, login)
    require(not lost, f"{subject.name} lost {len(lost)} of {len(wanted)} rows.")


def add_user(env, subject, username):
    """Returns the login of a new ServiceUser."""
    user = env.create(manifests.user(subject.service, username))
    return wait_for(f"{username}'s Secret", lambda: env.login(user))


@contextmanager
def open_store(env):
    """Runs MinIO, and makes it the installation's store. Yields that, and an empty bucket."""
    with temporary_folder() as folder, running_minio(folder, "backups", "spare") as (bucket, spare):
        result = run_set_store(env.stack, bucket)
        require(result.returncode == 0, result.stderr)
        key = RecoveryKey.parse(env.stack.run("backup-store", "key").stdout)
        yield EncryptedStore(bucket, key), spare


def list_stored(store):
    return {item.key: item.written_at for item in store.bucket.list_objects(store.prefix)}


def recover_arguments(store):
    return "recover", "--endpoint", store.bucket.endpoint, "--bucket", store.bucket.name


def recover_environment(store):
    return keys_of(store.bucket) | {"CHANDLERY_RECOVERY_KEY": store.key.text}


def await_stored(env, subject, name=None):
    """Waits until a backup of the service is in the store, and returns the record."""

    def find():
        backups = env.list_related(subject, ServiceBackup)
        return [
            backup
            for backup in backups
            if backup.get("status", {}).get("storeCopy", {}).get("phase") == "Stored"
            if name in (None, backup["metadata"]["name"])
        ]

    return wait_for(f"a backup of {subject.name} to be stored", find)[0]


def await_new_backup(env, subject):
    """Waits until the store has the backup that the recovered data's new archive needs."""
    data_id = env.status(subject.service)["effectiveConfiguration"]["dataID"]

    def is_stored():
        statuses = (each.get("status", {}) for each in env.list_related(subject, ServiceBackup))
        return any(
            status["recovery"]["source"]["dataID"] == data_id
            for status in statuses
            if status.get("storeCopy", {}).get("phase") == "Stored"
        )

    wait_for(f"a backup of the recovered {subject.name}", is_stored)


def await_all_stored(env, subject):
    for backup in env.list_related(subject, ServiceBackup):
        await_stored(env, subject, backup["metadata"]["name"])


def back_up(env, subject):
    """Takes a backup and waits until it is stored. Returns when it was asked for, and its name."""
    asked = time.monotonic()
    name = env.run(subject, "Backup")["result"]["backupName"]
    await_stored(env, subject, name)
    return asked, name


def await_wal(store, subject, after):
    """Waits until the store has got one of the service's WAL segments after a moment."""

    def has_arrived():
        items = store.list_objects(f"services/acme-shop.{subject.name}.{subject.uid}")
        return any(item.written_at > after and _SEGMENT.search(item.key) for item in items)

    wait_for(f"WAL of {subject.name} in the store", has_arrived)


def add_person(env, store, email):
    """Adds a person, and waits until the store's copy of the state has them."""
    result = env.stack.run("manage", "add_user", email, "--project", "acme/shop")
    require(result.returncode == 0, result.stderr)

    def is_copied():
        copies = state_copies.list_copies(store)
        content = copies and store.get_bytes(copies[0].object_name)
        return content and email.encode() in gzip.decompress(content)

    wait_for("a copy of the state", is_copied)


def measure_loss(subject, login, ended):
    """Returns how many seconds before the end the first row that is missing was acknowledged."""
    stored = read_rows(subject, login)
    lost = [row.ended for row in subject.client.rows if row.number not in stored]
    return max(ended - min(lost, default=ended), 0)
