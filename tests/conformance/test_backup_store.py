"""Every class's backup reaches the backup store, and restores from there."""

import shutil

import pytest

from tests.helpers.store_relay import run_set_store, until_stored
from tests.kubernetes.minio import running_minio

pytestmark = [pytest.mark.slow, pytest.mark.long]


@pytest.fixture(scope="module")
def bucket(own_stack, tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), "backups") as [made]:
        assert run_set_store(own_stack, made).returncode == 0
        yield made


def test_a_backup_restores_from_its_encrypted_copy(subject, bucket):
    subject.write("stored")
    until_stored(subject.tenant, backup := subject.back_up())
    prefix = next(bucket._client.list_objects(bucket.name)).object_name
    stored = bucket.list_objects(f"{prefix}services")
    keys = [item.key for item in stored if subject.service["metadata"]["uid"] in item.key]
    assert {bucket.read(key).partition(b"\n")[0] for key in keys} == {b"age-encryption.org/v1"}

    for area in ("backups", "archives"):
        for folder in subject.stack.files_of(subject.service, area):
            shutil.rmtree(folder)
    status, copy = subject.restore(backup)
    assert status["phase"] == "Succeeded", status
    assert subject.client.read(subject.login_to(copy)) == subject.words
    for service in (copy, subject.service):
        subject.tenant.destroy(service)
