import json
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from chandlery.adapters.kube.builtin import JOB, NETWORK_POLICY, POD, SECRET, SERVICE, secret_values
from chandlery.contract.kinds import ManagedServicePlan
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.families.registry import FAMILIES
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators import postgresql as cnpg
from tests.kubernetes.fake_operators.postgresql import DEVELOPMENT, HA
from tests.kubernetes.simulator import name_of

GATEWAY = {"listener": "databases", "port": 5432, "dnsSuffix": "db.example.com"}


def certified_hosts(subject):
    [secret] = [item for item in subject.objects(SECRET) if name_of(item).endswith("-tls")]
    certificate = x509.load_pem_x509_certificate(secret_values(secret)["tls.crt"].encode())
    listed = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return [str(name.value) for name in listed]


def backend_of(subject, host):
    """Returns the names of the pods behind the host."""
    service = subject.env.admin.get(
        SERVICE, host.partition(".")[0], subject.env.simulator.namespace
    )
    subject.env.simulator.clear_cache()
    return [name_of(pod) for pod in subject.env.simulator.all(POD, service["spec"]["selector"])]


def test_every_endpoint_leads_to_the_primary_and_is_in_the_certificate(env, patch_catalog, create):
    exposure = {"gateway": GATEWAY, "allowPublicLoadBalancer": True}
    patch_catalog(ManagedServicePlan, DEVELOPMENT.plan, revision="exposed", exposure=exposure)
    subject = create(
        DEVELOPMENT, parameters={"expose": {"type": "gateway"}, "pooler": {"enabled": True}}
    )
    pooled = env.secret(subject.bind(delivery={"endpointName": "pooled"}))
    assert "-pool-rw-" in backend_of(subject, pooled["host"])[0]
    binding = subject.bind(delivery={"endpointName": "gateway"})
    login, [route] = env.secret(binding), subject.objects(names.TLS_ROUTE)
    assert login["uri"].endswith("?sslmode=verify-full&sslnegotiation=direct")
    assert [login["tls-server-name"]] == route["spec"]["hostnames"] == [login["host"]]
    assert login["host"] in certified_hosts(subject)
    assert backend_of(subject, route["spec"]["rules"][0]["backendRefs"][0]["name"]) == [
        subject.status["topology"]["primary"]
    ]

    subject.declare(expose={"type": "loadbalancer", "allowedCIDRs": ["198.51.100.0/24"]})
    env.until_reason(subject.service, "Accepted", "ParameterSchemaRejected")
    env.delete({"kind": "ServiceBinding", "metadata": {"name": binding, "namespace": PROJECT}})
    env.until_matches(
        subject.service, lambda stored: "203.0.113.7" in str(stored["status"]["endpoints"])
    )
    [public] = [
        service for service in subject.objects(SERVICE) if service["spec"]["type"] == "LoadBalancer"
    ]
    assert public["spec"]["loadBalancerSourceRanges"] == ["198.51.100.0/24"]
    assert ("203.0.113.7" in certified_hosts(subject), subject.objects(names.TLS_ROUTE)) == (
        True,
        [],
    )

    subject.declare(expose={"type": "internal"})
    env.until(lambda: "LoadBalancer" not in str(subject.objects(SERVICE)))
    assert "ipBlock" not in str(subject.objects(NETWORK_POLICY)[0]["spec"])


def test_a_point_in_time_restore_in_place_keeps_the_host_and_deletes_the_old_cluster(env, create):
    subject = create(DEVELOPMENT)
    host, [old] = env.secret(subject.bind())["host"], subject.objects(names.CLUSTER)
    backup = subject.back_up()
    target = datetime.fromisoformat(backup["status"]["backup"]["completedAt"]) + timedelta(
        seconds=1
    )
    env.until(lambda: datetime.now(UTC) > target)
    guards = {
        "acknowledgeDataLoss": True,
        "engineUID": subject.status["engineDetails"]["engineUID"],
    }
    operation = subject.begin("RestoreInPlace", guards | {"targetTime": target.isoformat()})
    # Nothing is restored until the archive has passed the moment.
    env.until(lambda: any("-archive-" in name_of(job) for job in subject.objects(JOB)))
    assert subject.objects(names.CLUSTER) == [old]
    cnpg.archive_segment(env.simulator, old)
    env.plane.context.clear_caches()
    assert subject.finish(operation)["phase"] == "Succeeded"
    [new] = subject.objects(names.CLUSTER)
    assert new["spec"]["bootstrap"]["recovery"]["recoveryTarget"] == {
        "backupID": backup["status"]["backup"]["id"],
        "targetTime": target.isoformat(),
    }
    archives = [cluster["spec"]["plugins"][0]["parameters"]["serverName"] for cluster in (old, new)]
    assert new["spec"]["externalClusters"][0]["plugin"]["parameters"]["serverName"] == archives[0]
    assert archives[0] != archives[1]
    assert backend_of(subject, host) == [f"{name_of(new)}-1"]


@pytest.mark.long
def test_a_restore_in_place_that_fails_leaves_the_service_as_it_was(env, create):
    subject = create(DEVELOPMENT)
    backup, [cluster] = subject.back_up(), subject.objects(names.CLUSTER)
    env.simulator.failing["full-recovery"] = "invalid checkpoint record"
    status = subject.request(
        "RestoreInPlace",
        acknowledgeDataLoss=True,
        engineUID=subject.status["engineDetails"]["engineUID"],
        backupID=backup["status"]["backup"]["id"],
    )
    assert (status["phase"], "invalid checkpoint" in status["message"]) == ("Failed", True), status
    assert [item["metadata"]["uid"] for item in subject.objects(names.CLUSTER)] == [
        cluster["metadata"]["uid"]
    ]
    subject.ready()


