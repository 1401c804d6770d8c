"""What holds for every family, shown on one."""

from datetime import timedelta

import pytest

from chandlery.adapters.kube.builtin import (
    CONFIG_MAP,
    DEPLOYMENT,
    NETWORK_POLICY,
    SECRET,
    VOLUME_CLAIM,
    make_manifest,
    opaque_secret,
)
from chandlery.adapters.kube.errors import ForbiddenError
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
from chandlery.cli.catalog.offering import get_offering_status
from chandlery.contract.kinds import (
    ManagedServicePlan,
    ServiceBackup,
    ServiceDataPlane,
    ServiceFamilyBundle,
    ServiceOffering,
)
from chandlery.contract.meta import get_path
from chandlery.contract.names import SYSTEM_NAMESPACE, Label
from chandlery.contract.rules import first_backup
from chandlery.controller.families.postgresql.kubernetes.names import CLUSTER, OBJECT_STORE
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import manifests
from tests.kubernetes import minio
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators.postgresql import DEVELOPMENT
from tests.kubernetes.simulator import deploy_operator
from tests.kubernetes.subject import Subject

KEYS = {S3_ACCESS_KEY_ID: minio.KEY_ID, S3_SECRET_ACCESS_KEY: f"{minio.SECRET_KEY}\n"}


def test_a_bundle_without_its_operator_is_not_ready_and_says_why(env):
    def ready():
        env.reconcile_catalog()
        return manifests.condition(env.admin.get(ServiceFamilyBundle.API, "postgresql"), "Ready")

    [operator] = env.admin.items(DEPLOYMENT, selector="app.kubernetes.io/name=cloudnative-pg")
    place = operator["metadata"]["name"], "cnpg-system"
    env.admin.patch(DEPLOYMENT, *place, {"status": {"availableReplicas": 0}}, subresource="status")
    assert ready()["message"] == "CloudNativePG has no pod available in cnpg-system."
    env.admin.patch(DEPLOYMENT, *place, {"metadata": {"labels": None}})
    assert ready()["message"].startswith("Install CloudNativePG 1.30.0: no Deployment in")
    assert ready()["status"] == "False"
    env.admin.patch(DEPLOYMENT, *place, {"metadata": {"labels": operator["metadata"]["labels"]}})
    env.admin.patch(DEPLOYMENT, *place, {"status": operator["status"]}, subresource="status")
    assert ready()["status"] == "True"


def test_only_the_plane_says_where_an_operator_runs(env, patch_catalog, create):
    def trusted():
        [policy] = subject.objects(NETWORK_POLICY)
        peers = policy["spec"]["ingress"][0]["from"][1:]
        return {
            name for peer in peers for name in peer["namespaceSelector"]["matchLabels"].values()
        }

    copied = deploy_operator(env.admin, FAMILIES["postgresql"].workload.operators[0], PROJECT)
    env.reconcile_catalog()
    subject = create(DEVELOPMENT)
    assert trusted() == {"cnpg-system", "monitoring"}
    env.admin.delete(DEPLOYMENT, copied["metadata"]["name"], PROJECT)
    patch_catalog(
        ServiceDataPlane, "kubernetes", kubernetes={"operatorNamespaces": {"postgresql": "pg"}}
    )
    env.until(lambda: trusted() == {"pg", "monitoring"})


@pytest.mark.parametrize("namespace", [PROJECT, SYSTEM_NAMESPACE, "kube-system"])
def test_the_controller_writes_workloads_only_in_engine_namespaces(env, namespace):
    with pytest.raises(ForbiddenError, match="only in the namespaces that it made"):
        env.controller.create(make_manifest(CONFIG_MAP, {"name": "stray", "namespace": namespace}))


def test_the_controller_cannot_have_a_token_made_nor_write_others_secrets(env):
    token = {
        "name": "token",
        "namespace": PROJECT,
        "annotations": {"kubernetes.io/service-account.name": "default"},
    }
    with pytest.raises(ForbiddenError, match="no Secret of that type"):
        env.controller.create(
            make_manifest(SECRET, token, type="kubernetes.io/service-account-token")
        )
    with pytest.raises(ForbiddenError, match="only for projects and their engines"):
        env.controller.create(make_manifest(SECRET, {"name": "stray", "namespace": "kube-system"}))


def test_only_a_provider_can_qualify_a_plan_before_it_is_published(env):
    assert env.admin.items(ServiceOffering.API, PROJECT) == []
    assert get_offering_status(env.tenant, PROJECT, DEVELOPMENT.plan) is None
    assert (
        "name: postgresql-development"
        in get_offering_status(env.admin, PROJECT, DEVELOPMENT.plan).create_example
    )


