"""Runs two real members with a workload's option file, and its Jobs' scripts against them."""

import base64
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import pymysql

from chandlery.adapters import pki
from chandlery.adapters.files import read_tail
from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.mysql.local.server import TOOLS
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.credentials import generate_secrets, get_password
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.kubernetes.backup_locations import BACKUP_ENCRYPTION_KEY
from chandlery.controller.planes.kubernetes.instance_spec import (
    BackupManifest,
    BucketFolder,
    InstanceLogin,
    InstanceSpec,
    RestoreOrigin,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN
from tests.helpers import catalog
from tests.helpers.waiting import eventually

PRIMARY, REPLICA = HOSTS = ("127.0.0.1", "127.0.0.2")
OWNER = InstanceLogin("owner", "app", "p@ss:w/o#r%d,= ?'\\\"$(x)", None)
READER = InstanceLogin("readonly", "readonly", "reads", UserAccess.READ_ONLY)
SETTINGS = {"sql_mode": "NO_ENGINE_SUBSTITUTION", "max_connections": "12"}

# The joiner begins with a copy of the donor's files, so Galera need only send what came after.
_STATE_TRANSFER = """#!/bin/bash
while (($#)); do
  case $1 in --role) role=$2 ;; --gtid) gtid=$2 ;; --datadir) data=$2 ;; esac
  shift
done
if [[ $role == donor ]]; then echo "done $gtid"; exit; fi
echo "ready nowhere"
awk '/^uuid/ { uuid = $2 } /^seqno/ { print uuid ":" $2 }' "$data/copied.dat"
"""


class SqlCluster:
    def __init__(self, folder, database="app", owner=OWNER):
        self.folder, self.workload, self.processes = folder, FAMILIES[self.family].workload, []
        self.path = f"{self.programs()}:{os.environ['PATH']}"
        home = Home(folder / "home")
        self.port, self.group_port, self.spare_port = (persistent_port(home, key) for key in "abc")
        secrets = generate_secrets("db", [ADMIN_LOGIN])
        configuration = EffectiveConfiguration(
            engine_version=self.workload.version_series[-1],
            instances=len(HOSTS),
            cpu="1",
            memory="128Mi",
            storage="1Gi",
            parameters={"database": database},
            deletion_policy="Delete",
            settings=SETTINGS,
        )
        plan = catalog.plan(f"{self.family}-production").spec
        self.instance = InstanceSpec(
            engine=Engine(
                EngineId("shop", "db", "1"), configuration, plan, secrets, provisioned=True
            ),
            name="db",
            data_id="",
            release=configuration.engine_version,
            is_serving=True,
            is_drill=False,
            origin=None,
            store=BucketFolder(
                endpoint="https://s3.example.com", bucket="b", region="r", root="db", secret="s"
            ),
            logins=[owner, READER],
            dropped_usernames=[],
            tenants_blocked=False,
            retained=False,
            superuser_password=None,
            plane_settings=KubernetesSettings(),
            tls=pki.issue_certificate(
                pki.KeyPair(secrets["ca.crt"], secrets["ca.key"]), "db", hosts=HOSTS
            ),
        )
        self.root = InstanceLogin(
            ADMIN_LOGIN, "root", get_password(self.instance.engine, ADMIN_LOGIN), None
        )
        self.keys = {
            "ca.crt": secrets["ca.crt"],
            "tls.crt": self.instance.tls.certificate,
            "tls.key": self.instance.tls.key,
        }
        for name, text in self.keys.items():
            (folder / name).write_text(text)

    def connect(self, login, host=PRIMARY, database=None):
        return pymysql.connect(
            host=host,
            port=self.port,
            user=login.username,
            password=login.password,
            database=database,
            ssl=ssl.create_default_context(cadata=self.keys["ca.crt"]),
            autocommit=True,
        )

    def query(self, login, *statements, host=PRIMARY, database=None):
        with self.connect(login, host, database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()

    def run(self, instance, name, work=None, timeout=20, backup_key="the source's"):
        """Runs that Job's pod as a kubelet would, but for the steps that reach the bucket.

        Returns its last line of output if it failed.
        """
        wanted = self.workload.build_manifests(instance) + self.workload.build_backup_manifests(
            instance, "one"
        )
        if name == "load":
            backup = BackupManifest(
                name="one", id="one", folders=[], facts={}, size_bytes=1, parameters={}
            )
            origin = RestoreOrigin(engine=instance.engine.id, store=instance.store, backup=backup)
            wanted = self.workload.build_restore_manifests(
                replace(instance, is_serving=False, origin=origin)
            )
        secrets = {
            instance.tls_secret: self.keys,
            instance.store.secret: {BACKUP_ENCRYPTION_KEY: backup_key},
        } | {
            manifest["metadata"]["name"]: {
                key: base64.b64decode(value).decode() for key, value in manifest["data"].items()
            }
            for manifest in wanted
            if manifest["kind"] == "Secret"
        }
        [pod] = [
            manifest["spec"]["template"]["spec"]
            for manifest in wanted
            if manifest["kind"] == "Job" and manifest["metadata"]["name"].startswith(f"db-{name}")
        ]
        with ExitStack() as stack:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
            folders = {
                volume["name"]: self.mount(volume, root, secrets) for volume in pod["volumes"]
            }
            folders["work"] = work or folders["work"]
            for step in pod["initContainers"] + pod["containers"]:
                command = [_unescape(argument) for argument in step["command"]]
                if command[0] == "rclone":
                    continue
                command[0] = sys.executable if command[0] == "python3" else command[0]
                options = {"env": self.environment(step, folders, secrets, timeout), "cwd": root}
                if step.get("restartPolicy") == "Always":
                    stack.callback(
                        stack.enter_context(subprocess.Popen(command, **options)).terminate
                    )
                    continue
                result = subprocess.run(
                    command, capture_output=True, text=True, timeout=180, check=False, **options
                )
                output = result.stdout + result.stderr
                assert not any(login.password in output for login in (self.root, OWNER)), output
                if result.returncode:
                    print(output)
                    return output.strip().rpartition("\n")[2] or "Nothing said."
        return None

    def mount(self, volume, root, secrets):
        first_member = "persistentVolumeClaim" in volume
        folder = self.folder / PRIMARY if first_member else root / volume["name"]
        folder.mkdir(exist_ok=True)
        if source := volume.get("secret"):
            values = secrets[source["secretName"]]
            for item in source.get("items") or [{"key": key, "path": key} for key in values]:
                (folder / item["path"]).parent.mkdir(parents=True, exist_ok=True)
                (folder / item["path"]).write_text(values[item["key"]])
        return folder

    def environment(self, step, folders, secrets, timeout):
        paths = {mount["mountPath"]: str(folders[mount["name"]]) for mount in step["volumeMounts"]}
        overrides = {
            "HOST": PRIMARY,
            "MEMBER": PRIMARY,
            "MEMBERS": " ".join(HOSTS),
            "PORT": str(self.port),
            "TIMEOUT_SECONDS": str(timeout),
        }
        variables = {"PATH": self.path, "TMPDIR": str(self.folder)}
        for variable in step["env"]:
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                value = secrets[reference["name"]][reference["key"]]
            else:
                value = _unescape(variable["value"])
                mounted = next(filter(value.startswith, paths), None)
                value = value.replace(mounted, paths[mounted], 1) if mounted else value
            variables[variable["name"]] = overrides.get(variable["name"], value)
        return variables

    def apply(self, instance):
        self.simulate_operator(instance)
        assert self.run(instance, "logins") is None

    def simulate_operator(self, instance):
        """Does the operator's part in managing logins."""

    def write_options(self, host, rendered, more):
        options = {
            "datadir": self.folder / host,
            "tmpdir": self.folder,
            "log_error": self.folder / f"{host}.log",
            "socket": "",
            "bind_address": host,
            "port": self.port,
            "skip_name_resolve": "ON",
            "ssl_ca": self.folder / "ca.crt",
            "ssl_cert": self.folder / "tls.crt",
            "ssl_key": self.folder / "tls.key",
            **({"user": "root"} if os.geteuid() == 0 else {}),
            **more,
        }
        file = self.folder / f"{host}.cnf"
        file.write_text(
            rendered + "".join(f'{key} = "{value}"\n' for key, value in options.items())
        )
        return f"--defaults-file={file}"

    def launch(self, host, *command):
        first = self.folder / "first.sql"
        first.write_text(
            "SET sql_log_bin = 0;\n"
            f"CREATE USER IF NOT EXISTS root IDENTIFIED BY '{self.root.password}';\n"
            "GRANT ALL ON *.* TO root WITH GRANT OPTION;\n"
            "DROP USER IF EXISTS root@localhost;\n"
        )
        self.processes.append(self.call(subprocess.Popen, *command))
        self.until(host, "SELECT 1")

    def until(self, host, query):
        def holds():
            log = partial(read_tail, self.folder / f"{host}.log", 2000)
            if self.processes[-1].poll() is not None:
                raise RuntimeError(log())
            try:
                assert self.query(self.root, query, host=host) == ((1,),), log()
            except pymysql.Error as error:
                raise AssertionError(log()) from error
            return True

        eventually(holds)

    def call(self, runner, *command):
        return runner(command, env={"PATH": self.path}, cwd=self.folder, stdout=subprocess.DEVNULL)

    def rendered(self, kind, instance=None):
        return [
            manifest
            for manifest in self.workload.build_manifests(instance or self.instance)
            if manifest["kind"] == kind
        ]

    def stop(self):
        while self.processes:
            with self.processes.pop() as process:
                process.kill()


def _unescape(text):
    return text.replace("$$", "$")


class Galera(SqlCluster):
    family = "mariadb"
    provider = "/usr/lib/galera/libgalera_smm.so"

    def programs(self):
        (script := self.folder / "wsrep_sst_copied").write_text(_STATE_TRANSFER)
        script.chmod(0o755)
        return f"{self.folder}:/usr/sbin"

    def start(self):
        [mariadb] = self.rendered("MariaDB")
        self.privileges, files = {}, {}
        for host in HOSTS:
            group = {
                "require_secure_transport": "ON",
                "innodb_log_file_size": "16M",
                "binlog_format": "row",
                "innodb_autoinc_lock_mode": 2,
                "wsrep_provider": self.provider,
                "wsrep_cluster_address": f"gcomm://{PRIMARY}:{self.group_port}",
                "wsrep_node_address": host,
                "wsrep_provider_options": f"gmcast.listen_addr=tcp://{host}:{self.group_port};"
                f"ist.recv_addr={host}:{self.spare_port};gcache.size=16M",
                "wsrep_sst_method": "copied",
            }
            files[host] = self.write_options(host, mariadb["spec"]["myCnf"], group)
        founding, first = ("mariadbd", files[PRIMARY], "--wsrep-on", "--wsrep-new-cluster"), []
        # Like the image, it leaves alone a volume that has data.
        if not (self.folder / PRIMARY).exists():
            self.call(subprocess.check_call, "mariadb-install-db", files[PRIMARY], "--skip-test-db")
            first = [f"--init-file={self.folder}/first.sql"]
        self.launch(PRIMARY, *founding, *first)
        with self.processes.pop() as process:
            process.terminate()
        shutil.copytree(self.folder / PRIMARY, self.folder / REPLICA)
        shutil.copy(self.folder / REPLICA / "grastate.dat", self.folder / REPLICA / "copied.dat")
        self.launch(PRIMARY, *founding)
        self.launch(REPLICA, "mariadbd", files[REPLICA], "--wsrep-on")
        self.until(
            REPLICA,
            "SELECT variable_value = 2 FROM information_schema.global_status"
            " WHERE variable_name = 'wsrep_cluster_size'",
        )

    def simulate_operator(self, instance):
        """Runs the statements of the operator's User and Grant controllers."""
        secrets = {
            secret["metadata"]["name"]: secret["data"]
            for secret in self.rendered("Secret", instance)
        }
        for spec in (user["spec"] for user in self.rendered("User", instance)):
            reference = spec["passwordHashSecretKeyRef"]
            hashed = base64.b64decode(secrets[reference["name"]][reference["key"]]).decode()
            rest = f"'{spec['name']}'@'{spec['host']}' IDENTIFIED BY PASSWORD '{hashed}'"
            rest += f" WITH MAX_USER_CONNECTIONS {spec['maxUserConnections']}"
            self.query(self.root, f"CREATE USER IF NOT EXISTS {rest}", f"ALTER USER {rest}")
        before, self.privileges = self.privileges, {}
        for spec in (grant["spec"] for grant in self.rendered("Grant", instance)):
            scope, who = f"`{spec['database']}`.*", f"'{spec['username']}'@'{spec['host']}'"
            if gone := set(before.get((scope, who), [])) - set(spec["privileges"]):
                self.query(self.root, f"REVOKE {','.join(gone)} ON {scope} FROM {who}")
            self.query(self.root, f"GRANT {','.join(spec['privileges'])} ON {scope} TO {who}")
            self.privileges[scope, who] = spec["privileges"]


class GroupReplication(SqlCluster):
    family = "mysql"

    def programs(self):
        ensure_installed([TOOLS])
        return TOOLS.prefix / "bin"

    def start(self):
        [cluster] = self.rendered("InnoDBCluster")
        ports = {PRIMARY: self.group_port, REPLICA: self.spare_port}
        restored = (self.folder / PRIMARY).exists()
        if restored:  # The operator has the others clone it.
            without_identity = shutil.ignore_patterns("auto.cnf")
            shutil.copytree(self.folder / PRIMARY, self.folder / REPLICA, ignore=without_identity)
        for number, host in enumerate(HOSTS, 1):
            group = {
                "server_id": number,
                "report_host": host,
                "gtid_mode": "ON",
                "enforce_gtid_consistency": "ON",
                "mysqlx": "OFF",
                "innodb_redo_log_capacity": "16M",
                "plugin_load_add": "group_replication.so;auth_socket.so",
                "loose_group_replication_group_name": "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa",
                "loose_group_replication_start_on_boot": "OFF",
                "loose_group_replication_local_address": f"{PRIMARY}:{ports[host]}",
                "loose_group_replication_group_seeds": f"{PRIMARY}:{self.group_port}",
                "loose_group_replication_ssl_mode": "REQUIRED",
                "loose_group_replication_recovery_use_ssl": "ON",
            }
            file = self.write_options(host, cluster["spec"]["mycnf"], group)
            if not restored:
                self.call(subprocess.check_call, "mysqld", file, "--initialize-insecure")
            self.launch(host, "mysqld", file, f"--init-file={self.folder}/first.sql")
            self.query(
                self.root,
                f"SET GLOBAL group_replication_bootstrap_group = {host == PRIMARY}",
                f"START GROUP_REPLICATION USER = 'root', PASSWORD = '{self.root.password}'",
                host=host,
            )
            self.until(
                host,
                f"SELECT count(*) = {number} FROM performance_schema.replication_group_members"
                " WHERE member_state = 'ONLINE'",
            )


CLUSTER_CLASSES = {"mariadb": Galera, "mysql": GroupReplication}
