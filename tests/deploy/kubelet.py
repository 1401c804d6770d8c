"""Runs a stored pod template as a process: its command, its variables and its ServiceAccount.

Each pod gets an address of its own on loopback. There is no image, and no isolation.
"""

import base64
import json
import random
import re
import signal
import subprocess
from itertools import count
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from chandlery.adapters.kube.builtin import SECRET
from chandlery.contract.names import SYSTEM_NAMESPACE
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT
from tests.helpers.waiting import eventually

_MOUNTED_AT = "/var/run/secrets/kubernetes.io/serviceaccount"


def variables_of(container, fields, secret_named):
    """Resolves variables as the kubelet does: `$(NAME)` is an earlier variable, and `$$` is `$`."""
    variables = {}
    for variable in container["env"]:
        source = variable.get("valueFrom", {})
        if field := source.get("fieldRef"):
            value = fields[field["fieldPath"]]
        elif key := source.get("secretKeyRef"):
            values = secret_named(key["name"])
            if key.get("optional") and key["key"] not in values:
                continue
            value = values[key["key"]]
        else:
            value = re.sub(
                r"\$\$|\$\((\w+)\)",
                lambda match: variables.get(match[1], match[0]) if match[1] else "$",
                variable["value"],
            )
        variables[variable["name"]] = value
    return variables


class Pod:
    def __init__(self, name, ip, folder, container, variables):
        self.name, self.ip, self.folder = name, ip, folder
        self._container, self._variables = container, variables
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                **self._launch(container["command"]), stdout=log, stderr=log
            )

    def execute(self, *command):
        result = subprocess.run(
            **self._launch(command), capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def passes(self, probe):
        assert self.process.poll() is None, self.log
        request = self._container[probe]["httpGet"]
        headers = {header["name"]: header["value"] for header in request.get("httpHeaders", [])}
        try:
            return self.get(request["port"], request["path"], headers).status_code == 200
        except requests.ConnectionError:
            return False

    def until_ready(self):
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            if probe in self._container:
                eventually(lambda probe=probe: self.passes(probe))
        return self

    def url(self, port):
        ports = {entry["name"]: entry["containerPort"] for entry in self._container["ports"]}
        return f"http://{self.ip}:{ports[port]}"

    def get(self, port, path, headers=None):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(self.url(port) + path, headers=headers, allow_redirects=False)

    def metric(self, name, **labels):
        """Returns the sample's value, or None if the pod does not export it."""
        families = text_string_to_metric_families(self.get("metrics", "/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return next((x.value for x in samples if (x.name, x.labels) == (name, labels)), None)

    def end(self, signum=signal.SIGTERM):
        self.process.send_signal(signum)
        return self.process.wait(90)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def lines(self):
        return [json.loads(line) for line in self.log.split("\n")[:-1]]

    def _launch(self, command):
        assert command[0] == "chandlery"
        return {"args": [*FROM_CHECKOUT, *command[1:]], "env": self._variables, "cwd": CHECKOUT}


class Kubelet:
    def __init__(self, folder, admin):
        self._folder, self._admin, self._numbers = folder, admin, count(1)
        self._network = "127.{}.{}".format(*random.SystemRandom().sample(range(1, 255), 2))
        self.pods = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pod in self.pods:
            pod.process.terminate()
        for pod in self.pods:
            pod.process.wait(90)

    def start(self, workload):
        spec, number = workload["spec"]["template"]["spec"], next(self._numbers)
        name, ip = f"{workload['metadata']['name']}-{number}", f"{self._network}.{number}"
        (container,), folder = spec["containers"], self._folder / name
        (folder / "tmp").mkdir(parents=True)
        if spec["automountServiceAccountToken"]:
            self._mount(spec["serviceAccountName"], folder)
        fields = {"metadata.name": name, "status.podIP": ip}
        declared = variables_of(container, fields, self._secret)
        host, _, port = self._admin.api.configuration.host.removeprefix("https://").partition(":")
        variables = {
            **{
                key: str(folder) if value == _MOUNTED_AT else value
                for key, value in declared.items()
            },
            "KUBERNETES_SERVICE_HOST": host,
            "KUBERNETES_SERVICE_PORT": port,
            "TMPDIR": str(folder / "tmp"),
            # Under a file, so that whatever tries to make a home fails.
            "HOME": str(folder / "log" / "home"),
            "CHANDLERY_HOME": str(folder / "log" / "home"),
        }
        self.pods.append(Pod(name, ip, folder, container, variables))
        return self.pods[-1]

    def _mount(self, account, folder):
        (folder / "token").write_text(self._admin.issue_token(account, SYSTEM_NAMESPACE, 3600))
        (folder / "ca.crt").write_text(Path(self._admin.api.configuration.ssl_ca_cert).read_text())

    def _secret(self, name):
        data = self._admin.get(SECRET, name, SYSTEM_NAMESPACE)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}
