"""What the controller logs, and what it never does."""

import logging
import time
from unittest.mock import Mock

import pytest

from chandlery.adapters.kube.errors import ConflictError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import utc_now
from chandlery.controller import manager
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE
from tests.helpers import catalog, manifests
from tests.helpers.waiting import eventually


@pytest.fixture
def run(monkeypatch, caplog):
    """Reconciles a running service with the given function, and returns the lines logged."""
    cluster = Mock(replace_status=catalog.stored)
    controller = manager.Controller(cluster, None, None, None)
    controller._context.store.caches[ManagedService.API].put(
        [catalog.to_manifest(catalog.running_service())]
    )
    caplog.set_level(logging.INFO, "chandlery")

    def run(reconcile):
        only = (manager.Reconciler("service", reconcile),)
        monkeypatch.setitem(manager.RECONCILERS, ManagedService.API, only)
        caplog.clear()
        controller._process(ManagedService.API, ObjectKey("acme-shop", "orders"))
        return caplog.records

    return run


def reporting(ready, reason, message):
    def reconcile(context, key):
        service = context.store.get_service(key)
        service.set_condition("Ready", ready, reason, message)
        service.status.last_observed_at = utc_now()
        assert context.store.save_status(service, service.status)
        return REQUEUE_IDLE

    return reconcile


def test_a_changed_condition_is_one_line_without_its_message(run):
    [line] = run(reporting(False, "ProbeFailed", "'hunter2' is too short."))
    assert line.getMessage() == (
        "ManagedService acme-shop/orders: SetStatus: Ready=False (ProbeFailed)"
        " [reconciler=service reason=ProbeFailed requeue_seconds=10.0]"
    )
    assert "hunter2" not in str(line.fields)


def test_a_heartbeat_is_not_logged(run):
    assert run(reporting(True, "Ready", "Serving.")) == []


@pytest.mark.parametrize(
    ("error", "level", "reason", "has_traceback"),
    [
        (ConflictError("Stale."), "INFO", "Conflict", False),
        (ChandleryError("mysql://app:hunter2@db is down."), "WARNING", "Failed", False),
        (KeyError("port"), "WARNING", "KeyError", True),
    ],
)
def test_a_retry_is_logged_with_its_backoff(run, error, level, reason, has_traceback):
    for backoff in (0.5, 1):
        [line] = run(Mock(side_effect=error))
        assert (line.levelname, bool(line.exc_info)) == (level, has_traceback)
        assert (line.fields["reason"], line.fields["requeue_seconds"]) == (reason, backoff)
        assert "hunter2" not in line.getMessage()


@pytest.mark.long
def test_the_local_log_follows_a_service_and_is_silent_at_rest(stack, tenant, create_service):
    service = create_service(plan="postgresql-development")
    name, password = service["metadata"]["name"], tenant.credential(service)["password"]
    tenant.until_phase(service, "Ready")
    backup = tenant.create(manifests.operation(service, "Backup"))
    tenant.until_phase(backup, "Succeeded")
    log = stack.supervisor.log_path("controller")
    eventually(lambda: f"{backup['metadata']['name']}: SetStatus: phase=Succ" in log.read_text())
    assert f"ManagedService acme-shop/{name}: SetStatus: phase=Ready" in log.read_text()
    assert ": Create [reconciler=binding" in log.read_text()
    assert password not in log.read_text()

    def stays_silent():
        before = log.read_text().count(name)
        time.sleep(REQUEUE_IDLE + 2)
        return log.read_text().count(name) == before

    eventually(stays_silent)
