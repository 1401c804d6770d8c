"""How MariaDB's and MySQL's backup and restore Jobs are placed. `test_sql_jobs.py` runs them."""

import pytest

from chandlery.adapters.kube.builtin import JOB, POD, SECRET, VOLUME_CLAIM, secret_values
from chandlery.contract.meta import get_path
from chandlery.controller.planes.kubernetes.backup_locations import BACKUP_ENCRYPTION_KEY
from tests.kubernetes.fake_operators import mariadb, mysql
from tests.kubernetes.simulator import name_of

pytestmark = pytest.mark.long


def test_mariadb_is_backed_up_on_the_member_that_is_primary(env, create):
    subject = create(mariadb.PRODUCTION)
    first, second, _ = sorted(
        name_of(pod) for pod in subject.objects(POD) if name_of(pod)[-1].isdigit()
    )
    env.simulator.unready.add(first)
    env.until(lambda: subject.status["engineDetails"].get("currentPrimary") == second)
    env.simulator.unready.clear()
    subject.ready()
    env.paused = True
    operation = subject.begin("Backup")
    [job] = env.until(lambda: [job for job in subject.objects(JOB) if "-dump-" in name_of(job)])
    pod = job["spec"]["template"]["spec"]
    claims = {get_path(volume, "persistentVolumeClaim.claimName") for volume in pod["volumes"]}
    assert claims - {None} == {f"storage-{second}"}
    assert second in str(pod["affinity"]["podAffinity"])
    env.paused = False
    assert subject.finish(operation)["phase"] == "Succeeded"


@pytest.mark.parametrize("case", [mariadb.DEVELOPMENT, mysql.DEVELOPMENT], ids=["mariadb", "mysql"])
def test_a_restore_whose_job_fails_says_why_and_starts_no_server(env, create, case):
    subject = create(case)
    backup = subject.back_up()
    env.simulator.failing["-load"] = "The backup is damaged: its signature does not match."
    status, copy = subject.restore(backup)
    env.simulator.failing.clear()
    assert "signature does not match" in status["message"]
    assert copy.objects(subject.workload.server_kind) == []
    copy.delete()
    env.until(lambda: copy.objects(VOLUME_CLAIM) == [])


def test_a_store_gets_a_backup_key_once_and_keeps_it(env, create):
    subject = create(mariadb.DEVELOPMENT)

    def store():
        [secret] = (
            item
            for item in env.admin.items(SECRET, env.simulator.namespace)
            if subject.uid in secret_values(item).get("store.json", "")
        )
        return secret

    # As an earlier release left it.
    env.admin.patch(
        SECRET, name_of(store()), env.simulator.namespace, {"data": {BACKUP_ENCRYPTION_KEY: None}}
    )
    env.plane.context.clear_caches()
    subject.back_up()
    key = secret_values(store())[BACKUP_ENCRYPTION_KEY]
    env.plane.context.clear_caches()
    subject.back_up()
    assert secret_values(store())[BACKUP_ENCRYPTION_KEY] == key