def test_a_new_service_is_backed_up_once_it_has_settled(env, create, monkeypatch):
    def phases():
        label = f"{Label.SERVICE_UID}={subject.service['metadata']['uid']}"
        backups = env.admin.items(ServiceBackup.API, PROJECT, label)
        return [get_path(backup, "status.backup.phase") for backup in backups]

    monkeypatch.setenv("CHANDLERY_FIRST_BACKUP", "on")
    monkeypatch.setattr(first_backup, "FIRST_BACKUP_DELAY", timedelta(days=1))
    subject = create(DEVELOPMENT)
    assert phases() == []
    monkeypatch.setattr(first_backup, "FIRST_BACKUP_DELAY", timedelta(0))
    env.until(lambda: phases() == ["Completed"])
    env.run_rounds(2)
    assert phases() == ["Completed"]


def test_a_failed_or_damaged_backup_says_so(env, create):
    subject = create(DEVELOPMENT)
    env.simulator.failing["backup"] = "can't reach the bucket"
    assert "can't reach the bucket" in subject.request("Backup")["message"]
    env.simulator.failing.clear()
    backup = subject.back_up()
    [data] = [key for key in subject.files() if key.endswith("data.tar.gz")]
    env.bucket.write(data, b"cut")
    drilled = subject.drill()
    assert (drilled["status"], "is damaged" in drilled["message"]) == ("False", True)
    status, empty = subject.restore(backup)
    assert (status["phase"], "is damaged" in status["message"]) == ("Rejected", True)
    assert empty.objects(CLUSTER) == []
    empty.delete()


def test_an_engine_whose_volumes_are_gone_is_not_recreated(env, create):
    subject = create(DEVELOPMENT)
    env.paused = True
    env.simulator.delete(CLUSTER, subject.objects(CLUSTER)[0])
    for claim in subject.objects(VOLUME_CLAIM):
        env.simulator.delete(VOLUME_CLAIM, claim)
    failed = env.until_reason(subject.service, "Reconciled", "AdapterFailed")
    assert "volumes are missing" in manifests.condition(failed, "Reconciled")["message"]
    assert subject.objects(CLUSTER) == []


@pytest.mark.long
def test_backups_go_to_the_projects_own_bucket_claim(env, patch_catalog):
    """Only finding the bucket is tested: a plan's endpoint must be HTTPS, unlike this one."""
    claim = {"objectStoreSource": "ProjectBucketClaim", "objectBucketClaimName": "backups"}
    patch_catalog(
        ManagedServicePlan,
        DEVELOPMENT.plan,
        revision="claim",
        backup=claim | {"objectStoreEndpoint": env.bucket.endpoint.replace("http:", "https:")},
    )
    subject = Subject(env, DEVELOPMENT)
    env.until_reason(subject.service, "Ready", "BackupFailed")
    assert "no bound ObjectBucketClaim named backups" in subject.request("Backup")["message"]
    metadata = {"name": "backups", "namespace": PROJECT}
    env.admin.create(make_manifest(CONFIG_MAP, metadata, data={"BUCKET_NAME": "claimed"}))
    env.admin.create(opaque_secret(metadata, KEYS))
    env.plane.context.clear_caches()
    [store] = env.until(lambda: subject.objects(OBJECT_STORE))
    assert store["spec"]["configuration"]["destinationPath"].startswith(f"s3://claimed/{PROJECT}/")
    subject.delete()


@pytest.mark.long
def test_backups_go_to_an_allowed_store_of_the_tenants_own(env, patch_catalog, create):
    other = env.other_bucket
    patch_catalog(
        ManagedServicePlan,
        DEVELOPMENT.plan,
        revision="own",
        backup={"allowedCustomEndpoints": [other.endpoint]},
    )
    env.tenant.create(opaque_secret({"name": "my-keys", "namespace": PROJECT}, KEYS))
    store = {"endpoint": other.endpoint, "bucket": other.name, "secretName": "my-keys"}
    subject = create(DEVELOPMENT, parameters={"backup": {"store": store}})
    subject.back_up()
    assert (bool(subject.files(other)), subject.files()) == (True, [])


@pytest.mark.long
def test_charts_and_warnings_come_from_prometheus(env, metrics_file, create):
    subject = create(DEVELOPMENT)
    member = subject.status["topology"]["primary"]
    labels = f'namespace="{env.simulator.namespace}",pod="{member}"'
    metrics_file.write_text(
        f'cnpg_backends_total{{{labels},state="idle"}} 80\n'
        f'cnpg_backends_total{{{labels},state="active"}} 11\n'
        f'cnpg_backends_total{{namespace="other",pod="{member}"}} 500\n'
        f'kubelet_volume_stats_used_bytes{{{labels},persistentvolumeclaim="{member}"}} 4096\n'
    )
    warned = env.until_matches(
        subject.service,
        lambda s: manifests.condition(s, "ConnectionPressure").get("status") == "True",
    )
    assert "90% of 100" in manifests.condition(warned, "ConnectionPressure")["message"]
    charts = env.until(lambda: (found := subject.history().charts).get("connections") and found)
    assert (charts["connections"].series[member][-1], charts["connections"].limit) == (91, 100)
    assert charts["storage"].series[member][-1] == 4096