def test_a_major_upgrade_is_rolled_back_only_until_its_data_is_converted(env, create):
    def image():
        return subject.objects(names.CLUSTER)[0]["spec"]["imageName"]

    subject, wanted = create(DEVELOPMENT), DEVELOPMENT.requests["MajorUpgrade"]
    subject.back_up()
    before = image()
    env.simulator.failing["major-upgrade"] = "pg_upgrade found a problem"
    status = subject.request("MajorUpgrade", **wanted)
    assert (status["phase"], "found a problem" in status["message"]) == ("Failed", True), status
    env.until(lambda: image() == before and subject.objects(POD))
    subject.ready()

    env.simulator.failing = {"join-18": "Cluster is unrecoverable and needs manual intervention"}
    operation = subject.begin("MajorUpgrade", wanted)
    env.until(lambda: subject.status["effectiveConfiguration"]["engineVersion"] == "18.4")
    env.simulator.failing.clear()
    assert (subject.finish(operation)["phase"], image()) == ("Succeeded", wanted["imageName"])


def test_the_operators_own_backups_are_recorded_and_its_archive_is_watched(env, create):
    subject = create(DEVELOPMENT, parameters={"backup": {"schedule": "30 1 * * fri-sat,7"}})
    [schedule], [cluster] = subject.objects(names.SCHEDULED_BACKUP), subject.objects(names.CLUSTER)
    assert schedule["spec"]["schedule"] == "0 30 1 * * 0,5,6"
    stale = cnpg.archive_segment(env.simulator, cluster)
    begun = name_of(cnpg.begin_scheduled_backup(env.simulator, schedule))
    record = {"kind": "ServiceBackup", "metadata": {"name": begun, "namespace": PROJECT}}
    env.until(lambda: env.find(record))
    done = env.until_matches(record, lambda stored: "recoveryWindow" in stored["status"]["backup"])
    assert (done["spec"]["origin"], done["status"]["backup"]["recoveryWindow"]["open"]) == (
        "Scheduled",
        True,
    )
    env.plane.context.clear_caches()
    env.until(lambda: stale not in str(subject.files()))
    assert len([key for key in subject.files() if "/wals/" in key]) == 1

    env.simulator.failing["archive"] = "exit status 4"
    env.until_matches(
        subject.service, lambda stored: "exit status 4" in str(stored["status"]["conditions"])
    )


@pytest.mark.long
def test_the_operators_failover_is_followed_and_commits_wait_for_a_quorum(env, create):
    subject = create(HA)
    [cluster], old = subject.objects(names.CLUSTER), subject.status["topology"]["primary"]
    assert cluster["spec"]["postgresql"]["synchronous"]["number"] == 1
    host = env.secret(subject.bind())["host"]
    env.simulator.unready.add(old)
    moved = env.until_matches(
        subject.service, lambda stored: stored["status"]["topology"]["primary"] != old
    )
    assert moved["status"]["phase"] == "Degraded"
    assert backend_of(subject, host) == [moved["status"]["topology"]["primary"]]
    assert subject.request("Failover")["reason"] == "OperationNotSupported"


@pytest.mark.long
def test_a_setting_that_cannot_work_never_reaches_the_cluster(env, create):
    subject = create(DEVELOPMENT)
    [before] = subject.objects(names.CLUSTER)
    for setting in ({"work_mem": "1kB"}, {"timezone": "Mars/Base"}, {"shared_buffers": "1GB"}):
        assert (
            subject.request("UpdateParameters", parameters=setting)["reason"] == "PreflightFailed"
        )
    assert (
        subject.objects(names.CLUSTER)[0]["metadata"]["generation"]
        == before["metadata"]["generation"]
    )


@pytest.mark.long
def test_break_glass_is_a_superuser_only_while_it_is_on(env, patch_catalog, create):
    def role():
        [cluster] = subject.objects(names.CLUSTER)
        return next(
            entry for entry in cluster["spec"]["managed"]["roles"] if entry["name"] == "breakglass"
        )

    patch_catalog(
        ManagedServicePlan,
        DEVELOPMENT.plan,
        revision="glass",
        credentials={"allowBreakGlass": True},
    )
    subject = create(DEVELOPMENT)
    subject.declare(breakGlass={"enableSuperuserAccess": True})
    assert env.secret(f"{subject.name}-superuser")["username"] == "breakglass"
    assert (role()["login"], role()["superuser"]) == (True, True)
    subject.declare(breakGlass={"enableSuperuserAccess": False})
    env.until_matches(
        subject.service, lambda s: s["status"]["engineDetails"]["breakGlass.state"] == "Disabled"
    )
    assert (role()["login"], role().get("superuser"), role()["disablePassword"]) == (
        False,
        None,
        True,
    )


def test_the_log_is_postgresqls_own_records():
    record = {"log_time": "2026-01-01 00:00:00 UTC", "error_severity": "ERROR", "message": "no"}
    lines = [
        {"logger": "instance-manager", "msg": "x"},
        {"logger": "postgres", "record": record},
        [],
    ]
    log = "half a line\n" + "\n".join(map(json.dumps, lines))
    assert FAMILIES["postgresql"].workload.format_log(log) == "2026-01-01 00:00:00 UTC ERROR:  no\n"
