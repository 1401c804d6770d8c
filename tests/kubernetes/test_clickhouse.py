"""What is particular to ClickHouse under the Altinity operator."""

import json
from urllib.parse import urlsplit
from xml.etree.ElementTree import fromstring

import pytest

from chandlery.adapters.kube.builtin import JOB, POD, SERVICE, VOLUME_CLAIM
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.logins import MAX_USERS
from chandlery.controller.families.clickhouse.kubernetes.installations import INSTALLATION
from tests.helpers import manifests
from tests.kubernetes.fake_operators.clickhouse import DEVELOPMENT, PRODUCTION, variables_of
from tests.kubernetes.simulator import name_of


def uids(subject, api, part):
    return {
        name_of(item): item["metadata"]["uid"]
        for item in subject.objects(api)
        if part in name_of(item)
    }


def pods_behind(subject, host):
    """Returns the names of the pods behind the host."""
    [service] = [item for item in subject.objects(SERVICE) if host.startswith(f"{name_of(item)}.")]
    selector = service["spec"]["selector"].items()
    return {
        name_of(pod)
        for pod in subject.objects(POD)
        if selector <= pod["metadata"]["labels"].items()
    }


def job_of(subject, task):
    [job] = [item for item in subject.objects(JOB) if f"-{task}-" in name_of(item)]
    return job


def until_reconciled_message(subject, text):
    return subject.env.until_matches(
        subject.service, lambda stored: text in manifests.condition(stored, "Reconciled")["message"]
    )


def until_applied(subject):
    def holds(stored):
        return stored["status"]["appliedGeneration"] == stored["metadata"]["generation"]

    return subject.env.until_matches(subject.service, holds)["status"]


def cold_disk(installation):
    text = installation["spec"]["configuration"]["files"]["config.d/zz-chandlery.xml"]
    return fromstring(text).find("storage_configuration/disks/cold")  # noqa: S314


@pytest.mark.long
def test_query_nodes_come_and_go_and_no_other_node_is_touched(create, env):
    subject = create(PRODUCTION, topology={"shards": 2})
    before = uids(subject, POD, "-main-") | uids(subject, POD, "-keeper-")
    assert len(before) == 2 * 2 + 3
    volumes = uids(subject, VOLUME_CLAIM, "")

    subject.declare(queryNodes=3)
    refused = env.until_reason(subject.service, "Accepted", "PlanNotEntitled")
    assert "allows 2 for each shard" in manifests.condition(refused, "Accepted")["message"]
    subject.declare(queryNodes=2)
    members = until_applied(subject)["topology"]["members"]
    assert [member["role"] for member in members] == ["replica"] * 4 + ["query"] * 4
    binding = subject.bind("readonly", delivery={"endpointName": "read-only"})
    queries = uids(subject, POD, "-query-")
    assert pods_behind(subject, env.secret(binding)["host"]) == queries.keys()
    assert (
        pods_behind(subject, env.secret(subject.bind())["host"])
        == uids(subject, POD, "-main-").keys()
    )
    joined = variables_of(job_of(subject, "join"))["NODES"].split()
    assert [f"{node[2:]}-0" for node in joined] == [member["name"] for member in members]

    subject.declare(queryNodes=1)
    until_applied(subject)
    left = uids(subject, POD, "-query-")
    assert len(left) == 2
    assert left.items() <= queries.items()
    subject.declare(queryNodes=0)
    refused = env.until_reason(subject.service, "Accepted", "ParameterSchemaRejected")
    assert f"{binding} uses the endpoint" in manifests.condition(refused, "Accepted")["message"]
    env.delete(
        manifests.binding(subject.service)
        | {"metadata": {"name": binding, "namespace": "acme-shop"}}
    )
    assert [endpoint["name"] for endpoint in until_applied(subject)["endpoints"]] == ["read-write"]
    assert uids(subject, POD, "-main-") | uids(subject, POD, "-keeper-") == before
    assert uids(subject, VOLUME_CLAIM, "") == volumes
    assert len(subject.objects(SERVICE)) == 1


def test_it_serves_while_each_shard_has_a_replica_and_keeper_a_quorum(create, env):
    subject = create(PRODUCTION, topology={"shards": 2})
    servers, keepers = (sorted(uids(subject, POD, part)) for part in ("-main-", "-keeper-"))
    for down, phase in [
        ({servers[0], servers[3], keepers[0]}, "Degraded"),
        ({servers[2], servers[3]}, "Failed"),
        (set(), "Ready"),
        ({keepers[0], keepers[1]}, "Failed"),
    ]:
        env.simulator.unready = down
        env.until_phase(subject.service, phase)
    env.simulator.unready.clear()


