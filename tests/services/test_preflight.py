"""Requests that repeat another, or that could only fail, are refused before they are stored."""

import pytest

from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.rules.operation_validation import request_problems
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import catalog, fleet, manifests
from tests.helpers.rest import SHOP, ApiClient, status_and_reason

NEW = "/p/acme-shop/services/orders/operations/new"
HTMX = {"HX-Request": "true"}


@pytest.fixture
def orders(pages):
    pages.put(catalog.to_manifest(service := fleet.service()))
    return service


def earlier_request(service, type_, parameters, annotations=None, **status):
    request = fleet.request(service, annotations=annotations, name="first", type_=type_, **status)
    request["spec"]["parameters"] = parameters
    return request


def previewed(pages, type_, parameters, **more):
    body = {"type": type_, "parameters": parameters, **more}
    return ApiClient.of(pages, "tenant")("post", f"{SHOP}/services/orders/preview", body)


def test_the_form_and_its_preview_point_to_the_same_request(pages, orders):
    pages.put(earlier_request(orders, "Scale", {"instances": 4}))
    client, link = pages.client("tenant"), '<a href="/p/acme-shop/operations/first/">'
    form = {"service_uid": orders.uid, "request_key": "a" * 32, "param_instances": "4"}
    assert link in client.post(f"{NEW}/Scale/", form, headers=HTMX).text
    refused = client.post(f"{NEW}/Scale/", form | {"reason": "Again."})
    assert (refused.status_code, refused.text.count(link)) == (422, 1)
    other = form | {"param_instances": "5"}
    assert link not in client.post(f"{NEW}/Scale/", other, headers=HTMX).text


def test_rest_names_the_first_request_however_its_size_is_spelt(pages, orders):
    pages.put(earlier_request(orders, "Resize", {"memory": "4Gi"}))
    body = {"type": "Resize", "parameters": {"memory": "4096Mi"}, "reason": "Again."}
    response = ApiClient.of(pages, "tenant")("post", f"{SHOP}/services/orders/operations", body)
    assert status_and_reason(response) == (409, "OperationConflict")
    assert "already requested as first, and waits for approval" in response.json()["detail"]


@pytest.mark.parametrize(
    "ending",
    [
        {"phase": "Failed"},
        {"annotations": {manifests.CANCEL: "true"}},
        {"annotations": {manifests.REJECTED: "true"}},
    ],
)
def test_a_request_that_has_ended_can_be_repeated(pages, orders, ending):
    pages.put(earlier_request(orders, "Scale", {"instances": 4}, **ending))
    assert previewed(pages, "Scale", {"instances": 4}).status_code == 200


def test_a_second_restore_to_the_same_name_points_to_the_first(pages, orders):
    backup, first = (
        fleet.backup(orders, name="nightly"),
        earlier_request(orders, "RestoreToNew", {}),
    )
    reference = {key: backup["metadata"][key] for key in ("name", "uid")}
    first["spec"]["restore"] = {"backupRef": reference, "target": {"name": "copy"}}
    pages.put(backup, first)
    response = ApiClient.of(pages, "tenant")(
        "post", f"{SHOP}/backups/nightly/restore", {"name": "copy"}
    )
    assert status_and_reason(response) == (409, "OperationConflict")
    assert "already requested as first" in response.json()["detail"]


def test_a_backup_may_be_asked_for_another_time_or_once_the_first_runs(pages, orders):
    pages.put(earlier_request(orders, "Backup", {}, phase="Pending"))
    assert previewed(pages, "Backup", {}).status_code == 409
    assert previewed(pages, "Backup", {}, window="NextPlanWindow").status_code == 200
    pages.put(
        earlier_request(orders, "Backup", {}, phase="Running", startedAt="2026-01-05T12:00:00Z")
    )
    assert previewed(pages, "Backup", {}).status_code == 200


def test_the_preview_refuses_memory_that_is_too_small_for_a_setting(pages):
    service = fleet.service(plan_name="postgresql-development")
    service.status.effective_configuration.settings = {"shared_buffers": "400MB"}
    pages.put(catalog.to_manifest(service))
    preview = pages.client("tenant").post(f"{NEW}/Resize/", {"param_memory": "0.5"}, headers=HTMX)
    assert "shared_buffers is 400MB, and 0.5 GiB of memory allows at most 256 MiB" in preview.text


@pytest.mark.parametrize(
    ("family", "setting", "fits"),
    [
        ("postgresql", {"shared_buffers": "256 MB"}, True),
        ("postgresql", {"shared_buffers": "257MB"}, False),
        ("postgresql", {"shared_buffers": "32768"}, True),
        ("postgresql", {"shared_buffers": "32769"}, False),
        ("valkey", {"maxmemory": "512MB"}, True),
        ("valkey", {"maxmemory": "513mb"}, False),
        ("valkey", {"maxmemory": "513m"}, True),
    ],
)
def test_a_resize_and_a_setting_meet_the_same_limit(family, setting, fits):
    def problems(type_, parameters, **configuration):
        service = catalog.running_service(
            plan_name=f"{family}-development", classRef={"name": family}
        )
        status = service.status
        status.effective_configuration = status.effective_configuration.model_copy(
            update=configuration
        )
        manifest = manifests.operation(service.manifest(), type_, parameters=parameters)
        spec = OperationSpec.model_validate(manifest["spec"])
        return [
            problem.reason
            for problem in request_problems(spec, service, FAMILIES[family].local_blueprint)
        ]

    expected = [] if fits else ["PreflightFailed"]
    assert (
        problems(OperationType.RESIZE, {"memory": "512Mi"}, memory="1Gi", settings=setting)
        == expected
    )
    assert (
        problems(OperationType.UPDATE_PARAMETERS, {"parameters": setting}, memory="512Mi")
        == expected
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_setting_and_a_resize_are_checked_against_the_other_that_waits(pages, orders, order):
    first, second = [
        ("Resize", {"memory": "1Gi"}),
        ("UpdateParameters", {"parameters": {"shared_buffers": "800MB"}}),
    ][::order]
    assert previewed(pages, *second).status_code == 200
    pages.put(earlier_request(orders, *first))
    response = previewed(pages, *second)
    assert status_and_reason(response) == (422, "PreflightFailed")
    assert "(first) is waiting" in response.json()["detail"]
