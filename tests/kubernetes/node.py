"""A replacement for the fake kubelet that runs our StatefulSets and Jobs as real processes."""

import os
import ssl
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import urllib3

from chandlery.adapters.kube.builtin import (
    JOB,
    POD,
    SECRET,
    SERVICE,
    STATEFUL_SET,
    VOLUME_CLAIM,
    get_labels,
    secret_values,
)
from chandlery.adapters.tools import Toolset, ensure_installed
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.names import Label
from chandlery.controller.planes.kubernetes.live_objects import is_condition_true
from chandlery.controller.planes.kubernetes.objects import fingerprint
from tests.helpers.stack import free_port, temporary_folder
from tests.kubernetes import kubelet
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.processes import Pod
from tests.kubernetes.simulator import condition, name_of
from tests.kubernetes.subject import Subject

RCLONE = Toolset("rclone", ("rclone==1.72.1",))
_POD_NAME = "statefulset.kubernetes.io/pod-name"
_NOT_RUN = {"exporter"}


@contextmanager
def running_node(env, tools, programs=None):
    """Yields a `Node`. `programs` maps a path in an image to the local program that replaces it."""
    ensure_installed([RCLONE, tools])
    with temporary_folder() as folder, mock.patch.object(kubelet, "simulate"):
        node = Node(env, folder, tools, programs or {})
        try:
            yield node
        finally:
            node.close()


def final_backup(subject):
    backups = subject.env.admin.items(
        ServiceBackup.API, PROJECT, f"{Label.SERVICE_UID}={subject.uid}"
    )
    [final] = [backup for backup in backups if backup["spec"]["origin"] == "Final"]
    return final


