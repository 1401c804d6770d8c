"""The backup store of a running installation, with real engines."""

import io
import os
import re
import shutil
import tarfile
from urllib.request import urlopen

import pyrage
import pytest
from django.urls import reverse

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.kube.builtin import CONFIG_MAP, make_manifest, opaque_secret, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.recovery_key import RecoveryKey
from tests.helpers import catalog, manifests, postgres
from tests.helpers.kubectl import object_args
from tests.helpers.store_relay import keys_of, run_set_store, until_stored
from tests.helpers.waiting import eventually
from tests.kubernetes.minio import running_minio


@pytest.fixture
def set_store(stack):
    yield lambda bucket, *options: run_set_store(stack, bucket, *options)
    assert stack.run("backup-store", "unset").returncode == 0
    eventually(lambda: "on this machine only" in stack.run("backup-store", "status").stdout)


@pytest.fixture
def create_plan(admin):
    plans = []

    def create(**backup):
        name = manifests.unique("own-store")
        plan = catalog.plan_manifest("postgresql-development")
        plan["metadata"] = {"name": name}
        plan["spec"]["backup"] |= backup
        plans.append(admin.create(plan))
        admin.until_reason(plan, "Ready", "Ready")
        return name

    yield create
    for plan in plans:
        eventually(lambda each=plan: admin.attempt("delete", *object_args(each)).returncode == 0)


def back_up(tenant, service):
    operation = tenant.create(manifests.operation(service, "Backup"))
    name = tenant.until_phase(operation, "Succeeded")["status"]["result"]["backupName"]
    return tenant.named("servicebackup", name)


def list_stored(stack, bucket, service):
    key = RecoveryKey.parse(stack.run("backup-store", "key").stdout)
    items = EncryptedStore(bucket, key).list_objects("services")
    return [item.key for item in items if service["metadata"]["uid"] in item.key]


@pytest.mark.long
def test_a_backup_that_the_server_has_lost_is_restored_from_the_store(
    stack, tenant, admin, create_service, set_store, bucket
):
    service = tenant.until_phase(create_service(), "Ready")
    credential = tenant.credential(service)
    postgres.psql(credential, "CREATE TABLE kept AS SELECT 'a row' AS what")
    backup = back_up(tenant, service)
    assert "storeCopy" not in backup["status"]

    result = set_store(bucket)
    assert result.returncode == 0, result.stderr
    assert stack.run("backup-store", "key").stdout.strip() in result.stdout.split()
    until_stored(tenant, backup)
    assert bucket.address in stack.run("backup-store", "status").stdout

    for area in ("backups", "archives"):
        shutil.rmtree(*stack.files_of(service, area))
    copy = manifests.service(manifests.unique("copy"))
    target = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
    version = backup["status"]["recovery"]["source"]["engineVersion"]
    restore = {
        "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
        "target": target | {"name": copy["metadata"]["name"], "engineVersion": version},
    }
    operation = tenant.create(manifests.operation(service, "RestoreToNew", restore=restore))
    try:
        tenant.until_phase(operation, "Succeeded")
        restored = tenant.credential(tenant.find(copy))
        assert "a row" in postgres.psql(restored, "SELECT what FROM kept")
    finally:
        admin.destroy(copy)

    admin.destroy(service)
    admin("delete", *object_args(backup))
    eventually(lambda: list_stored(stack, bucket, service) == [])


@pytest.mark.long
def test_a_store_is_tested_first_and_may_have_a_private_ca(stack, admin, set_store, tmp_path):
    with running_minio(tmp_path, "private", tls=True) as [bucket]:
        refused = set_store(bucket)
        assert (refused.returncode, "certificate" in refused.stderr) == (1, True)
        assert "on this machine only" in stack.run("backup-store", "status").stdout
        (file := tmp_path / "ca.pem").write_text(bucket.ca_certificate.replace("\n", "\r\n"))
        assert set_store(bucket, "--ca-file", file).returncode == 0

        plane = admin.named("servicedataplane", "local")
        del plane["spec"]["local"], plane["status"]
        plane["metadata"] = {"name": "local", "annotations": plane["metadata"]["annotations"]}
        Cluster(stack.home / "admin.kubeconfig").apply(plane)
        stored = admin.named("servicedataplane", "local")
        assert stored["spec"]["local"]["backupStore"]["bucket"] == "private"
        assert f"Backups are copied to {bucket.address}" in stack.run("doctor").stdout


def shows(page, path, text):
    def is_shown():
        page.goto(path)
        return text in page.inner_text("main")

    eventually(is_shown)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/store-{text.replace(' ', '-')}.png", full_page=True)


