"""What is particular to Kafka."""

import base64
from types import SimpleNamespace

import pytest
from cryptography import x509

from chandlery.adapters.kube.builtin import POD, SECRET, VOLUME_CLAIM
from chandlery.cli.catalog import qualify
from chandlery.contract.kinds import ServiceOperation
from chandlery.controller.families.kafka.kubernetes.strimzi import (
    KAFKA,
    NODE_POOL,
    REBALANCE,
    TOPIC,
    USER,
)
from tests.helpers import manifests
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators import kafka as strimzi
from tests.kubernetes.simulator import name_of
from tests.kubernetes.subject import Subject

_BALANCED = {"rebalance": {"enabled": True, "autoOnScale": True}}


class Cluster(Subject):
    @property
    def kafka(self):
        [kafka] = self.objects(KAFKA)
        return kafka

    @property
    def brokers(self):
        return strimzi.brokers_of(self.env.simulator, self.kafka)

    @property
    def members(self):
        return [member["name"] for member in self.status["topology"]["members"]]

    def custom(self, kind, **parameters):
        return self.run("Custom", kind=kind, **parameters)

    def fails(self, kind, **parameters):
        status = self.request("Custom", kind=kind, **parameters)
        assert status["phase"] == "Failed", status
        return status["message"]

    def until_message(self, operation, text):
        self.env.until_matches(operation, lambda stored: text in stored["status"]["message"])

    def time_out(self, operation):
        late = {"status": {"deadline": "2020-01-01T00:00:00Z"}}
        self.env.admin.patch(
            ServiceOperation.API, name_of(operation), PROJECT, late, subresource="status"
        )
        assert self.finish(operation)["reason"] == "DeadlineExceeded"


@pytest.fixture
def small(create):
    return create(strimzi.DEVELOPMENT, Cluster)


@pytest.fixture
def large(create):
    return create(strimzi.PRODUCTION, Cluster, parameters=_BALANCED, topology={"instances": 4})


def grants(login, type_, effect="allow"):
    acls = login["authorization"]["acls"]
    chosen = (acl for acl in acls if (acl["resource"]["type"], acl["type"]) == (type_, effect))
    return {operation for acl in chosen for operation in acl["operations"]}


def test_a_binding_has_the_login_that_the_brokers_know_also_after_a_rotation(small, env):
    binding = small.bind("client")
    env.secret(binding)
    small.run("RotateCredentials", role="client")
    login = env.secret(binding)
    assert small.brokers.logins[login["username"]]["password"] == login["password"]
    assert login["saslJaasConfig"].endswith(
        f'ScramLoginModule required username="{login["username"]}" password="{login["password"]}";'
    )
    stem, namespace = name_of(small.kafka), env.simulator.namespace
    assert login["bootstrapServers"] == f"{stem}-kafka-bootstrap.{namespace}.svc.cluster.local:9093"
    [keys] = [secret for secret in small.objects(SECRET) if name_of(secret).endswith("-listener")]
    certificate = x509.load_pem_x509_certificate(base64.b64decode(keys["data"]["tls.crt"]))
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {f"*.{stem}-kafka-brokers.{namespace}.svc", f"*.{namespace}.svc.cluster.local"} <= set(
        names.get_values_for_type(x509.DNSName)
    )


def test_no_login_can_change_the_brokers_and_a_removed_one_has_nothing_left(small, env):
    user = env.tenant.create(manifests.user(small.service, "notes", "ReadOnly"))
    env.until_reason(user, "Ready", "CredentialDelivered")
    name, logins = env.secret(name_of(user))["username"], small.brokers.logins
    # Strimzi would overwrite a Secret of the login's name.
    assert name not in map(name_of, small.objects(SECRET))
    assert grants(logins[name], "topic") == {"Read", "Describe", "DescribeConfigs"}
    resources = (acl["resource"] for acl in logins[name]["authorization"]["acls"])
    assert [resource for resource in resources if resource["type"] == "group"] == [
        {"type": "group", "name": name, "patternType": "prefix"}
    ]
    assert len(logins) == 3
    for login in logins.values():
        assert grants(login, "cluster") <= {"Describe"}
        assert {"Write", "Delete"} <= grants(login, "topic", "deny")
    env.delete(user)
    assert name not in logins


