"""Tests the API client against a network or proxy that misbehaves."""

import pytest

from chandlery.cli.client.api import ApiClient
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.logins import ConsoleLogin, normalize_console_url
from tests.helpers.receiver import run_receiver


@pytest.fixture
def server():
    with run_receiver() as running:
        yield running


def send(server):
    return ApiClient(ConsoleLogin(server.url, "chy_0")).send("POST", "things", {"name": "orders"})


def test_a_lost_write_is_retried_with_the_same_idempotency_key(server):
    def answer(handler):
        if len(server.calls) != 1:
            handler.wfile.write(b"HTTP/1.0 201 Created\r\n\r\n{}")

    server.answer = answer
    assert (send(server), send(server)) == ({}, {})
    first, repeat, other = (call.headers["Idempotency-Key"] for call in server.calls)
    assert first == repeat != other


@pytest.mark.parametrize("status", [200, 307, 404])
def test_a_non_api_response_is_reported_and_not_followed(server, status):
    server.status, server.headers = status, {"Location": f"{server.url}/elsewhere"}
    with pytest.raises(CliError, match=f"answered {status}, not as Chandlery does") as raised:
        send(server)
    assert (raised.value.code, len(server.calls)) == (ExitCode.UNAVAILABLE, 1)


def test_a_bare_host_is_https_unless_it_is_this_machine():
    assert normalize_console_url("Console.example/p/x/") == "https://console.example"
    assert normalize_console_url("localhost:8000") == "http://localhost:8000"
    for typed in ("", "ftp://console.example", "https://me:secret@console.example", "host:port"):
        with pytest.raises(CliError, match="Give the console's address"):
            normalize_console_url(typed)
