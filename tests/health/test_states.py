"""Tests how observations set a service's state, the allowed operations and the pages."""

import pytest

from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason
from chandlery.controller.planes.failures import build_failure, diagnose_log
from chandlery.controller.planes.interface import Observation
from chandlery.controller.reconcilers import health
from tests.contract.test_preconditions import evaluate, operation
from tests.helpers import catalog, fleet

REMEDIES = {
    "Resize": {"memory": "6Gi"},
    "ExpandStorage": {"size": "90Gi"},
    "UpdateParameters": {"parameters": {"max_connections": "200"}},
}
PAGE = "/p/acme-shop/services/orders/"


def observe(service, unfinished=(), **fields):
    fields = {"members": service.status.topology.members, "serving": True} | fields
    health.record_observation(service, Observation(**fields), None, unfinished)
    return service


def down(service, reason=Reason.OUT_OF_MEMORY, unfinished=()):
    for member in service.status.topology.members:
        member.ready = False
    cause = reason and build_failure(reason, "orders-1", "its own words")
    missing = "orders-1 is starting."
    return observe(
        service, unfinished, serving=False, pending_message=missing, member_failure=cause
    )


def state(service):
    return service.status.phase, service.status.condition(ServiceCondition.READY).reason


def test_at_its_connection_limit_a_service_says_so_and_takes_every_remedy():
    service = observe(fleet.service(), at_connection_limit=True)
    assert state(service) == ("Degraded", "AtConnectionLimit")
    for type_, parameters in (REMEDIES | {"Backup": {}, "RotateCredentials": {}}).items():
        assert evaluate(service, type_, parameters).phase == "Accepted"


def test_a_pool_that_hovers_at_the_limit_changes_no_status_until_it_drains():
    service = observe(fleet.service(), at_connection_limit=True)
    service.set_condition(ServiceCondition.CONNECTION_PRESSURE, True, "Over90Percent", "")
    before = service.status.to_json()
    for full in (False, True, False):
        assert observe(service, at_connection_limit=full).status.to_json() == before
    service.set_condition(ServiceCondition.CONNECTION_PRESSURE, False, "WithinLimit", "")
    assert state(observe(service)) == ("Ready", "Ready")


@pytest.mark.parametrize("cause", [Reason.OUT_OF_MEMORY, None])
def test_a_service_that_is_down_takes_the_remedies_and_nothing_else(cause):
    service = down(fleet.service(), cause)
    assert {evaluate(service, *remedy).phase for remedy in REMEDIES.items()} == {"Accepted"}
    assert evaluate(service, "Scale", {"instances": 4}).reason == "ClusterNotHealthy"


@pytest.mark.parametrize("type_", ["Resize", "Resume", "MinorUpgrade", "RestoreInPlace"])
def test_a_remedy_waits_for_a_restart_but_not_for_an_operation_that_cannot_finish(type_):
    service = fleet.service()
    other = [
        operation(
            service, type_, {}, phase="Running", risk="Medium", startedAt=utc_now().isoformat()
        )
    ]
    assert state(down(service, None, other)) == ("Provisioning", "Updating")
    assert {evaluate(service, *remedy, other).phase for remedy in REMEDIES.items()} == {"Pending"}
    assert state(down(service, unfinished=other)) == ("Failed", "EngineUnavailable")
    assert {evaluate(service, *remedy, other).phase for remedy in REMEDIES.items()} == {"Accepted"}


def test_a_plan_that_fixes_the_size_is_not_told_to_resize():
    service = fleet.service(plan_name="mysql-development", classRef={"name": "mysql"})
    assert down(service).status_message.endswith("back, lower the settings that take memory.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "812:M 02 Jan 2027 14:00:00.123 # Out Of Memory allocating 16 bytes!",
            "cannot get the memory that it needs: Out Of Memory allocating 16 bytes!",
        ),
        (
            '2027-01-02 14:00:00.1 UTC [7] PANIC:  could not write "x": No space left on device',
            'has no space left on its disk: could not write "x": No space left on device',
        ),
        (
            "2027-01-02T14:00:00.1Z 0 [ERROR] [MY-000067] [Server] unknown variable 'a=1'.",
            "refuses one of its settings: unknown variable 'a=1'",
        ),
    ],
)
def test_a_cause_omits_the_timestamp_and_process_id(line, message):
    assert diagnose_log("db-1", f"starting\n{line}\nAborting").message == f"db-1 {message}."


def test_a_tenants_statement_is_neither_taken_for_a_cause_nor_quoted():
    assert diagnose_log("db-1", "LOG:  statement: SELECT 'out of memory',\n\t'disk full'") is None
    line = "<Error> executeQuery: Cannot allocate memory (in query: SELECT 'private')"
    assert diagnose_log("db-1", line).message.endswith("Cannot allocate memory.")


def test_the_pages_name_the_connection_limit(pages):
    service = observe(fleet.service(), at_connection_limit=True)
    service.set_condition(ServiceCondition.CONNECTION_PRESSURE, True, "Over90Percent", "")
    pages.put(catalog.to_manifest(service))
    for who, url in (
        ("tenant", PAGE),
        ("tenant", "/p/acme-shop/services/"),
        ("support", "/fleet/"),
    ):
        assert "At its connection limit" in pages.client(who).get(url).text
    [finding] = pages.client("support").get(f"{PAGE}support/").context["findings"]
    assert finding.title == "The service is at its connection limit"


def test_the_pages_name_the_cause_and_offer_its_remedy(pages):
    pages.put(catalog.to_manifest(down(fleet.service())))
    page = pages.client("tenant").get(PAGE)
    assert "orders-1 cannot get the memory that it needs: its own words." in page.text
    assert 'id="remedy-Resize"' in page.text
    assert 'id="remedy-Resize"' not in pages.client("viewer").get(PAGE).text
    [finding] = pages.client("support").get(f"{PAGE}support/").context["findings"]
    assert (finding.title, finding.tone) == ("The service is down: it lacks memory", "bad")
