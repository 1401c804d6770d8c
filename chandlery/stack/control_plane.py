"""The embedded Kubernetes: etcd, the API server, and a few of its own controllers. No nodes."""

from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters import pki
from chandlery.adapters.etcd import Etcd
from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.kube import kubeconfig
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.network import wildcard_addresses
from chandlery.adapters.package_data import DEPLOY_DIR
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.adapters.supervisor import Program, ProgramStage, long_flags
from chandlery.adapters.tools import ETCD, KUBERNETES
from chandlery.stack.daemon import SupervisorDaemon

TOOLS = (ETCD, KUBERNETES)
CONTROLLER_MANAGER = "kube-controller-manager"
_CONTROLLERS = (
    "namespace-controller",
    "garbage-collector-controller",
    "serviceaccount-controller",
    "clusterrole-aggregation-controller",
    "persistentvolumeclaim-protection-controller",
)


@dataclass(frozen=True)
class ApiServer:
    home: Home

    def program(self) -> Program:
        etcd = Etcd(self.home, "etcd")
        name, store = "kube-apiserver", etcd.key_files()
        serving, signing = (
            pki.ensure_key_files(self._folder, holder) for holder in (name, "service-accounts")
        )
        public_host = self.home.public_host
        pki.set_hosts(serving, [public_host] if public_host else [])
        flags = {
            "etcd-servers": f"https://{etcd.address}",
            "etcd-cafile": store.ca,
            "etcd-certfile": store.certificate,
            "etcd-keyfile": store.key,
            # Go listens on IPv6 too when it is given IPv4's wildcard.
            "bind-address": wildcard_addresses()[0] if public_host else LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": self._port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": serving.certificate,
            "tls-private-key-file": serving.key,
            "client-ca-file": serving.ca,
            "anonymous-auth": "false",
            "authorization-mode": "RBAC",
            "audit-policy-file": DEPLOY_DIR / "audit-policy.yaml",
            "audit-log-path": self.home.api_audit_folder / "audit.log",
            "audit-log-maxsize": 20,
            "audit-log-maxbackup": 5,
            "profiling": "false",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": signing.key,
            "service-account-signing-key-file": signing.key,
            "service-cluster-ip-range": "10.96.0.0/24",
            "shutdown-watch-termination-grace-period": "1s",
        }
        return Program(
            name, [KUBERNETES.program(name), *long_flags(flags)], ProgramStage.CONTROL_PLANE
        )

    def connect_as_admin(self) -> Cluster:
        self.write_kubeconfigs()
        return Cluster(self.home.kubeconfig("admin"))

    def write_kubeconfigs(self) -> None:
        """Writes the kubeconfigs that hold client certificates."""
        self._write_admin_kubeconfig("admin", self.home.kubeconfig("admin"))
        self._write_manager_kubeconfig()

    def controller_manager_program(self) -> Program:
        name = CONTROLLER_MANAGER
        flags = {
            "kubeconfig": self._write_manager_kubeconfig(),
            "controllers": ",".join(_CONTROLLERS),
            "leader-elect": "false",
            "secure-port": 0,
        }
        return Program(
            name, [KUBERNETES.program(name), *long_flags(flags)], ProgramStage.APPLICATION
        )

    @property
    def _folder(self) -> Path:
        return self.home.private_folder("kubernetes")

    @property
    def _port(self) -> int:
        return persistent_port(self.home, "kube-apiserver")

    def _write_manager_kubeconfig(self) -> Path:
        path = self._folder / f"{CONTROLLER_MANAGER}.kubeconfig"
        return self._write_admin_kubeconfig(CONTROLLER_MANAGER, path)

    def _write_admin_kubeconfig(self, name: str, path: Path) -> Path:
        keys = pki.ensure_key_files(self._folder, name, group="system:masters")
        pems = (file.read_text() for file in (keys.ca, keys.certificate, keys.key))
        write_private(
            path, kubeconfig.render_with_certificate(f"https://{LOOPBACK}:{self._port}", *pems)
        )
        return path


@dataclass(frozen=True)
class ControlPlane:
    home: Home
    daemon: SupervisorDaemon

    def start(self) -> None:
        etcd = Etcd(self.home, "etcd")
        self.daemon.start(etcd.program())
        self.daemon.wait_until(etcd.is_healthy, "etcd")
        self.daemon.start(ApiServer(self.home).program())

    def connect(self) -> Cluster:
        """Waits for the API server, and returns the administrator's connection."""
        cluster = ApiServer(self.home).connect_as_admin()
        self.daemon.wait_until(cluster.is_ready, "kube-apiserver", "etcd")
        return cluster

    def start_controllers(self) -> None:
        """Starts Kubernetes' controllers. Install the CRDs first: garbage collection is slow to
        discover new kinds."""
        self.daemon.start(ApiServer(self.home).controller_manager_program())
