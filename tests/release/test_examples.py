"""The examples in the release's docs run, as they were written, under today's code."""

import json
import shlex
import subprocess
import threading
from contextlib import contextmanager

import pytest
import urllib3
import yaml

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT, clean_environment
from tests.release import checkout

pytestmark = pytest.mark.slow
ORDERS = manifests.service("orders")


@contextmanager
def approving(upgraded):
    """Plays the provider, who approves every request for `orders`."""
    stopped = threading.Event()
    url = f"{upgraded.stack.url}/api/v1/approvals"
    headers = {"Authorization": f"Bearer {upgraded.tokens['provider']}"}

    def approve():
        while not stopped.wait(1):
            for request in urllib3.request("GET", url, headers=headers).json()["items"]:
                if request["service"] == "orders":
                    address = f"{url}/acme-shop/{request['name']}/approve"
                    urllib3.request("POST", address, json={}, headers=headers)

    provider = threading.Thread(target=approve)
    provider.start()
    try:
        yield
    finally:
        stopped.set()
        provider.join()


@pytest.fixture
def shell(upgraded, tmp_path):
    """Runs a script as the tenant and returns its output. Every command must succeed."""
    command = tmp_path / "chandlery"
    command.write_text(f'#!/bin/sh\nexec {shlex.join(FROM_CHECKOUT)} "$@"\n')
    command.chmod(0o700)
    environment = clean_environment(
        PATH=f"{tmp_path}:{postgres.PATH}",
        PYTHONPATH=str(CHECKOUT),
        XDG_CONFIG_HOME=str(tmp_path / "config"),
        TOKEN=upgraded.tokens["tenant"],
    )

    def run(script, typed=""):
        for documented in ("https://console.example.com", "http://127.0.0.1:8000"):
            script = script.replace(documented, upgraded.stack.url)
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            input=typed,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=environment,
            timeout=900,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    with approving(upgraded):
        yield run
    # The examples use the same names, and a retained engine would answer to its name.
    tenant, names = upgraded.tenant, ("orders", "orders-copy")
    for name in names:
        tenant.destroy(manifests.service(name))
    for record in tenant.items("deletedservices", "--namespace=acme-shop"):
        if record["spec"]["serviceRef"]["name"] in names:
            removal = merge_patch_args({"spec": {"keepEngine": False, "keepBackups": False}})
            tenant.attempt("patch", *object_args(record), *removal)  # It may be going by itself.
            tenant.until_gone(record)
    for binding in tenant.items("servicebindings", "--namespace=acme-shop"):
        if binding["spec"]["serviceRef"]["name"] in names:
            tenant("delete", "-f", "-", "--ignore-not-found", body=binding)


def test_the_command_lines_examples(upgraded, shell):
    first, parameters, query, source_env = checkout.examples("docs/cli.md", "sh")
    # At a terminal, `delete` would ask for the name.
    shell(first.replace("chandlery delete", "chandlery delete --yes"), upgraded.tokens["tenant"])
    assert upgraded.tenant.find(ORDERS) is None
    assert shell(f'{source_env}echo "$ORDERS_USERNAME"') == "app\n"

    # These lines stand alone in the docs, so they need a running service with a table and a backup.
    create, preview, to_new, in_place = parameters.splitlines()
    shell(f"{create} --wait")
    shell("chandlery connect orders -- -c 'CREATE TABLE sales AS SELECT generate_series(1, 77)'")
    assert "8MB" in shell(preview)
    backup = json.loads(shell("chandlery operate orders backup --wait -o json"))
    shell(to_new)
    assert " 77\n" in shell(query)
    assert " 77\n" in shell(query.replace("orders", "orders-copy"))
    shell("chandlery connect orders -- -c 'DELETE FROM sales'")
    # The release, too, asked for a reason and a confirmation here.
    options = "--reason Mistake --yes --wait"
    shell(in_place.replace("NAME", f"{backup['result']['backupName']} {options}"))
    assert " 77\n" in shell(query)


def test_the_rest_example(upgraded, shell):
    [example] = checkout.examples("docs/rest.md", "sh")
    printed = shell(example)
    assert "postgresql://app:" in printed
    upgraded.tenant.until_gone(ORDERS)


@pytest.mark.parametrize("page", ["api", "backups", "credentials"])
def test_the_manifests_are_admitted(upgraded, page):
    documented = [
        document
        for example in checkout.examples(f"docs/{page}.md", "yaml")
        for document in yaml.safe_load_all(example)
        if "kind" in document
    ]
    assert documented
    for manifest in documented:
        # The other examples leave bindings of the same names.
        manifest["metadata"]["name"] = manifests.unique(manifest["metadata"]["name"])
        upgraded.tenant("create", "--dry-run=server", "--validate=strict", "-f", "-", body=manifest)
