"""Runs the real Helm on this checkout's chart."""

import json
import subprocess

import yaml

from chandlery.adapters.tools import HELM, ensure_installed
from chandlery.contract.names import SYSTEM_NAMESPACE
from tests.helpers.stack import CHECKOUT

CHART = CHECKOUT / "deploy" / "chart"
HOST = "databases.demo.example"
MINIMAL_VALUES = {
    "url": f"https://{HOST}",
    "kubernetesApi": {"url": "https://kubernetes.demo.example"},
    "image": {"repository": "registry.demo.example/chandlery"},
}


class Helm:
    def __init__(self, folder, kubeconfig=None):
        ensure_installed([HELM])
        self._folder = folder
        self._environment = {
            "HOME": str(folder),
            "KUBECONFIG": str(kubeconfig or folder / "no-cluster"),
            "HELM_NAMESPACE": SYSTEM_NAMESPACE,
        }

    def attempt(self, *arguments, values=None):
        if values is not None:
            file = self._folder / "values.json"
            file.write_text(json.dumps(MINIMAL_VALUES | values))
            arguments = (*arguments, "--values", file)
        return subprocess.run(
            [HELM.program("helm"), *arguments],
            env=self._environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def __call__(self, *arguments, values=None):
        result = self.attempt(*arguments, values=values)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def render(self, values, chart=CHART):
        text = self("template", "chandlery", chart, values=values)
        return {
            name_of(manifest): manifest
            for manifest in yaml.load_all(text, yaml.CSafeLoader)
            if manifest
        }


def name_of(manifest):
    metadata = manifest["metadata"]
    return manifest["kind"], metadata.get("namespace", ""), metadata["name"]