def test_a_topic_is_created_updated_repaired_and_deleted(small, env):
    topic = "Orders_v1.eu"
    small.custom("CreateTopic", topic=topic, partitions=3, retentionHours=2, retentionMiB=-1)
    small.custom("UpdateTopic", topic=topic, partitions=6, cleanupPolicy="compact")
    config = {"retention.ms": "7200000", "retention.bytes": "-1", "cleanup.policy": "compact"}
    assert small.brokers.topics[topic] == {"partitions": 6, "replicas": 1, "config": config}
    assert "exists" in small.fails("CreateTopic", topic=topic)
    assert "none can be removed" in small.fails("UpdateTopic", topic=topic, partitions=5)
    [stored] = small.objects(TOPIC)
    drift = {"spec": {"config": {"retention.ms": "1"}}}
    env.admin.patch(TOPIC, name_of(stored), env.simulator.namespace, drift)
    env.until(lambda: small.objects(TOPIC)[0]["spec"] == stored["spec"])

    env.paused = True
    deletion = small.begin("Custom", {"kind": "DeleteTopic", "topic": topic})
    env.run_rounds(3)
    assert env.find(deletion)["status"]["phase"] == "Running"
    env.paused = False
    assert small.finish(deletion)["phase"] == "Succeeded"
    assert topic not in small.brokers.topics


def test_a_clients_topic_outlives_operations_that_fail_on_it(small, env):
    existing = small.brokers.topics["theirs"] = {"partitions": 12, "replicas": 1}
    assert "admin login" in small.fails("DeleteTopic", topic="theirs")
    assert "Decreasing partitions" in small.fails("CreateTopic", topic="theirs", partitions=2)
    assert "it has 1 broker" in small.fails("CreateTopic", topic="wide", replicas=2)
    small.custom("CreateTopic", topic="ours", partitions=2, retentionHours=1)
    env.until(lambda: [topic["spec"]["topicName"] for topic in small.objects(TOPIC)] == ["ours"])
    assert small.brokers.topics["theirs"] is existing

    small.brokers.topics["ours"]["partitions"] = 8
    assert "Decreasing partitions" in small.fails("UpdateTopic", topic="ours", retentionHours=9)
    env.until(lambda: small.brokers.topics["ours"]["config"] == {"retention.ms": "3600000"})
    small.custom("UpdateTopic", topic="ours", retentionHours=9)


def test_quotas_replace_those_of_one_login(small):
    small.custom("SetQuotas", role="client", producerByteRate=2048, requestPercentage=50)
    small.custom("SetQuotas", role="client", consumerByteRate=4096)
    quotas = {
        name.rpartition("-")[2]: login.get("quotas") for name, login in small.brokers.logins.items()
    }
    assert quotas == {"admin": None, "client": {"consumerByteRate": 4096}}


def test_a_reboot_replaces_one_pod_and_none_once_it_has_timed_out(small, env):
    def pods():
        return {name_of(pod): pod["metadata"]["uid"] for pod in small.objects(POD)}

    before, broker = pods(), small.members[0]
    small.custom("RebootNode", member=broker)
    env.run_rounds(2)
    after = pods()
    assert [name for name in before if before[name] != after[name]] == [broker]

    env.paused = True
    reboot = small.begin("Custom", {"kind": "RebootNode", "member": broker})
    small.until_message(reboot, "can do without")
    small.time_out(reboot)
    env.paused = False
    env.run_rounds(2)
    assert pods() == after


def test_a_version_edit_upgrades_to_the_next_series_and_waits_for_its_metadata(small, env):
    small.brokers.metadata_waits = True
    edit = {"engineVersion": "4.3", "maintenance": {"applyImmediately": True}}
    env.patch(small.service, {"spec": edit})
    [change] = env.until(lambda: small.status.get("pendingChanges"))
    assert (change["type"], change["parameters"]) == ("MajorUpgrade", {"version": "4.3.1"})
    upgrade = env.until(lambda: env.admin.find(ServiceOperation.API, change["operation"], PROJECT))
    env.until_phase(upgrade, "AwaitingApproval")
    env.patch(upgrade, {"metadata": {"annotations": {manifests.APPROVED: "true"}}}, env.admin)
    small.until_message(upgrade, "metadata to reach 4.3")
    # Once the metadata has moved on, the older line would not start.
    small.time_out(upgrade)
    small.brokers.metadata_waits = False
    env.until(lambda: small.status["engineDetails"].get("version") == "4.3.1")


