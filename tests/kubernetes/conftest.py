"""A real API server with the Kubernetes plane, and fixtures that create services on it."""

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.kube.builtin import (
    NAMESPACE,
    ROLE_BINDING,
    SERVICE_ACCOUNT,
    STORAGE_CLASS,
    make_manifest,
    opaque_secret,
)
from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import PRODUCTION_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.kinds import KINDS, ServiceDataPlane
from chandlery.contract.names import SYSTEM_NAMESPACE, USERS_NAMESPACE, Label, subject_for_identity
from chandlery.controller.decision_log import LoggingCluster
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.stack import control_plane, daemon, install
from tests.helpers.kubectl import Kubectl
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually
from tests.kubernetes import minio
from tests.kubernetes.environment import PROJECT, KubernetesEnvironment
from tests.kubernetes.fake_operators.kafka import define_rebalances
from tests.kubernetes.prometheus import running_prometheus
from tests.kubernetes.simulator import deploy_operator
from tests.kubernetes.subject import Subject

_RBAC = "rbac.authorization.k8s.io"


@pytest.fixture(scope="session")
def kubernetes_env(operator_crds):
    ensure_installed(control_plane.TOOLS)
    with (
        temporary_folder() as folder,
        daemon.run_supervisord(home := Home(folder / "cluster")) as processes,
    ):
        plane = control_plane.ControlPlane(home, processes)
        plane.start()
        with minio.running_minio(folder, "backups", "another") as buckets:
            admin = plane.connect()
            kubectl = Kubectl(home.kubeconfig("admin"), folder / "cache")
            kubectl("apply", "--server-side", "--recursive", "-f", operator_crds)
            install.apply_manifests(admin)
            plane.start_controllers()
            install.write_kubeconfigs(admin, home)
            define_rebalances(admin)
            _install_operators(admin)
            _install_catalog(admin, buckets[0])
            controller = LoggingCluster(home.kubeconfig("controller"))
            eventually(lambda: _may_list_storage(kubectl))
            recorder = MetricsRecorder(folder / "metrics.sqlite3")
            env = KubernetesEnvironment(admin, controller, _add_project(admin), recorder, buckets)
            env.home = home
            for _ in range(2):  # Plans rest on the plane's status.
                env.reconcile_catalog()
            yield env
            env.stop.set()


@pytest.fixture
def env(kubernetes_env):
    """Only the services that a test names are reconciled, and nothing has been made to fail."""
    kubernetes_env.watched.clear()
    kubernetes_env.fake_operators.clear()
    kubernetes_env.last_error = None
    kubernetes_env.clear_faults()
    return kubernetes_env


@pytest.fixture
def create(env):
    """Makes ready services, and deletes those that are left."""
    subjects = []

    def ready(case, subject_class=Subject, **spec):
        subjects.append(subject_class(env, case, **spec))
        return subjects[-1].ready()

    yield ready
    env.clear_faults()
    for subject in subjects:
        if env.find(subject.service):
            subject.delete()


@pytest.fixture
def patch_catalog(env):
    """Changes the spec of something in the catalog, for this test only."""
    originals = []

    def change(kind, name, **spec):
        before = env.admin.get(kind.API, name)
        originals.append(before)
        env.admin.patch(kind.API, name, "", {"spec": spec})
        env.catch_up(kind, name)

    yield change
    for before in reversed(originals):
        kind = next(model for model in KINDS if model.API.kind == before["kind"])
        env.admin.replace(env.find(before) | {"spec": before["spec"]})
        env.catch_up(kind, before["metadata"]["name"])


@pytest.fixture(scope="session")
def _prometheus(tmp_path_factory):
    with running_prometheus(tmp_path_factory.mktemp("prometheus")) as running:
        yield running


@pytest.fixture
def metrics_file(_prometheus, patch_catalog):
    """The file from which the plane's Prometheus takes its metrics."""
    patch_catalog(ServiceDataPlane, "kubernetes", kubernetes={"prometheusUrl": _prometheus[0]})
    return _prometheus[1]


def _may_list_storage(kubectl):
    who = f"--as=system:serviceaccount:{SYSTEM_NAMESPACE}:chandlery-controller"
    return kubectl.attempt("auth", "can-i", "list", "storageclasses", who).returncode == 0


def _install_operators(admin):
    operators = [operator for family in FAMILIES.values() for operator in family.workload.operators]
    for namespace in {operator.namespace for operator in operators}:
        admin.create(make_manifest(NAMESPACE, {"name": namespace}))
    for operator in operators:
        deploy_operator(admin, operator, operator.namespace)


def _install_catalog(admin, bucket):
    """Installs the example production catalog, with this bucket, a gateway and load balancers."""
    admin.create(
        make_manifest(
            STORAGE_CLASS, {"name": "standard"}, provisioner="none", allowVolumeExpansion=True
        )
    )
    keys = {S3_ACCESS_KEY_ID: minio.KEY_ID, S3_SECRET_ACCESS_KEY: minio.SECRET_KEY}
    admin.create(opaque_secret({"name": "backup-store", "namespace": SYSTEM_NAMESPACE}, keys))
    for manifest in render_catalog(SHIPPED_CATALOG_DIR, PRODUCTION_CLUSTER):
        if manifest["kind"] == ServiceDataPlane.API.kind:
            settings = manifest["spec"]["kubernetes"]
            settings["backupStore"] |= {"endpoint": bucket.endpoint, "bucket": bucket.name}
            settings |= {
                "gateway": {"name": "databases", "namespace": "gateway"},
                "loadBalancers": True,
            }
            del settings["prometheusUrl"]
        admin.apply(manifest)


def _add_project(admin):
    """Creates the project, and returns a client that acts as its admin."""
    labels = {Label.PROJECT: "true", Label.ORGANIZATION: "acme"}
    admin.create(make_manifest(NAMESPACE, {"name": PROJECT, "labels": labels}))
    account = {"name": "tenant", "namespace": USERS_NAMESPACE}
    admin.create(make_manifest(SERVICE_ACCOUNT, account))
    role = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "chandlery-admin"}
    subjects = [{"kind": "ServiceAccount", **account}]
    admin.create(
        make_manifest(
            ROLE_BINDING, {"name": "tenant", "namespace": PROJECT}, roleRef=role, subjects=subjects
        )
    )
    return admin.impersonate(subject_for_identity("tenant"))
