"""Runs a pod's containers as processes of this machine, with the commands that were rendered.

Each mount is a folder, so paths, hosts and ports are rewritten wherever they appear.
"""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

from chandlery.adapters.files import (
    engine_account,
    make_folder,
    read_last_line,
    subprocess_user_options,
    write_private,
)
from chandlery.contract.meta import get_path

ACCOUNT = engine_account()


def rewrite(text, names):
    """Replaces names in the text, as whole words only: a password may contain a port's digits."""
    if not names:
        return text
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w}}])({pattern})(?!\w)", lambda match: names[match[1]], text)


def _bind_to_address(name, text, address):
    """In a pod a server listens on every address. Here it gets one on loopback."""
    if name in ("server.conf", "sentinel.conf"):
        return f"{text}bind {address}\n"
    return text.replace("[server]\n", f"[server]\nHTTP_ADDR = {address}\n")


class Process:
    def __init__(self, pod, container):
        self.pod, self.container = pod, container
        self.log = pod.node.folder / f"{pod.name}.{container['name']}.log"
        command = [argument.replace("$$", "$") for argument in container["command"]]
        with self.log.open("ab") as log:
            # The image's init has nothing to do where this is not process 1.
            arguments = command[command.index("--") + 1 :] if command[0] == "dumb-init" else command
            self.child = subprocess.Popen(
                self._rewrite_command(arguments),
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._process_options(),
            )

    def succeeds(self, action):
        """Runs a probe's or a hook's command, and returns whether it succeeded."""
        command = self._rewrite_command(action["exec"]["command"])
        return not subprocess.run(
            command, capture_output=True, check=False, **self._process_options()
        ).returncode

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, number)

    @property
    def last_log_line(self):
        return read_last_line(self.log)

    def _rewrite_command(self, command):
        is_script = command[0] == "sh"
        return command if is_script else [rewrite(argument, self.pod.names) for argument in command]

    def _process_options(self):
        variables = {
            variable["name"]: self.pod.value_of(variable)
            for variable in self.container.get("env", [])
        }
        environment = {"PATH": self.pod.path, "TMPDIR": str(self.pod.folder)} | variables
        return {"env": environment, "cwd": self.pod.folder, **subprocess_user_options(ACCOUNT)}


class Pod:
    """A pod run as processes. `node` provides claims and Secrets, `names` hosts and ports."""

    def __init__(self, node, name, spec, address, names):
        self.node, self.name, self.spec, self.address = node, name, spec, address
        self.path, self.running = node.path, {}
        shutil.rmtree(node.folder / "pods" / name, ignore_errors=True)
        self.folder = make_folder(node.folder / "pods" / name, owner=ACCOUNT)
        self.volumes = {volume["name"]: self._volume(volume) for volume in spec["volumes"]}
        self.containers = [*spec.get("initContainers", []), *spec["containers"]]
        self.names = names | {
            mount["mountPath"]: str(self.volumes[mount["name"]])
            for container in self.containers
            for mount in container.get("volumeMounts", [])
        }
        self.renew_mounts()

    def value_of(self, variable):
        if source := get_path(variable, "valueFrom.secretKeyRef"):
            return self.node.secret(source["name"])[source["key"]]
        if get_path(variable, "valueFrom.fieldRef.fieldPath") == "metadata.name":
            return self.name
        if get_path(variable, "valueFrom.fieldRef.fieldPath") == "status.podIP":
            return self.address
        return rewrite(variable.get("value", "").replace("$$", "$"), self.names)

    def renew_mounts(self):
        for volume in (item for item in self.spec["volumes"] if "secret" in item):
            files = self.node.secret(volume["secret"]["secretName"])
            # The kubelet swaps them all at once. Here, marks follow what they stand for.
            for name in sorted(files, key=lambda key: key.endswith(".mark")):
                text = files[name]
                if name.endswith((".conf", ".ini")):
                    text = _bind_to_address(name, rewrite(text, self.names), self.address)
                write_private(self.volumes[volume["name"]] / name, text, ACCOUNT)

    def start(self, container):
        self.running[container["name"]] = Process(self, container)
        return self.running[container["name"]]

    def stop(self):
        """As the kubelet does: each container has its hook run, and is then asked to end."""
        hooked = [process for process in self.running.values() if "lifecycle" in process.container]
        for process in self.running.values():
            if process not in hooked:
                process.child.terminate()
        for process in hooked:
            process.succeeds(process.container["lifecycle"]["preStop"])
            process.child.terminate()
        for process in self.running.values():
            process.child.wait(60)
        self.kill()

    def kill(self):
        for process in self.running.values():
            process.signal(signal.SIGKILL)
            process.child.wait()

    def _volume(self, volume):
        if claim := get_path(volume, "persistentVolumeClaim.claimName"):
            return make_folder(self.node.claim(claim), owner=ACCOUNT)
        folder = make_folder(self.folder / volume["name"], owner=ACCOUNT)
        if "projected" in volume:
            for name, text in self.node.account(self.spec["serviceAccountName"]).items():
                write_private(folder / name, text, ACCOUNT)
        return folder