@pytest.mark.long
def test_an_outage_shows_everywhere_and_no_key_does(
    stack, browser, tenant, create_service, set_store, relay
):
    assert set_store(relay.bucket).returncode == 0
    service = tenant.until_phase(create_service(), "Ready")
    tab = f"/p/acme-shop/services/{service['metadata']['name']}/backups/"
    providers, tenants = browser.sign_in(stack, "provider"), browser.sign_in(stack, "tenant")
    until_stored(tenant, back_up(tenant, service))
    with relay.down():
        backup = back_up(tenant, service)
        shows(providers, reverse("support:status"), "Still to copy")
        shows(tenants, tab, "Not in the backup store yet")
        doctor = stack.run("doctor")
        assert (doctor.returncode, "does not answer" in doctor.stdout) == (1, True)
        metrics_url = re.search(r"Metrics are at (\S+/metrics)", stack.output)[1]
        with urlopen(metrics_url) as response:  # noqa: S310
            assert re.search(rb"^chandlery_backup_store_failing\S* 1", response.read(), re.M)
        eventually(lambda: any("Critical: Backup store" in mail for mail in stack.mail()))
    until_stored(tenant, backup)
    shows(providers, reverse("support:status"), "Backups are copied to")
    eventually(lambda: any("Recovered: Backup store" in mail for mail in stack.mail()))

    logs = [file.read_text(errors="replace") for file in stack.home.glob("logs/**/*.log")]
    assert logs
    commands = [" ".join(process.cmdline()) for process in stack.processes()]
    for secret in (relay.bucket.secret_key, stack.run("backup-store", "key").stdout.strip()):
        assert not any(secret in text for text in (*logs, *commands, *stack.mail(), stack.output))


@pytest.mark.long
def test_a_tenants_own_store(stack, tenant, create_plan, create_service, set_store, buckets, relay):
    assert set_store(buckets[0]).returncode == 0
    plan = create_plan(allowedCustomEndpoints=[relay.bucket.endpoint])
    secret = manifests.unique("keys")
    store = {"endpoint": relay.bucket.endpoint, "bucket": buckets[1].name, "secretName": secret}
    service = create_service(plan=plan, parameters={"backup": {"store": store}})
    degraded = tenant.until_phase(service, "Degraded")
    assert f"Secret {secret} is missing" in manifests.condition(degraded, "BackupReady")["message"]
    tenant.create(opaque_secret({"name": secret, "namespace": "acme-shop"}, keys_of(buckets[1])))
    tenant.until_phase(service, "Ready")
    until_stored(tenant, backup := back_up(tenant, service))
    identity = secret_values(tenant.named("secret", "backup-store.age"))["identity"].strip()
    recovery_key = RecoveryKey.parse(stack.run("backup-store", "key").stdout)
    assert identity != recovery_key.text
    name = f"{backup['metadata']['name']}.tar.age"
    stored = buckets[1].list_objects(f"chandlery-{recovery_key.installation_id}")
    with buckets[1].open(next(each.key for each in stored if each.key.endswith(name))) as response:
        content = pyrage.decrypt(response.read(), [pyrage.x25519.Identity.from_str(identity)])
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        assert tar.getnames()
    assert not list_stored(stack, buckets[0], service)
    with relay.down():
        backup = back_up(tenant, service)
        tenant.until_phase(service, "Degraded")
    until_stored(tenant, backup)
    tenant.until_phase(service, "Ready")


@pytest.mark.long
def test_a_plans_bucket_claim(stack, tenant, admin, create_plan, create_service, tmp_path):
    with running_minio(tmp_path, "claimed", tls=True) as [bucket]:
        metadata = {"name": manifests.unique("claim"), "namespace": "acme-shop"}
        admin.create(make_manifest(CONFIG_MAP, metadata, data={"BUCKET_NAME": bucket.name}))
        admin.create(opaque_secret(metadata, keys_of(bucket) | {"ca.crt": bucket.ca_certificate}))
        plan = create_plan(
            objectStoreSource="ProjectBucketClaim",
            objectBucketClaimName=metadata["name"],
            objectStoreEndpoint=bucket.endpoint,
        )
        service = tenant.until_phase(create_service(plan=plan), "Ready")
        until_stored(tenant, backup := back_up(tenant, service))
        assert list_stored(stack, bucket, service)
        admin.destroy(service)
        admin("delete", *object_args(backup))
        eventually(lambda: list_stored(stack, bucket, service) == [])
