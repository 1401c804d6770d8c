"""How MariaDB's and MySQL's backup and restore Jobs are placed. `test_sql_jobs.py` runs them."""

import pytest

from chandlery.adapters.kube.builtin import JOB, POD, SECRET, VOLUME_CLAIM, secret_values
from chandlery.contract.meta import get_path
from chandlery.controller.planes.kubernetes.backup_locations import BACKUP_ENCRYPTION_KEY
from tests.kubernetes.players import mariadb, mysql
from tests.kubernetes.stage import name_of

pytestmark = pytest.mark.long


def test_mariadb_is_backed_up_on_the_member_that_is_primary(world, create):
    subject = create(mariadb.PRODUCTION)
    first, second, _ = sorted(
        name_of(pod) for pod in subject.objects(POD) if name_of(pod)[-1].isdigit()
    )
    world.stage.unready.add(first)
    world.until(lambda: subject.status["engineDetails"].get("currentPrimary") == second)
    world.stage.unready.clear()
    subject.ready()
    world.paused = True
    operation = subject.begin("Backup")
    [job] = world.until(lambda: [job for job in subject.objects(JOB) if "-dump-" in name_of(job)])
    pod = job["spec"]["template"]["spec"]
    claims = {get_path(volume, "persistentVolumeClaim.claimName") for volume in pod["volumes"]}
    assert claims - {None} == {f"storage-{second}"}
    assert second in str(pod["affinity"]["podAffinity"])
    world.paused = False
    assert subject.finish(operation)["phase"] == "Succeeded"


@pytest.mark.parametrize("case", [mariadb.DEVELOPMENT, mysql.DEVELOPMENT], ids=["mariadb", "mysql"])
def test_a_restore_whose_job_fails_says_why_and_starts_no_server(world, create, case):
    subject = create(case)
    backup = subject.back_up()
    world.stage.failing["-load"] = "The backup is damaged: its signature does not match."
    status, copy = subject.restore(backup)
    world.stage.failing.clear()
    assert "signature does not match" in status["message"]
    assert copy.objects(subject.workload.server_kind) == []
    copy.delete()
    world.until(lambda: copy.objects(VOLUME_CLAIM) == [])


def test_a_store_gets_a_backup_key_once_and_keeps_it(world, create):
    subject = create(mariadb.DEVELOPMENT)

    def store():
        [secret] = (
            item
            for item in world.admin.items(SECRET, world.stage.namespace)
            if subject.uid in secret_values(item).get("store.json", "")
        )
        return secret

    # As an earlier release left it.
    world.admin.patch(
        SECRET, name_of(store()), world.stage.namespace, {"data": {BACKUP_ENCRYPTION_KEY: None}}
    )
    world.plane.context.clear_caches()
    subject.back_up()
    key = secret_values(store())[BACKUP_ENCRYPTION_KEY]
    world.plane.context.clear_caches()
    subject.back_up()
    assert secret_values(store())[BACKUP_ENCRYPTION_KEY] == key
