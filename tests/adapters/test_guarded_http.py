"""Every connection here goes to a server that the test has started on loopback."""

import socket

import pytest

from chandlery.adapters import guarded_http, pki
from chandlery.adapters.addresses import AddressRefusedError, HostUnreachableError
from chandlery.adapters.guarded_http import InvalidUrlError, parse_target
from tests.helpers.receiver import ONLY_LOOPBACK, run_receiver
from tests.helpers.waiting import WAIT_TIMEOUT_SECONDS


@pytest.fixture
def server():
    with run_receiver() as running:
        yield running


def post(url, allowed=ONLY_LOOPBACK, seconds=WAIT_TIMEOUT_SECONDS):
    return guarded_http.post(url, b"{}", {}, allowed, seconds)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelled(server, host):
    with pytest.raises(AddressRefusedError):
        post(f"http://{host}:{server.server_port}/", allowed=())
    assert post(server.url).status == 200
    assert server.connections == 1


def test_post_connects_to_the_address_that_it_checked(server, monkeypatch):
    # A name whose DNS would answer differently the second time.
    answers = [socket.getaddrinfo("127.0.0.1", server.server_port, type=socket.SOCK_STREAM)]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers.pop())
    assert post(f"http://hooks.example:{server.server_port}/in?a=ü").status == 200
    [call] = server.calls
    assert (call.headers["Host"], call.path) == (
        f"hooks.example:{server.server_port}",
        "/in?a=%C3%BC",
    )


def test_it_follows_no_redirect_and_uses_no_proxy(server, monkeypatch):
    with run_receiver() as other:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.status, server.headers = 307, {"Location": other.url}
        assert post(server.url).status == 307
        assert other.connections == 0


def endless(start, piece, pause):
    def answer(handler):
        handler.wfile.write(start)
        while not handler.server.released.wait(pause):
            handler.wfile.write(piece)

    return answer


def test_an_answer_that_trickles_is_cut_off(server):
    server.answer = endless(b"HTTP/1.1 ", b" ", 0.02)
    with pytest.raises(HostUnreachableError, match=r"within 0\.2 seconds"):
        post(server.url, seconds=0.2)


def test_an_endless_body_is_not_read_and_endless_headers_are_refused(server):
    server.answer = endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 4096, 0)
    assert post(server.url).status == 200
    server.answer = endless(b"HTTP/1.1 200 OK\r\n", b"More: x\r\n", 0)
    with pytest.raises(HostUnreachableError, match="did not answer in HTTP"):
        post(server.url)


def test_an_error_does_not_quote_the_response(server):
    server.answer = lambda handler: handler.wfile.write(b"-ERR inner secrets\r\n")
    with pytest.raises(HostUnreachableError) as raised:
        post(f"{server.url}/token")
    assert str(raised.value) == "127.0.0.1 did not answer in HTTP."


def test_https_checks_the_certificate_and_its_name(tmp_path, monkeypatch):
    keys = pki.ensure_key_files(tmp_path, "receiver")
    with run_receiver(keys) as server:
        with pytest.raises(HostUnreachableError, match="certificate was not accepted"):
            post(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(keys.ca))
        assert post(server.url).status == 200
        with pytest.raises(HostUnreachableError, match="mismatch"):
            post(f"https://2130706433:{server.server_port}/")
        assert len(server.calls) == 1


@pytest.mark.parametrize(
    "url",
    [
        "hooks.example/in",
        "file:///etc/passwd",
        "https:///in",
        "https://name:word@hooks.example/",
        "https://hooks.example:99999/",
        "https://hooks.example:0/",
        "https://hooks.example/a b",
        "https://hooks.example/\r\nHost: other",
        "https://[::1/",
    ],
)
def test_what_is_not_a_plain_http_url_is_refused(url):
    with pytest.raises(InvalidUrlError):
        parse_target(url)
