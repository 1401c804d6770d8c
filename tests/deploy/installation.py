"""The chart, installed by Helm in a bare cluster, with its pods run as processes."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import psycopg

from chandlery.adapters.kube.builtin import (
    DEPLOYMENT,
    JOB,
    STORAGE_CLASS,
    make_manifest,
    opaque_secret,
)
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.leader_election import get_lease_holder
from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import PRODUCTION_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
from chandlery.adapters.tools import KUSTOMIZE, ensure_installed
from chandlery.contract.names import SYSTEM_NAMESPACE
from chandlery.controller.families.registry import FAMILIES
from chandlery.stack import application
from tests.deploy.helm import CHART, Helm
from tests.deploy.ingress import Visitor
from tests.deploy.kubelet import Kubelet
from tests.helpers.bare_cluster import bare_cluster_in
from tests.helpers.kubectl import Kubectl
from tests.helpers.mailpit import Mailpit
from tests.helpers.postgresql_server import PostgresqlServer
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually
from tests.kubernetes import minio
from tests.kubernetes.simulator import deploy_operator

PROCESSES = ("web", "worker", "mirror", "controller")


class Installation:
    def __init__(self, folder, stack):
        ensure_installed([KUSTOMIZE, *application.TOOLS])
        home, processes = stack.enter_context(bare_cluster_in(folder))
        processes.start(application.celery_broker_program(home))
        self.folder, self.kubeconfig = folder, home.kubeconfig("admin")
        self.cluster, self.admin = Cluster(self.kubeconfig), Kubectl(self.kubeconfig, folder)
        self.helm = Helm(folder, self.kubeconfig)
        self.database = stack.enter_context(PostgresqlServer(folder))
        self.mailpit = stack.enter_context(Mailpit(folder).running())
        (self.bucket,) = stack.enter_context(minio.running_minio(folder, "backups"))
        self.kubelet = stack.enter_context(Kubelet(folder, self.cluster))
        broker = f"redis://:{home.secret('valkey')}@{LOOPBACK}:{persistent_port(home, 'valkey')}/0"
        self.secrets = {
            "CHANDLERY_SECRET_KEY": secrets.token_hex(32),
            "CHANDLERY_TELEMETRY_TOKEN": secrets.token_hex(32),
            "CHANDLERY_DATABASE_URL": self.database.url,
            "CHANDLERY_BROKER_URL": broker,
            "CHANDLERY_EMAIL_URL": f"smtp://{LOOPBACK}:{self.mailpit.smtp_port}",
            "CHANDLERY_OIDC_CLIENT_SECRET": "$ecret",
        }
        self.admin("create", "namespace", SYSTEM_NAMESPACE)
        literals = [f"--from-literal={key}={value}" for key, value in self.secrets.items()]
        self.admin("-n", SYSTEM_NAMESPACE, "create", "secret", "generic", "chandlery", *literals)

    def release(self, values):
        """Installs or upgrades. Helm waits for the migration's Job, which is run here."""
        arguments = ("upgrade", "--install", "chandlery", CHART, "--timeout=90s")
        with ThreadPoolExecutor(1) as pool:
            helm = pool.submit(self.helm, *arguments, values=values)
            find = partial(self.cluster.find, JOB, "chandlery-migration", SYSTEM_NAMESPACE)
            eventually(lambda: helm.done() or find())
            assert not helm.done(), helm.result()
            job = find()
            pod = self.kubelet.start(job)
            assert pod.process.wait(90) == 0, pod.log
            self.cluster.replace_status(job | {"status": _completed(job)})
            helm.result()

    def publish_catalog(self):
        """The example production cluster, with its plans published and its store on loopback."""
        for manifest in render_catalog(SHIPPED_CATALOG_DIR, PRODUCTION_CLUSTER):
            if manifest["kind"] == "ServiceDataPlane":
                settings = manifest["spec"]["kubernetes"]
                settings["backupStore"] |= {
                    "endpoint": self.bucket.endpoint,
                    "bucket": self.bucket.name,
                }
                del settings["prometheusUrl"]
            elif manifest["kind"] == "ManagedServicePlan":
                manifest["metadata"]["annotations"]["services.kube-dc.com/console"] = "enabled"
            self.cluster.apply(manifest)

    def equip_for_postgresql(self, crds):
        """Installs the CRDs, the operators, a StorageClass and the keys of the backup store."""
        self.admin("apply", "--server-side", "--recursive", "-f", crds)
        self.admin("create", "namespace", "cnpg-system")
        for operator in FAMILIES["postgresql"].workload.operators:
            deploy_operator(self.cluster, operator, operator.namespace)
        self.cluster.create(make_manifest(STORAGE_CLASS, {"name": "standard"}, provisioner="none"))
        keys = {S3_ACCESS_KEY_ID: minio.KEY_ID, S3_SECRET_ACCESS_KEY: minio.SECRET_KEY}
        metadata = {"name": "backup-store", "namespace": SYSTEM_NAMESPACE}
        self.cluster.create(opaque_secret(metadata, keys))

    def _report_available(self, deployment, namespace, count):
        status = dict.fromkeys(("replicas", "readyReplicas", "availableReplicas"), count)
        self.cluster.patch(
            DEPLOYMENT, deployment, namespace, {"status": status}, subresource="status"
        )

    def scale_up(self, *processes):
        """Starts pods until each Deployment has as many as it asks for."""
        for process in processes:
            deployment = self.admin.named("deployment", f"chandlery-{process}", SYSTEM_NAMESPACE)
            for _ in range(deployment["spec"]["replicas"] - len(self.pods(process))):
                self.kubelet.start(deployment)
        for pod in self.pods(*processes):
            pod.until_ready()
        for process in processes:
            count = len(self.pods(process))
            self._report_available(f"chandlery-{process}", SYSTEM_NAMESPACE, count)

    def pods(self, *processes):
        running = (pod for pod in self.kubelet.pods if pod.process.poll() is None)
        return [pod for pod in running if pod.name.split("-")[1] in processes]

    def active(self, process):
        """Waits for the pod that holds the process's leader election Lease, and returns it."""

        def holding():
            holder = get_lease_holder(self.cluster, f"chandlery-{process}")
            name = holder and holder.identity.partition("@")[0]
            return next((pod for pod in self.pods(process) if pod.name == name), None)

        return eventually(holding)

    def visitor(self):
        return Visitor(self.pods("web"))

    def query(self, statement, *values):
        with psycopg.connect(self.database.url) as connection:
            return connection.execute(statement, values).fetchall()


def _completed(job):
    at = job["metadata"]["creationTimestamp"]
    conditions = [{"type": type_, "status": "True"} for type_ in ("SuccessCriteriaMet", "Complete")]
    return {"startTime": at, "completionTime": at, "succeeded": 1, "conditions": conditions}


@contextmanager
def running_installation():
    with temporary_folder() as folder, ExitStack() as stack:
        yield Installation(folder, stack)
