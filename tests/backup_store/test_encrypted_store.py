import io
import os
import shutil
import tarfile
from dataclasses import replace

import pyrage
import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.recovery_key import DecryptionError, RecoveryKey
from chandlery.adapters.s3 import Bucket, MissingObjectError, ObjectStoreError
from chandlery.adapters.store_ownership import NotOwnerError, check_ownership, take_over
from chandlery.contract.errors import ChandleryError

pytestmark = pytest.mark.slow


def raw(store, name):
    return store.bucket.read(f"{store.prefix}/{name}.age")


def test_a_folder_comes_back_without_its_links(store, tmp_path):
    folder, large = tmp_path / "backup", os.urandom(20 * 2**20)
    (folder / "empty").mkdir(parents=True)
    (folder / "large ü%41").write_bytes(large)
    (tmp_path / "secret").write_text("of another user")
    (folder / "link").symlink_to(tmp_path / "secret")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    store.put_folder("backups/a ü%41", folder)
    assert [item.key for item in store.list_objects("backups")] == ["backups/a ü%41"]
    store.get_folder("backups/a ü%41", copy := tmp_path / "copy")
    assert sorted(path.name for path in copy.iterdir()) == ["empty", "large ü%41"]
    assert (copy / "large ü%41").read_bytes() == large
    store.delete(["backups/a ü%41"])
    with pytest.raises(MissingObjectError):
        store.get_folder("backups/a ü%41", tmp_path / "again")


def test_objects_are_age_files_for_the_recovery_key(store):
    store.put_bytes("note", b"plain words")
    assert b"plain words" not in raw(store, "note")
    identity = pyrage.x25519.Identity.from_str(store.key.text)
    assert pyrage.decrypt(raw(store, "note"), [identity]) == b"plain words"


def test_renamed_forged_and_cut_objects_are_refused(store):
    store.put_bytes("a", os.urandom(200_000))
    store.put_bytes("b", b"other")
    whole = raw(store, "a")
    recipient = pyrage.x25519.Identity.from_str(store.key.text).to_public()
    forged = pyrage.encrypt(b"forged", [recipient])
    for content in (raw(store, "b"), forged, whole[:-1], whole[:70_000], whole + b"x", b""):
        store.bucket.write(f"{store.prefix}/a.age", content)
        with pytest.raises(DecryptionError):
            store.get_bytes("a")


def test_a_projects_key_opens_its_own_objects_and_no_others(store):
    for project in ("shop", "blog", None):
        replace(store, project=project).put_bytes(str(project), b"rows")
    identity = pyrage.x25519.Identity.from_str(store.key.project_key("shop"))
    assert pyrage.decrypt(raw(store, "shop"), [identity]) == b"rows"
    for name in ("blog", "None"):
        with pytest.raises(pyrage.DecryptError):
            pyrage.decrypt(raw(store, name), [identity])


def test_what_a_project_can_open_is_used_only_with_its_signature(store, tmp_path):
    shared, folder = replace(store, project="shop"), tmp_path / "backup"
    folder.mkdir()
    (folder / "data").write_bytes(b"rows")
    shared.put_folder("a", folder)
    shared.get_folder("a", tmp_path / "copy")
    assert (tmp_path / "copy/data").read_bytes() == b"rows"
    with store.bucket.open(key := f"{store.prefix}/a.age") as response:
        signature = {"signature": response.headers["x-amz-meta-signature"]}
    # Other content under a valid header, as the holder of the project's key could make it.
    store.put_bytes("a", b"other content")
    for metadata in ({}, signature):
        store.bucket.upload(key, io.BytesIO(raw(store, "a")), 0, metadata)
        with pytest.raises(DecryptionError):
            shared.get_folder("a", tmp_path / "refused")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup", "copy"]


def test_a_file_that_changes_after_it_was_signed_is_not_stored(store):
    with pytest.raises(ObjectStoreError, match="changed while"):
        replace(store, project="shop").put_output("new/a", lambda out: out.write(os.urandom(9)))
    assert not list(store.list_objects("new"))


@pytest.mark.parametrize(
    "endpoint", ["s3.example.com", "http://[", "http://a:b", "http://a/b", "https://id:hush@a"]
)
def test_a_mistyped_endpoint_is_refused_without_showing_keys(endpoint):
    with pytest.raises(ObjectStoreError, match="endpoint") as raised:
        Bucket.check_names(endpoint, "backups")
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("size", [10, 20 * 2**20])
def test_a_failed_upload_stores_nothing(store, size):
    def write(output):
        output.write(bytes(size))
        raise OSError("The disk failed.")

    with pytest.raises(OSError, match="The disk failed"):
        store.put_output("half/a", write)
    assert not list(store.list_objects("half"))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("../out", tarfile.REGTYPE), ("link", tarfile.SYMTYPE), ("hard", tarfile.LNKTYPE)],
)
def test_unpacking_refuses_links_and_paths_out(store, tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../out"
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as tar:
        tar.addfile(member)
    store.put_bytes("bad", content.getvalue())
    with pytest.raises(ChandleryError, match=name):
        store.get_folder("bad", tmp_path / "copy")
    assert not list(tmp_path.iterdir())


def test_the_check_names_what_is_wrong(store):
    store.check_access()
    for change, cause in (
        ({"secret_key": "mistyped"}, "secret key is wrong"),
        ({"name": "absent"}, "bucket does not exist"),
        ({"endpoint": store.bucket.endpoint.replace("http", "https")}, "over TLS"),
    ):
        with pytest.raises(ObjectStoreError, match=cause):
            replace(store, bucket=replace(store.bucket, **change)).check_access()


def test_an_outage_is_an_error_and_not_a_line_in_the_log_too(store, relay, caplog):
    with relay.down(), pytest.raises(ObjectStoreError, match="does not answer"):
        replace(store, bucket=relay.bucket).get_bytes("anything")
    assert caplog.messages == []


def test_a_key_is_read_as_people_save_it():
    key = RecoveryKey.generate()
    assert RecoveryKey.parse(f"\ufeff# kept in the safe\r\n  {key.text.lower()} \r\n") == key
    with pytest.raises(ChandleryError, match="not a recovery key"):
        RecoveryKey.parse(key.text[:-1])


def test_only_the_home_that_took_over_owns_the_stores(store, buckets, tmp_path):
    old, new = Home(tmp_path / "old"), Home(tmp_path / "new")
    tenants = replace(store, bucket=buckets[1])
    for each in (store, tenants):
        check_ownership(each, old)
    shutil.copytree(old.root, new.root)
    with pytest.raises(NotOwnerError):
        check_ownership(store, new)
    take_over(store, new)
    for each in (store, tenants):
        check_ownership(each, new)
        with pytest.raises(NotOwnerError):
            check_ownership(each, old)
