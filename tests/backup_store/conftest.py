import pytest

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.recovery_key import RecoveryKey
from tests.kubernetes.minio import running_minio


@pytest.fixture(scope="package")
def buckets(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), "provider", "tenant") as made:
        yield made


@pytest.fixture
def store(buckets):
    return EncryptedStore(buckets[0], RecoveryKey.generate())
