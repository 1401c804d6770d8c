"""The REST API's error responses. The mirror is filled, and there is no cluster."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.core.accounts.models import Token
from chandlery.core.audit.models import AuditEvent
from chandlery.core.rest import idempotency, throttling
from chandlery.core.rest.models import IdempotencyRecord
from tests.helpers import catalog, fleet, manifests
from tests.helpers.rest import SHOP, ApiClient, status_and_reason

ORDERS = f"{SHOP}/services/orders"
NEW = {"name": "carts", "plan": "postgresql-development"}
GROW = {"type": "Scale", "parameters": {"instances": 4}}


@pytest.fixture
def api(pages):
    pages.put(catalog.to_manifest(fleet.service()))
    return ApiClient.of(pages, "tenant")


def field_errors(response):
    return [(error["field"], error["message"]) for error in response.json()["errors"]]


def test_a_token_that_is_unknown_or_expired_is_asked_for_again(api):
    assert api.get("/me")["projects"][0]["role"] == "admin"
    Token.objects.update(expires_at=timezone.now())
    for caller in (api, ApiClient("chy_0"), ApiClient("")):
        response = caller("get", "/me")
        assert status_and_reason(response) == (401, "Unauthenticated")
        assert response["WWW-Authenticate"] == "Bearer"


def test_a_missing_scope_is_named_and_audited_in_a_dry_run_too(api, pages):
    reader = ApiClient.of(pages, "tenant", "read")
    assert reader.get("/me")["projects"][0]["rights"] == ["connect", "view"]
    response = reader("post", f"{SHOP}/services?dry_run=true", NEW)
    assert status_and_reason(response) == (403, "Forbidden")
    assert "“write”" in response.json()["detail"]
    event = AuditEvent.objects.get(outcome="refused")
    assert (event.action, event.source) == ("access.manage", "api")
    assert event.request_id == response["X-Request-ID"]


def test_another_tenants_service_looks_like_one_that_is_not_there(api, pages):
    theirs, absent = ApiClient.of(pages, "outsider")("get", ORDERS), api("get", f"{ORDERS}-2")
    assert status_and_reason(theirs) == status_and_reason(absent) == (404, "NotFound")
    assert field_errors(theirs) == field_errors(absent)


def test_what_django_itself_refuses_is_a_problem_too(api, monkeypatch):
    assert status_and_reason(api("get", "/nothing/here")) == (404, "NotFound")
    assert status_and_reason(api("get", f"{ORDERS}%00")) == (404, "NotFound")
    assert status_and_reason(api("get", "/me", Host="elsewhere.example")) == (400, "BadRequest")
    wrong = api("put", ORDERS, {})
    assert status_and_reason(wrong) == (405, "MethodNotAllowed")
    assert sorted(wrong["Allow"].split(", ")) == ["DELETE", "GET", "PATCH"]
    monkeypatch.setattr("services.api.service_outputs.describe_services", lambda _: {}["s3cret"])
    broken = api("get", ORDERS)
    assert status_and_reason(broken) == (500, "InternalServerError")
    assert "s3cret" not in broken.text


def test_a_rule_refuses_with_the_contracts_reason_and_each_field(api):
    wrong = NEW | {"compute": {"memory": "900Gi"}, "parameters": {"colour": "red"}}
    response = api("post", f"{SHOP}/services", wrong)
    assert status_and_reason(response)[0] == 422
    assert {(error["field"], error["reason"]) for error in response.json()["errors"]} == {
        ("compute.memory", "ParameterSchemaRejected"),
        ("parameters", "ParameterSchemaRejected"),
    }
    assert AuditEvent.objects.get(action="service.create").outcome == "refused"


def test_the_api_enforces_the_same_rules_as_the_pages(api):
    operations = f"{ORDERS}/operations"
    for (method, path, body), expected in [
        (("post", f"{SHOP}/services", NEW | {"name": "orders"}), (409, "NameTaken", "name")),
        (("post", f"{SHOP}/services", NEW | {"name": "Carts"}), (422, "InvalidInput", "name")),
        (("post", f"{SHOP}/services", NEW | {"plan": "gold"}), (422, "PlanNotEntitled", "plan")),
        (("delete", ORDERS, None), (422, "DeletionConfirmationNeeded", "confirmation")),
        (("post", operations, GROW | {"reason": " "}), (422, "InvalidInput", "reason")),
        (("post", operations, GROW | {"serviceUID": "x"}), (409, "ServiceIdentityChanged", "")),
        (("post", operations, {"type": "RestoreToNew"}), (422, "InvalidInput", "type")),
        (
            ("post", f"{ORDERS}/preview", GROW | {"parameters": {"instances": "many"}}),
            (422, "InvalidParameters", "parameters.instances"),
        ),
        (("post", f"{ORDERS}/bindings", {"name": "a", "role": "x"}), (422, "InvalidInput", "role")),
        (
            ("post", f"{ORDERS}/bindings", {"name": "a", "workload": {"name": "b", "kinds": ""}}),
            (400, "InvalidInput", "workload.kinds"),
        ),
        (("get", f"{ORDERS}/connection?endpoint=x", None), (422, "InvalidInput", "endpoint")),
        (("post", f"{ORDERS}/credential", None), (422, "CredentialUnavailable", "")),
    ]:
        response = api(method, path, body)
        assert (*status_and_reason(response), field_errors(response)[0][0]) == expected, path


def test_a_body_that_would_be_misread_is_refused_with_its_cause(api):
    def nested(depth):
        return b'{"type": "Scale", "parameters": ' + b'{"a":' * depth + b"1" + b"}" * (depth + 1)

    for body, status, message in [
        (b"", 400, "Give a JSON object."),
        (b"[]", 400, "Give a JSON object."),
        (b'{\r\n"type": "Scale",\r\n}', 400, "at line 3, column 1"),
        (b'{"type": "Scale", "type": "Resize"}', 400, 'The key "type" is given twice.'),
        ('{"reason": "Café"}'.encode("cp1252"), 400, "not UTF-8 at byte 15"),
        (b'{"type": "Scale", "reasons": ""}', 400, "reasons: There is no such field."),
        (b'{"type": "Scale", "reason": 7}', 400, "reason: Input should be a valid string."),
        (b'{"type": "Scale", "reason": "\\u0000"}', 422, "reason: Text cannot hold U+0000."),
        (b'{"type": "Scale", "\\ud800": 1}', 422, "Text cannot hold U+D800."),
        (b'{"parameters": {"instances": NaN}}', 422, "parameters.instances: This number is out"),
        (b'{"a": ' + b"9" * 5000 + b"}", 400, "too many digits"),
        (nested(15), 422, "Unknown: a."),
        (nested(16), 422, "nests at most 16 deep"),
        (b"[" * 60_000, 422, "nests at most 16 deep"),
        (b" " * 65_537, 413, "at most 64 KiB"),
    ]:
        response = api("post", f"{ORDERS}/preview", body)
        assert (status_and_reason(response)[0], message in response.json()["detail"]) == (
            status,
            True,
        ), response.text
    as_form = api("post", f"{ORDERS}/preview", GROW, content_type="text/plain")
    assert status_and_reason(as_form) == (415, "UnsupportedMediaType")
    chunked = api("post", f"{ORDERS}/preview", **{"Transfer-Encoding": "chunked"})
    assert status_and_reason(chunked) == (411, "LengthRequired")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_is_read(api, encoding):
    text = json.dumps(GROW, indent=2).replace("\n", "\r\n")
    preview = api("post", f"{ORDERS}/preview", text.encode(encoding)).json()
    assert preview["changes"][0] == {"label": "Members", "before": "3", "after": "4"}


def test_a_misspelt_dry_run_changes_nothing(api):
    for query in ("dryRun=true", "dry_run=true&dry_run=false", "dry_run=", "dry_run=maybe"):
        assert status_and_reason(api("post", f"{SHOP}/services?{query}", NEW)) == (
            400,
            "InvalidInput",
        )
    assert not AuditEvent.objects.filter(action="service.create").exists()


def test_an_invalid_idempotency_key_or_date_is_refused(api):
    spaced = api("post", f"{SHOP}/services?dry_run=true", NEW, **{"Idempotency-Key": "a b"})
    assert status_and_reason(spaced) == (400, "InvalidInput")
    assert field_errors(api("get", "/audit?organization=acme&until=0"))[0][0] == "until"
    assert api.get("/audit?organization=acme&until=2020-01-01")["count"] == 0


def test_the_rate_limit_covers_all_tokens_of_an_account(api, pages, settings, monkeypatch):
    settings.API_REQUESTS_PER_MINUTE, second = 2, ApiClient.of(pages, "tenant")
    monkeypatch.setattr(throttling.AccountRateThrottle, "clock", lambda _: 6015.5)
    assert [caller("get", "/me").status_code for caller in (api, second)] == [200, 200]
    refused = api("get", "/me")
    assert (status_and_reason(refused), refused["Retry-After"]) == ((429, "TooManyRequests"), "45")
    assert ApiClient.of(pages, "viewer").get("/me")
    monkeypatch.setattr(throttling.AccountRateThrottle, "clock", lambda _: 6060)
    assert api.get("/me")


def test_an_idempotency_key_is_released_by_a_refusal_and_scoped_to_its_token(
    api, pages, monkeypatch
):
    def cancel(caller, name="grow"):
        return caller("post", f"{SHOP}/operations/{name}/cancel", **{"Idempotency-Key": "k"})

    assert status_and_reason(cancel(api))[0] == 404
    # Withdrawn already, so that cancelling needs no cluster.
    withdrawn = {manifests.CANCEL: "true"}
    pages.put(fleet.request(fleet.service(), 4, withdrawn, name="grow"))
    assert [idempotency.REPLAYED_HEADER in cancel(api) for _ in range(2)] == [False, True]
    assert idempotency.REPLAYED_HEADER not in cancel(ApiClient.of(pages, "tenant"))
    assert status_and_reason(cancel(api, "other")) == (422, "IdempotencyKeyReused")

    IdempotencyRecord.objects.update(status=None)
    monkeypatch.setattr(idempotency, "WAIT_TIMEOUT_SECONDS", 0)
    assert status_and_reason(cancel(api)) == (409, "RequestInProgress")
    IdempotencyRecord.objects.update(status=200, claimed_at=timezone.now() - timedelta(hours=25))
    assert (idempotency.REPLAYED_HEADER in cancel(api), IdempotencyRecord.objects.count()) == (
        False,
        1,
    )


def test_an_unknown_state_filter_lists_the_valid_states(pages):
    detail = ApiClient.of(pages, "tenant")("get", f"{SHOP}/services?state=ready").json()["detail"]
    assert all(f"'{phase}'" in detail for phase in ServicePhase)
    assert "<" not in detail
