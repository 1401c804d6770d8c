"""Over HTTP, against the running stack, as a script would."""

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
        return eventually(lambda: (seen := self("GET", path))[key] and seen)


@pytest.fixture
def name(tenant):
    chosen = manifests.unique("db")
    yield chosen
    for each in (chosen, f"{chosen}-copy"):
        tenant.destroy(manifests.service(each))


def test_create_connect_request_approve_and_delete(stack, name):
    tenant, provider = Script(stack, "tenant"), Script(stack, "provider")
    assert [each["name"] for each in tenant("GET", "/me")["projects"]] == ["acme-shop"]
    plan = tenant("GET", f"{SHOP}/catalog/postgresql-production")
    [gated] = [each for each in plan["operations"] if each["type"] == "UpdateParameters"]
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
    wish = {"type": gated["type"], "parameters": parameters, "reason": "Sorts spill to disk."}
    asked = tenant("POST", f"{service}/operations", wish, 202)["name"]
    tenant.until(f"{SHOP}/operations/{asked}", "awaitsDecision")
    assert asked in [each["name"] for each in provider("GET", "/approvals?limit=200")["items"]]
    seen = provider("GET", f"/approvals/acme-shop/{asked}")
    assert (seen["preview"]["changes"][0]["after"], seen["requestReason"]) == (
        "9MB",
        wish["reason"],
    )
    provider("POST", f"/approvals/acme-shop/{asked}/approve", **{"If-Match": seen["etag"]})
    done = tenant.until(f"{SHOP}/operations/{asked}", "final")
    assert (done["phase"], done["decidedBy"]) == ("Succeeded", provider("GET", "/me")["name"])
    assert postgres.psql(login, "SHOW work_mem") == "9MB"

    going = tenant("DELETE", f"{service}?confirmation={name}&policy=Delete", expect=202)
    assert going["phase"] == "Deleting"
    eventually(lambda: tenant.send("GET", service).status == 404)
    record = tenant("GET", f"/audit?organization=acme&door=api&q={going['uid']}")["items"]
    assert [each["action"] for each in reversed(record)] == [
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
    taken = tenant.until(f"{SHOP}/operations/{backup['name']}", "final")["result"]["backupName"]
    tenant.until(f"{SHOP}/backups/{taken}", "restorable")

    asked = tenant("POST", f"{SHOP}/backups/{taken}/restore", {"name": f"{name}-copy"}, 202)
    assert tenant.until(f"{SHOP}/operations/{asked['name']}", "final")["phase"] == "Succeeded"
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
        "backupID": tenant("GET", f"{SHOP}/backups/{taken}")["backupID"],
        "engineUID": tenant("GET", service)["engineDetails"]["engineUID"],
        "acknowledgeDataLoss": True,
    }
    wish = {"type": "RestoreInPlace", "parameters": parameters, "reason": "A table was dropped."}
    asked = tenant("POST", f"{service}/operations", wish, 202)["name"]
    tenant.until(f"{SHOP}/operations/{asked}", "awaitsDecision")
    provider("POST", f"/approvals/acme-shop/{asked}/approve")
    assert tenant.until(f"{SHOP}/operations/{asked}", "final")["phase"] == "Succeeded"
    assert eventually(lambda: postgres.psql(original, "TABLE t")) == "7"
