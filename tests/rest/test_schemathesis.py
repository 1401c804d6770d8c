"""Generated requests over HTTP, in a project of their own on the real API server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from chandlery.core.accounts.models import Organization
from chandlery.core.audit.models import AuditEvent
from tests.helpers import catalog, fleet, manifests
from tests.helpers.tokens import personal_token

_CONFIGURATION = Path(__file__).with_name("schemathesis.toml")
_NAMES = """
[dictionaries.services]
values = ["orders", "idle"]

# A fixed value would also replace the name of a binding that it has just made.
[dictionaries.bindings]
values = ["shop-api"]

[dictionaries.any]
values = ["*"]

[parameters]
"header.If-Match" = { dictionary = "any", probability = 0.8 }
"path.service" = { dictionary = "services", probability = 0.9 }
"path.plan" = "postgresql-production"
"path.operation" = "grow"
"path.backup" = "nightly"
"path.binding" = { dictionary = "bindings", probability = 0.9 }
"""


@pytest.mark.parametrize(
    "depth",
    [
        pytest.param(["--phases=fuzzing", "--max-examples=4"], id="short"),
        pytest.param(["--max-examples=20"], id="long", marks=pytest.mark.long),
    ],
)
def test_schemathesis_finds_nothing(
    depth, tenancy, console, admin, live_server, settings, tmp_path
):
    namespace, settings.API_REQUESTS_PER_MINUTE = tenancy.namespace, 10**6
    # No engine runs: one service is in the mirror alone, and uses up the organization's limit.
    admin.create(manifests.service("idle", namespace=namespace, placement=manifests.UNPLACEABLE))
    console.catch_up()
    orders = fleet.service(namespace=namespace)
    console.put(catalog.to_manifest(orders), fleet.request(orders, name="grow"))
    console.put(fleet.backup(orders, name="nightly"), *fleet.access_objects(orders))
    Organization.objects.filter(slug=tenancy.slug).update(service_limit=1)
    (tmp_path / "schemathesis.toml").write_text(
        _CONFIGURATION.read_text().replace("\n[parameters]\n", _NAMES)
    )
    variables = {
        "PROJECT": namespace,
        "TENANT_TOKEN": personal_token(tenancy.admin.user),
        "PROVIDER_TOKEN": personal_token(console.users["provider"]),
    }
    document = f"{live_server.url}/api/v1/openapi.json"
    result = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", document, "--checks=all", *depth],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert AuditEvent.objects.filter(source="api", namespace=namespace).exists()
