import pytest

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.controller.planes.local.stores import engine_copier, task
from tests.backup_store.servers import Server
from tests.helpers.store_relay import StoreRelay
from tests.kubernetes.minio import running_minio


@pytest.fixture(scope="package")
def buckets(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), "provider", "tenant") as made:
        yield made


@pytest.fixture
def store(buckets):
    return EncryptedStore(buckets[0], RecoveryKey.generate())


@pytest.fixture
def bucket(buckets):
    return buckets[0]


@pytest.fixture
def relay(bucket):
    with StoreRelay(bucket) as running:
        yield running


@pytest.fixture
def server(tmp_path, relay, monkeypatch):
    monkeypatch.setattr(task, "_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(engine_copier, "_OWNERSHIP_INTERVAL_SECONDS", 0)
    return Server(tmp_path / "home", relay.bucket)
