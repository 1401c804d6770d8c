"""The backup store fails. That must be reported, stop nothing, and be caught up afterwards."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from minio import MinioAdmin
from minio.credentials import StaticProvider

from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import CheckState
from tests.chaos.scenarios.crashes import restore_to_new, take_backup
from tests.chaos.waiting import require, wait_for
from tests.helpers.stack import temporary_folder
from tests.helpers.store_relay import StoreRelay, run_set_store
from tests.kubernetes.minio import running_minio


def _check_of(env, name="backup-store"):
    checks = env.admin.get(ServiceDataPlane.API, "local")["status"]["checks"]
    return next((check for check in checks if check["name"] == name), {})


def _is_stored(env, backup):
    return env.status(backup).get("storeCopy", {}).get("phase") == "Stored"


def _count_mails(env, subject):
    return sum(mail.count(f"{subject}: Backup store") for mail in env.stack.mail())


def _await_state_check(env, state):
    wait_for(
        f"the state's copy to be {state}",
        lambda: _check_of(env, "recovery-state").get("state") == state,
    )


def _scenario(env, verifier, fault, cause, *, refuses_state=True):
    subject = env.create_service("Dev")
    with (
        temporary_folder() as folder,
        running_minio(folder, "chaos") as [bucket],
        StoreRelay(bucket) as relay,
    ):
        result = run_set_store(env.stack, relay.bucket)
        require(result.returncode == 0, f"The store was not set: {result.stderr}")
        try:
            first, _ = take_backup(env, subject)
            wait_for("the first backup to be stored", lambda: _is_stored(env, first))
            alarms, all_clears = _count_mails(env, "Critical"), _count_mails(env, "Recovered")
            with fault(relay, bucket):
                backup, rows = take_backup(env, subject)
                wait_for("Status to say why", lambda: cause in _check_of(env).get("message", ""))
                wait_for("a mail", lambda: _count_mails(env, "Critical") > alarms)
                if refuses_state:
                    _await_state_check(env, CheckState.CRITICAL)
                env.kill_program("controller")
                env.await_writes(subject)
                env.run(subject, "Backup")
                require(not _is_stored(env, backup), "A backup passes for stored.")
                require(_check_of(env)["state"] == "Critical", "A restart hid the problem.")
                env.await_phase(subject.service, "Ready")
            wait_for("the store to catch up", lambda: _is_stored(env, backup))
            wait_for("a mail that it is over", lambda: _count_mails(env, "Recovered") > all_clears)
            _await_state_check(env, CheckState.OK)
            verifier.check_service(subject)
            shutil.rmtree(*env.stack.files_of(subject.service, "backups"))
            copy = restore_to_new(env, subject, backup)
            require(rows <= copy.client.stored_rows(), "The store's copy has lost rows.")
            env.destroy(copy.service)
        finally:
            env.stack.run("backup-store", "unset")
    verifier.discard(subject)


def down(env, verifier):
    _scenario(env, verifier, lambda relay, _: relay.down(), "does not answer")


def slow(env, verifier):
    # Depending on the buffers on the way, an upload is either late or times out.
    _scenario(
        env, verifier, lambda relay, _: relay.slow(4000), "The backup store", refuses_state=False
    )


@contextmanager
def _quota(_, bucket):
    keys = StaticProvider(bucket.key_id, bucket.secret_key)
    admin = MinioAdmin(endpoint=urlsplit(bucket.endpoint).netloc, credentials=keys, secure=False)
    admin.bucket_quota_set(bucket.name, 1)
    yield
    admin.bucket_quota_set(bucket.name, 2**40)


def full(env, verifier):
    _scenario(env, verifier, _quota, "the bucket is full")


SCENARIOS = {"store-down": down, "store-slow": slow, "store-full": full}
