"""Commands are idempotent when the mirror shows that they were sent before."""

import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.names import derived_name
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Service
from services.commands.access import add_policy
from services.commands.operations import request_operation
from services.operation_request import OperationRequest
from tests.helpers import catalog, fleet, manifests


@pytest.fixture
def orders(pages):
    pages.put(catalog.to_manifest(fleet.service()))
    return Service.objects.get()


def test_a_repeated_request_is_audited_as_a_repeat_of_its_operation(pages, orders):
    request = OperationRequest(OperationType.BACKUP, {}, orders.uid, "key")
    name = derived_name("orders-backup", request.to_spec("orders").idempotency_key)
    pages.put(fleet.request(orders.resource, name=name, type_="Backup"))
    first = request_operation(Actor(pages.users["tenant"]), orders, request)
    event = AuditEvent.objects.get(action="operation.request")
    assert (first.name, event.uid, event.detail["repeated"]) == (name, first.uid, True)


def test_a_policy_that_is_being_deleted_is_not_taken_for_a_new_one(pages, orders):
    policy = manifests.policy(orders.manifest, "daily", role="owner", rotationIntervalSeconds=86400)
    arguments = (Actor(pages.users["tenant"]), orders, orders.uid, "owner", 86400)
    pages.put(stored := catalog.stored(policy))
    add_policy(*arguments)
    stored["metadata"]["deletionTimestamp"] = "2026-01-05T13:00:00Z"
    pages.put(catalog.stored(stored))
    with pytest.raises(RefusedError, match="The policy daily already rotates"):
        add_policy(*arguments)
