"""The Open Service Broker client, against brokers that the tests start on loopback."""

import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import flask
import pytest

from chandlery.adapters import pki
from chandlery.adapters.open_service_broker import (
    CATALOG_REQUEST,
    BrokerClient,
    BrokerRequest,
    basic_auth_header,
)
from tests.helpers.broker import PASSWORD, USERNAME, Broker
from tests.helpers.receiver import LOOPBACK, ONLY_LOOPBACK


def client_for(broker, **changes):
    login = basic_auth_header(USERNAME.encode(), PASSWORD.encode())
    return replace(BrokerClient(f"{broker.url}/", login, None, ONLY_LOOPBACK), **changes)


@pytest.fixture
def broker():
    with Broker(LOOPBACK) as running:
        yield running


def test_it_signs_in_and_encodes_the_name_of_an_operation(broker):
    assert client_for(broker).send(CATALOG_REQUEST).document["services"][0]["name"] == "queue"
    wrong = client_for(broker, authorization=basic_auth_header(b"a", b"b")).send(CATALOG_REQUEST)
    assert wrong.status == 401
    client_for(broker).send(
        BrokerRequest("GET", "/v2/catalog", {"operation": "a+b &ü", "absent": None})
    )
    assert broker.received[-1].query == {"operation": "a+b &ü"}


def test_a_blocked_request_is_undelivered_but_a_timed_out_one_is_delivered(broker):
    guarded = client_for(broker, allowed=()).send(CATALOG_REQUEST)
    assert (guarded.delivered, broker.received) == (False, [])
    broker.intercept("GET", "", broker.hang)
    late = client_for(broker, seconds=0.3).send(CATALOG_REQUEST)
    assert (late.delivered, late.problem) == (True, "127.0.0.1 did not answer within 0.3 seconds.")


def test_an_endless_response_is_cut_off(broker):
    def flood():
        while not broker.released.is_set():
            yield b" " * 65536

    def trickle():
        while not threading.Event().wait(0.02) and not broker.released.is_set():
            yield b" "

    broker.intercept("GET", "", lambda _: flask.Response(flood()))
    assert "more than 4 MiB" in client_for(broker).send(CATALOG_REQUEST).problem
    broker.intercept("GET", "", lambda _: flask.Response(flood()))
    assert (
        "more than 256 KiB" in client_for(broker).send(BrokerRequest("GET", "/v2/catalog")).problem
    )
    broker.intercept("GET", "", lambda _: flask.Response(trickle()))
    assert "did not answer within" in client_for(broker, seconds=0.3).send(CATALOG_REQUEST).problem
    broker.intercept(
        "GET", "", lambda _: flask.Response(iter([b"{}"]), 200, {"Content-Length": "9"})
    )
    assert client_for(broker, seconds=2).send(CATALOG_REQUEST).status == 0


def test_it_follows_no_redirect_and_reads_retry_after_either_way(broker):
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    for header, low, high in (("17", 17, 17), (soon, 3000, 3600), ("later", 0, 0), ("-1", 0, 0)):
        headers = {"Retry-After": header, "Location": "/v2/catalog"}
        broker.intercept("GET", "", lambda _, headers=headers: ("", 307, headers))
        reply = client_for(broker).send(CATALOG_REQUEST)
        assert reply.status == 307
        assert low <= reply.retry_after_seconds <= high


def test_a_ca_bundle_is_trusted_instead_of_the_system(tmp_path):
    keys = pki.ensure_key_files(tmp_path, "broker")
    with Broker(LOOPBACK, ssl_context=(keys.certificate, keys.key)) as broker:
        untrusted = client_for(broker).send(CATALOG_REQUEST)
        assert (untrusted.delivered, "not accepted" in untrusted.problem) == (False, True)
        assert "no certificate" in client_for(broker, ca_bundle="ü").send(CATALOG_REQUEST).problem
        assert client_for(broker, ca_bundle=keys.ca.read_text()).send(CATALOG_REQUEST).status == 200