class Node:
    def __init__(self, env, folder, tools, programs):
        self.env, self.simulator, self.folder = env, env.simulator, folder
        folders = (toolset.prefix / "bin" for toolset in (tools, RCLONE))
        self.path = os.pathsep.join([os.defpath, *map(str, folders)])
        self.pods, self._jobs, self._revisions, self._made = {}, {}, {}, []
        self.down = set()
        """The names of pods that are not started again."""
        self._ports = defaultdict(free_port)
        self._api = env.admin.api.configuration
        self._names = programs | {"https://kubernetes.default.svc": self._api.host}
        self.simulator.clear_cache()
        self._foreign = {
            _uid(item) for api in (STATEFUL_SET, JOB) for item in self.simulator.all(api)
        }

    def create(self, case, **spec):
        self._made.append(Subject(self.env, replace(case, simulate=self.simulate), **spec))
        return self._made[-1].ready()

    def restore(self, subject, backup, **target):
        status, copy = subject.restore(backup, **target)
        self._made += [copy] if copy else []
        return status, copy

    def close(self):
        try:
            for subject in self._made:
                if self.env.find(subject.service):
                    subject.delete()
        finally:
            for pod in (*self.pods.values(), *self._jobs.values()):
                pod.kill()

    def claim(self, name):
        return self.folder / "claims" / name

    def secret(self, name):
        return secret_values(self.simulator.get(SECRET, name))

    def account(self, name):
        token = self.env.admin.issue_token(name, self.simulator.namespace, 3600)
        return {"token": token, "ca.crt": Path(self._api.ssl_ca_cert).read_text()}

    def route(self, host):
        """Returns the address and port of each ready pod behind the host's Service."""
        self.simulator.clear_cache()
        service = self.simulator.get(SERVICE, host.partition(".")[0])
        assert service, f"{host} does not resolve."
        port = self._ports[_uid(service), self._target(service, service["spec"]["ports"][0])]
        return {
            name_of(pod): (_address(name_of(pod)), port)
            for pod in self.simulator.all(POD, service["spec"]["selector"])
            if is_condition_true(pod, "Ready")
        }

    def simulate(self, simulator):
        for claim in simulator.all(VOLUME_CLAIM):
            simulator.bind(claim)
        wanted = set()
        for stateful_set in simulator.all(STATEFUL_SET):
            if _uid(stateful_set) not in self._foreign:
                wanted |= self._run_set(stateful_set)
        for name in self.pods.keys() - wanted:
            self.remove(name)
        for job in simulator.all(JOB):
            if _uid(job) not in self._foreign and not job["status"].get("conditions"):
                self._run_job(job)

    def remove(self, name):
        self.pods.pop(name).stop()
        if pod := self.simulator.get(POD, name):
            self.simulator.delete(POD, pod)

    def _run_set(self, owner):
        template = owner["spec"]["template"]
        names = [f"{name_of(owner)}-{n}" for n in range(owner["spec"]["replicas"])]
        ready = [self._run_pod(owner, name) for name in names]
        old = [name for name in names if self._revisions[name] != fingerprint(template)]
        if old and all(ready):
            self.remove(old[-1])
        return set(names)

    def _run_pod(self, owner, name):
        template = owner["spec"]["template"]
        if name not in self.pods:
            claims = [
                {"name": claim, "persistentVolumeClaim": {"claimName": f"{claim}-{name}"}}
                for claim in map(name_of, owner["spec"].get("volumeClaimTemplates", []))
            ]
            spec = template["spec"] | {"volumes": template["spec"]["volumes"] + claims}
            labels = template["metadata"]["labels"] | {_POD_NAME: name}
            self.simulator.create(
                POD, name, owner, labels, template["metadata"]["annotations"], spec=spec
            )
            self.pods[name] = Pod(self, name, spec, _address(name), self._names_for(owner, name))
            self._revisions[name] = fingerprint(template)
        pod = self.pods[name]
        pod.renew_mounts()
        ready = name not in self.down
        for container in (c for c in pod.containers if c["name"] not in _NOT_RUN and ready):
            process = pod.running.get(container["name"])
            if process is None or process.child.poll() is not None:
                process = pod.start(container)
            ready = ready and self._passes(owner, process)
        return self._mark(name, ready)

    def _mark(self, name, ready):
        pod = self.simulator.get(POD, name)
        if [item["status"] for item in pod["status"].get("conditions", [])] != [str(ready)]:
            self.simulator.status(POD, pod, phase="Running", conditions=[condition("Ready", ready)])
        return ready

    def _passes(self, owner, process):
        probe = process.container.get("readinessProbe")
        if probe is None or "exec" in probe:
            return probe is None or process.succeeds(probe)
        port, path = self._ports[_uid(owner), probe["httpGet"]["port"]], probe["httpGet"]["path"]
        trust = ssl.create_default_context(cafile=process.pod.volumes["tls"] / "ca.crt")
        with (
            suppress(urllib3.exceptions.HTTPError),
            urllib3.PoolManager(ssl_context=trust, retries=False, timeout=5) as pool,
        ):
            return pool.request("GET", f"https://{process.pod.address}:{port}{path}").status == 200
        return False

    def _names_for(self, owner, pod):
        """Maps Services' hosts and ports to those of the selected pod, or the first member."""
        names = self._names | {"localhost": _address(pod)}
        for service in self.simulator.all(SERVICE, {Label.SERVICE_UID: _uid(owner)}):
            selector = service["spec"]["selector"]
            chosen = [
                selector.get(_POD_NAME),
                *map(name_of, self.simulator.all(POD, selector)),
                "-0",
            ]
            host = f"{name_of(service)}.{self.simulator.namespace}.svc.cluster.local"
            names[host] = _address(next(filter(None, chosen)))
            for port in service["spec"]["ports"]:
                target = self._target(service, port)
                names[str(target)] = str(self._ports[_uid(owner), target])
                names.setdefault(str(port["port"]), names[str(target)])
        return names

    def _target(self, service, port):
        """Returns the number of the target port, which the Service may give by name."""
        numbers = {
            entry["name"]: entry["containerPort"]
            for owner in self.simulator.all(STATEFUL_SET, {Label.SERVICE_UID: _uid(service)})
            for container in owner["spec"]["template"]["spec"]["containers"]
            for entry in container.get("ports", [])
        }
        return numbers.get(port["targetPort"], port["targetPort"])

    def _run_job(self, job):
        """Advances the Job by one container at a time, without retries."""
        key, template = job["metadata"]["uid"], job["spec"]["template"]
        if key not in self._jobs:
            names = self._names_for(job, "-0")
            self._jobs[key] = Pod(self, name_of(job), template["spec"], _address("-0"), names)
        pod = self._jobs[key]
        for step in pod.containers:
            process = pod.running.get(step["name"]) or pod.start(step)
            if process.child.poll() is None:
                return
            if process.child.returncode:
                kubelet.end_job(self.simulator, job, process.last_log_line or "It failed.")
                return
        kubelet.end_job(self.simulator, job, None)


def _uid(manifest):
    return get_labels(manifest).get(Label.SERVICE_UID)


def _address(pod):
    return f"127.0.0.{int(pod.rpartition('-')[2]) + 1}"
