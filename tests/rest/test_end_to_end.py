"""Uses the REST API end to end, over HTTP against the running stack."""

import pytest
import urllib3

from tests.helpers import manifests, postgres
from tests.helpers.rest import SHOP
from tests.helpers.tokens import demo_token
from tests.helpers.waiting import eventually


class Script:
    def __init__(self, stack, who):
        self.url, self.headers = stack.url, {"Authorization": f"Bearer {demo_token(stack, who)}"}

    def send(self, method, path, body=None, **headers):
        url = f"{self.url}/api/v1{path.removeprefix('/api/v1')}"
        return urllib3.request(method, url, json=body, headers=self.headers | headers)

    def __call__(self, method, path, body=None, expect=200, **headers):
        response = self.send(method, path, body, **headers)
        assert response.status == expect, response.data
        return response.json()

    def until(self, path, key):
        return eventually(lambda: (current := self("GET", path))[key] and current)


@pytest.fixture
def name(tenant):
    chosen = manifests.unique("db")
    yield chosen
    for service in (chosen, f"{chosen}-copy"):
        tenant.destroy(manifests.service(service))


@pytest.mark.long
def test_create_connect_request_approve_and_delete(stack, name):
    tenant, provider = Script(stack, "tenant"), Script(stack, "provider")
    assert [project["name"] for project in tenant("GET", "/me")["projects"]] == ["acme-shop"]
    plan = tenant("GET", f"{SHOP}/catalog/postgresql-production")
    [gated] = [
        operation for operation in plan["operations"] if operation["type"] == "UpdateParameters"
    ]
    assert gated["needsApproval"]

    new = {"name": name, "plan": plan["name"], "parameters": {"database": "shop"}}
    created = tenant.send("POST", f"{SHOP}/services", new)
    assert (created.status, created.json()["busy"]) == (201, True)
    service = created.headers["Location"]
    tenant.until(service, "ready")
    tenant.until(f"{service}/connection", "delivered")
    login = tenant("POST", f"{service}/credential")["values"]
    assert postgres.psql(login, "SELECT current_database()") == "shop"

    parameters = {"parameters": {"work_mem": "9MB"}}
    body = {"type": gated["type"], "parameters": parameters, "reason": "Sorts spill to disk."}
    operation_name = tenant("POST", f"{service}/operations", body, 202)["name"]
    tenant.until(f"{SHOP}/operations/{operation_name}", "awaitsDecision")
    assert operation_name in [
        item["name"] for item in provider("GET", "/approvals?limit=200")["items"]
    ]
    current = provider("GET", f"/approvals/acme-shop/{operation_name}")
    assert (current["preview"]["changes"][0]["after"], current["requestReason"]) == (
        "9MB",
        body["reason"],
    )
    provider(
        "POST", f"/approvals/acme-shop/{operation_name}/approve", **{"If-Match": current["etag"]}
    )
    finished = tenant.until(f"{SHOP}/operations/{operation_name}", "final")
    assert (finished["phase"], finished["decidedBy"]) == (
        "Succeeded",
        provider("GET", "/me")["name"],
    )
    assert postgres.psql(login, "SHOW work_mem") == "9MB"

    deleting = tenant("DELETE", f"{service}?confirmation={name}&policy=Delete", expect=202)
    assert deleting["phase"] == "Deleting"
    eventually(lambda: tenant.send("GET", service).status == 404)
    record = tenant("GET", f"/audit?organization=acme&door=api&q={deleting['uid']}")["items"]
    assert [event["action"] for event in reversed(record)] == [
        "service.create",
        "credential.reveal",
        "operation.request",
        "operation.decide",
        "service.delete",
    ]


@pytest.mark.long
def test_a_backup_is_restored_into_a_new_service_and_in_place(stack, name):
    tenant, service = Script(stack, "tenant"), f"{SHOP}/services/{name}"
    tenant("POST", f"{SHOP}/services", {"name": name, "plan": "postgresql-development"}, 201)
    tenant.until(service, "ready")
    tenant.until(f"{service}/connection", "delivered")
    postgres.psql(tenant("POST", f"{service}/credential")["values"], "CREATE TABLE t AS SELECT 7")
    backup = tenant("POST", f"{service}/operations", {"type": "Backup"}, 202)
    backup_name = tenant.until(f"{SHOP}/operations/{backup['name']}", "final")["result"][
        "backupName"
    ]
    tenant.until(f"{SHOP}/backups/{backup_name}", "restorable")

    operation_name = tenant(
        "POST", f"{SHOP}/backups/{backup_name}/restore", {"name": f"{name}-copy"}, 202
    )
    assert (
        tenant.until(f"{SHOP}/operations/{operation_name['name']}", "final")["phase"] == "Succeeded"
    )
    tenant.until(f"{service}-copy", "ready")
    tenant("POST", f"{service}-copy/bindings", {"name": f"{name}-reader"}, 201)
    tenant.until(f"{service}-copy/bindings/{name}-reader", "delivered")
    login = tenant("POST", f"{service}-copy/credential?binding={name}-reader")["values"]
    assert postgres.psql(login, "TABLE t") == "7"

    original, provider = (
        tenant("POST", f"{service}/credential")["values"],
        Script(stack, "provider"),
    )
    postgres.psql(original, "DROP TABLE t")
    parameters = {
        "backupID": tenant("GET", f"{SHOP}/backups/{backup_name}")["backupID"],
        "engineUID": tenant("GET", service)["engineDetails"]["engineUID"],
        "acknowledgeDataLoss": True,
    }
    body = {"type": "RestoreInPlace", "parameters": parameters, "reason": "A table was dropped."}
    operation_name = tenant("POST", f"{service}/operations", body, 202)["name"]
    tenant.until(f"{SHOP}/operations/{operation_name}", "awaitsDecision")
    provider("POST", f"/approvals/acme-shop/{operation_name}/approve")
    assert tenant.until(f"{SHOP}/operations/{operation_name}", "final")["phase"] == "Succeeded"
    assert eventually(lambda: postgres.psql(original, "TABLE t")) == "7"
