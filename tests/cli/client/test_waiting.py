"""Tests `--wait`. Each sleep between two polls puts the service's next state in the mirror."""

import time
from types import SimpleNamespace

import pytest

from chandlery.cli.client import polling
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.projects import resolve_project
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.core.mirror.models import Service
from tests.helpers import catalog, manifests


@pytest.fixture
def orders():
    return catalog.running_service("orders")


@pytest.fixture
def play_states(live_api, orders, monkeypatch):
    def play(*steps):
        remaining = list(steps)

        def pause(seconds):
            if remaining.pop(0)() != "gone":
                live_api.put(catalog.to_manifest(orders))

        live_api.put(catalog.to_manifest(orders))
        monkeypatch.setattr(polling, "time", SimpleNamespace(monotonic=time.monotonic, sleep=pause))
        return remaining

    return play


def test_a_service_that_fails_ends_the_wait_with_its_reason(orders, play_states, run):
    def fail():
        orders.set_phase(ServicePhase.FAILED)
        orders.set_condition(ServiceCondition.READY, False, "Failed", "The disk is full.")

    orders.set_phase(ServicePhase.PROVISIONING)
    play_states(fail)
    assert run("describe", "orders", "--wait", "--timeout", "0").exit_code == ExitCode.TIMED_OUT
    result = run("describe", "orders", "--wait")
    assert (result.exit_code, "The disk is full." in result.stderr) == (ExitCode.FAILED, True)


def test_a_refused_edit_ends_the_wait(orders, play_states, run):
    orders.set_condition(
        ServiceCondition.ACCEPTED, False, "ParameterSchemaRejected", "No such mode."
    )
    play_states()
    result = run("describe", "orders", "--wait")
    assert (result.exit_code, "No such mode." in result.stderr) == (ExitCode.FAILED, True)


@pytest.mark.parametrize("reason", ["SecretConflict", "SecretInvalid", "TransformFailed"])
def test_a_credential_that_needs_a_person_ends_the_wait(orders, play_states, live_api, run, reason):
    binding = ServiceBinding.parse(
        catalog.stored(manifests.binding(catalog.to_manifest(orders), "owner"))
    )
    binding.status.set_condition("Ready", False, reason, "Rename the key.", 1)
    play_states()
    live_api.put(catalog.to_manifest(binding))
    result = run("describe", "orders", "--wait")
    assert (result.exit_code, "Rename the key." in result.stderr) == (ExitCode.FAILED, True)


@pytest.mark.parametrize("refused_again", [True, False])
def test_a_brokers_refusal_is_reported_but_not_an_earlier_one(orders, play_states, refused_again):
    def refusing(status, message):
        return lambda: orders.set_condition(
            ServiceCondition.DELETION_REFUSED, status, "Broker", message
        )

    def vanish():
        Service.objects.all().delete()
        return "gone"

    refusing(True, "It was in use.")()
    remaining = play_states(
        refusing(False, ""), refusing(True, "Still in use.") if refused_again else vanish
    )
    project = resolve_project(None)
    before = project.get_service("orders")
    if refused_again:
        with pytest.raises(CliError, match=r"orders was not deleted\. Still in use\.") as raised:
            polling.wait_until_deleted(project, before, before, 600)
        assert raised.value.code is ExitCode.FAILED
    else:
        polling.wait_until_deleted(project, before, before, 600)
    assert remaining == []