def test_strimzis_errors_are_reported(small, env):
    env.simulator.failing[f"{name_of(small.kafka)}-kafka"] = "Unsupported Kafka.spec.kafka.version"
    env.until(lambda: "Strimzi reports: Unsupported" in str(small.status["conditions"]))


def test_deleting_it_does_not_wait_for_a_topic_operator_that_is_down(env):
    doomed = Cluster(env, strimzi.DEVELOPMENT).ready()
    doomed.custom("CreateTopic", topic="orders")
    env.paused = True
    automatic = env.simulator.create(
        REBALANCE, "automatic", labels={"strimzi.io/cluster": name_of(doomed.kafka)}, spec={}
    )
    finalizer = {"metadata": {"finalizers": ["strimzi.io/auto-rebalancing"]}}
    env.simulator.patch(REBALANCE, automatic, finalizer)
    doomed.delete()
    assert env.admin.find(REBALANCE, "automatic", env.simulator.namespace) is None
    assert doomed.objects(TOPIC) + doomed.objects(USER) + doomed.objects(VOLUME_CLAIM) == []


def test_production_has_three_copies_and_meters_its_controllers_apart(large):
    config = large.kafka["spec"]["kafka"]["config"]
    keys = ("default.replication.factor", "min.insync.replicas", "num.partitions")
    assert [config[key] for key in keys] == ["3", "2", "4"]
    assert [pool["spec"]["replicas"] for pool in large.objects(NODE_POOL)] == [4, 3]
    used = large.status["usage"]["perHour"]
    assert (used["broker-hours"], used["controller-hours"]) == ("4", "3")
    assert large.status["engineDetails"]["readyInstances"] == "4"


def test_one_lost_controller_degrades_it_and_two_stop_it(large, env):
    for lost, phase in ((1, "Degraded"), (2, "Failed")):
        env.simulator.unready.add(large.members[-lost])
        env.until_phase(large.service, phase)


def test_a_rebalance_completes_or_fails_with_cruise_controls_error(large, env):
    assert large.custom("Rebalance")["message"] == "Cruise Control has moved 26 replicas."
    env.simulator.failing["-rebalance-"] = "Kafka cluster is not Ready"
    operation = large.begin("Custom", {"kind": "Rebalance"})
    env.until(lambda: "not Ready" in str(large.objects(REBALANCE)))
    env.run_rounds(2)
    assert env.find(operation)["status"]["phase"] == "Running"
    env.simulator.failing["-rebalance-"] = "Insufficient capacity for disk"
    status = large.finish(operation)
    assert (status["phase"], "Insufficient capacity" in status["message"]) == ("Failed", True)
    env.until(lambda: large.objects(REBALANCE) == [])


def test_a_broker_goes_only_once_it_is_empty_and_its_volume_holds_nothing_up(large):
    large.custom("CreateTopic", topic="everywhere", replicas=4)
    shrink = large.begin("Scale", {"instances": 3})
    large.until_message(shrink, "still hold partitions")
    large.brokers.topics["everywhere"]["replicas"] = 3
    assert large.finish(shrink)["phase"] == "Succeeded"
    large.run("ExpandStorage", size="40Gi")


def test_a_plan_without_backups_is_qualified_by_a_rotation(env, monkeypatch):
    """The record is stored in the test, but the fake brokers check each login."""
    records, passwords, output = [], [], []

    def log_in(login):
        kafka = env.admin.get(KAFKA, login["host"].partition("-kafka-")[0], env.simulator.namespace)
        known = strimzi.brokers_of(env.simulator, kafka).logins[login["username"]]
        assert known["password"] == login["password"]
        passwords.append(login["password"])
        return records

    def run_round(_):
        env.watched.add(trial._source_name)
        env.run_round()

    marker = SimpleNamespace(write=lambda login, word: log_in(login).append(word), read=log_in)
    monkeypatch.setattr(qualify, "import_marker_module", lambda _: marker)
    monkeypatch.setattr(
        qualify, "time", SimpleNamespace(monotonic=qualify.time.monotonic, sleep=run_round)
    )
    env.fake_operators.add(strimzi.simulate)
    trial = qualify.PlanQualification(env.admin, PROJECT, "kafka-development", 60, output.append)
    trial.run()
    steps = [line.partition(" s  ")[2] for line in output[1:]]
    assert steps == ["Bind", "Write a row", "Rotate the password", "Read the row", "Delete"]
    assert len(set(passwords)) == 2