@pytest.mark.long
def test_the_join_job_reruns_silently_and_its_failure_is_reported(create, env):
    subject = create(DEVELOPMENT)
    first = job_of(subject, "join")
    env.paused = True
    env.simulator.delete(JOB, first)  # As its time to live does.
    env.run_rounds(3)
    assert job_of(subject, "join")["metadata"]["uid"] != first["metadata"]["uid"]
    until_reconciled_message(subject, "Nothing is pending.")
    env.until(lambda: not uids(subject, POD, "-join-"))
    env.simulator.failing["-join-"] = "A node has lost its volume."
    env.paused = False
    until_reconciled_message(subject, "A node has lost its volume.")


@pytest.mark.long
def test_a_change_that_the_operator_gave_up_on_is_not_applied(create, env):
    subject = create(PRODUCTION)
    env.simulator.failing["chi-"] = "FAILED to reconcile StatefulSet"
    subject.declare(queryNodes=1)
    stored = until_reconciled_message(
        subject, "The operator gave up: FAILED to reconcile StatefulSet"
    )
    assert stored["status"]["appliedGeneration"] < stored["metadata"]["generation"]


@pytest.mark.long
def test_a_drill_puts_every_shard_on_one_node_with_a_folder_of_its_own(create, env):
    subject = create(PRODUCTION, topology={"shards": 3}, parameters={"objectStorage": True})
    [serving] = subject.objects(INSTALLATION)
    folder = f"{env.bucket.endpoint}/backups/acme-shop/{subject.name}-{subject.uid}/tables/"
    assert cold_disk(serving).findtext("endpoint") == folder + "{replica}/"
    subject.back_up()
    env.paused = True
    env.patch(subject.service, {"metadata": {"annotations": {"chandlery.internal/drill": "true"}}})
    env.until(lambda: uids(subject, JOB, "-drill-"))
    variables = variables_of(job_of(subject, "drill"))
    assert (variables["SOURCE_SHARDS"], variables["SHARDS"]) == ("3", "1")
    [scratch] = [
        item for item in subject.objects(INSTALLATION) if name_of(item) != name_of(serving)
    ]
    assert cold_disk(scratch).findtext("type") == "s3"
    env.paused = False
    room = env.until(
        lambda: [claim for claim in subject.objects(VOLUME_CLAIM) if "-try-main-" in name_of(claim)]
    )
    assert [parse_bytes(claim["spec"]["resources"]["requests"]["storage"]) for claim in room] == [
        150 * 2**30
    ]


@pytest.mark.long
def test_a_failed_backup_and_a_forged_record_say_why(create, env):
    subject = create(DEVELOPMENT)
    backup = subject.back_up()
    [key] = [
        file for file in subject.files() if file.endswith(f"{backup['spec']['backupName']}.json")
    ]
    record = json.loads(env.bucket.read(key))
    record["facts"]["database"] = "app` AS x; --"
    env.bucket.write(key, json.dumps(record).encode())
    assert "is damaged" in subject.drill()["message"]
    env.simulator.failing["-backup-"] = "No replica of shard 0 has the database."
    assert "No replica of shard 0" in subject.request("Backup")["message"]


def test_nodes_may_connect_to_the_store_alone_and_keep_room_for_our_jobs(create, env):
    subject = create(DEVELOPMENT)
    [installation] = subject.objects(INSTALLATION)
    server, users = (
        fromstring(installation["spec"]["configuration"]["files"][f"{folder}.d/zz-chandlery.xml"])  # noqa: S314
        for folder in ("config", "users")
    )
    allowed = [host.text for host in server.find("remote_url_allow_hosts")]
    assert allowed == [urlsplit(env.bucket.endpoint).netloc]
    tenant = users.find("profiles/tenant")
    for total, tenants, logins in (
        ("max_connections", "max_sessions_for_user", MAX_USERS + 2),
        ("max_concurrent_queries", "max_concurrent_queries_for_all_users", 1),
    ):
        assert int(server.findtext(total)) > logins * int(tenant.findtext(tenants))
        assert tenant.find(f"constraints/{tenants}/const") is not None
