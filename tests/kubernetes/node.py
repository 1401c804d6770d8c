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
from tests.helpers.stack import free_port, open_folder
from tests.kubernetes import kubelet
from tests.kubernetes.processes import Pod
from tests.kubernetes.stage import condition, name_of
from tests.kubernetes.subject import Subject
from tests.kubernetes.world import PROJECT

RCLONE = Toolset("rclone", ("rclone==1.72.1",))
_POD_NAME = "statefulset.kubernetes.io/pod-name"
_NOT_RUN = {"exporter"}


@contextmanager
def running_node(world, tools, programs=None):
    """Yields a `Node`. `programs` maps a path in an image to the local program that replaces it."""
    ensure_installed([RCLONE, tools])
    with open_folder() as folder, mock.patch.object(kubelet, "play"):
        node = Node(world, folder, tools, programs or {})
        try:
            yield node
        finally:
            node.close()


def final_backup(subject):
    backups = subject.world.admin.items(
        ServiceBackup.API, PROJECT, f"{Label.SERVICE_UID}={subject.uid}"
    )
    [final] = [backup for backup in backups if backup["spec"]["origin"] == "Final"]
    return final


class Node:
    def __init__(self, world, folder, tools, programs):
        self.world, self.stage, self.folder = world, world.stage, folder
        folders = (toolset.prefix / "bin" for toolset in (tools, RCLONE))
        self.path = os.pathsep.join([os.defpath, *map(str, folders)])
        self.pods, self._jobs, self._revisions, self._made = {}, {}, {}, []
        self.down = set()
        """The names of pods that are not started again."""
        self._ports = defaultdict(free_port)
        self._api = world.admin.api.configuration
        self._names = programs | {"https://kubernetes.default.svc": self._api.host}
        self.stage.next_turn()
        self._foreign = {_uid(item) for api in (STATEFUL_SET, JOB) for item in self.stage.all(api)}

    def create(self, case, **spec):
        self._made.append(Subject(self.world, replace(case, play=self.play), **spec))
        return self._made[-1].ready()

    def restore(self, subject, backup, **target):
        status, copy = subject.restore(backup, **target)
        self._made += [copy] if copy else []
        return status, copy

    def close(self):
        try:
            for subject in self._made:
                if self.world.find(subject.service):
                    subject.delete()
        finally:
            for pod in (*self.pods.values(), *self._jobs.values()):
                pod.kill()

    def claim(self, name):
        return self.folder / "claims" / name

    def secret(self, name):
        return secret_values(self.stage.get(SECRET, name))

    def account(self, name):
        token = self.world.admin.issue_token(name, self.stage.namespace, 3600)
        return {"token": token, "ca.crt": Path(self._api.ssl_ca_cert).read_text()}

    def route(self, host):
        """Returns the address and port of each ready pod behind the host's Service."""
        self.stage.next_turn()
        service = self.stage.get(SERVICE, host.partition(".")[0])
        assert service, f"{host} does not resolve."
        port = self._ports[_uid(service), self._target(service, service["spec"]["ports"][0])]
        return {
            name_of(pod): (_address(name_of(pod)), port)
            for pod in self.stage.all(POD, service["spec"]["selector"])
            if is_condition_true(pod, "Ready")
        }

    def play(self, stage):
        for claim in stage.all(VOLUME_CLAIM):
            stage.bind(claim)
        wanted = set()
        for stateful_set in stage.all(STATEFUL_SET):
            if _uid(stateful_set) not in self._foreign:
                wanted |= self._run_set(stateful_set)
        for name in self.pods.keys() - wanted:
            self.remove(name)
        for job in stage.all(JOB):
            if _uid(job) not in self._foreign and not job["status"].get("conditions"):
                self._run_job(job)

    def remove(self, name):
        self.pods.pop(name).stop()
        if pod := self.stage.get(POD, name):
            self.stage.delete(POD, pod)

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
            self.stage.create(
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
        pod = self.stage.get(POD, name)
        if [item["status"] for item in pod["status"].get("conditions", [])] != [str(ready)]:
            self.stage.status(POD, pod, phase="Running", conditions=[condition("Ready", ready)])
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
        for service in self.stage.all(SERVICE, {Label.SERVICE_UID: _uid(owner)}):
            selector = service["spec"]["selector"]
            chosen = [selector.get(_POD_NAME), *map(name_of, self.stage.all(POD, selector)), "-0"]
            host = f"{name_of(service)}.{self.stage.namespace}.svc.cluster.local"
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
            for owner in self.stage.all(STATEFUL_SET, {Label.SERVICE_UID: _uid(service)})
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
                kubelet.end_job(self.stage, job, process.last_words or "It failed.")
                return
        kubelet.end_job(self.stage, job, None)


def _uid(manifest):
    return get_labels(manifest).get(Label.SERVICE_UID)


def _address(pod):
    return f"127.0.0.{int(pod.rpartition('-')[2]) + 1}"
