"""The options of `chandlery up` for other machines, and the console's settings that follow."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from django.http import HttpResponse

from chandlery.adapters import pki
from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.ports import persistent_port
from chandlery.contract.errors import ChandleryError
from chandlery.stack import public_access
from chandlery.stack.public_access import PublicOptions
from console.https import https_port_middleware
from tests.helpers.https import write_given_files
from tests.helpers.stack import CHECKOUT, clean_environment

HOST = "db.example.com"
FILES = {"certificate": Path("/a.pem"), "key": Path("/b.pem")}
STORED = HttpsSettings(HOST, 443, tuple(FILES.values()))


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({}, {}),
        ({"host": "Other.example"}, {"host": "other.example"}),
        ({"loopback_only": True}, {"host": None}),
        ({"https_port": 0}, {"port": 0}),
        ({"own_ca": True}, {"files": None}),
    ],
)
def test_what_is_not_given_stays_as_the_home_has_it(tmp_path, options, changes):
    home = Home(tmp_path)
    STORED.save(home)
    PublicOptions(**options).apply_to(HttpsSettings.load(home)).save(home)
    assert HttpsSettings.load(home) == replace(STORED, **changes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": HOST, "loopback_only": True}, "not both"),
        ({"host": HOST, "own_ca": True, **FILES}, "not both"),
        ({"host": HOST, "key": Path("key")}, "together"),
        ({"host": HOST, "https_port": 0, **FILES}, "HTTPS is off"),
        ({"host": ""}, "not a DNS name"),
        ({"https_port": 8443}, "HTTPS needs --public-host"),
        ({"host": HOST, "https_port": 8000}, "uses port 8000 for --port"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, message):
    with pytest.raises(ChandleryError, match=message):
        public_access.check_settings(Home(tmp_path), PublicOptions(**options), 8000)


def test_plain_http_leaves_loopback_only_where_the_console_has_no_https(tmp_path):
    home = Home(tmp_path)
    with pytest.raises(ChandleryError, match="passwords over plain HTTP"):
        public_access.check_exposure(home, STORED, "192.0.2.10", demo=False)
    public_access.check_exposure(home, STORED, "127.0.0.1", demo=False)
    for without_https in (replace(STORED, port=0), replace(STORED, host=None)):
        public_access.check_exposure(home, without_https, "192.0.2.10", demo=False)


def test_the_demo_is_not_added_to_an_installation_with_a_public_host(tmp_path):
    home = Home(tmp_path)
    public_access.check_exposure(home, STORED, "127.0.0.1", demo=True)
    home.get_or_create("console.port", lambda: 8000)
    with pytest.raises(ChandleryError, match="--demo would add providers"):
        public_access.check_exposure(home, STORED, "127.0.0.1", demo=True)
    public_access.check_exposure(home, replace(STORED, host=None), "127.0.0.1", demo=True)
    home.get_or_create("demo.seeded", lambda: True)
    public_access.check_exposure(home, STORED, "127.0.0.1", demo=True)


def test_broken_files_refuse_a_start_unless_the_home_has_served_them_before(tmp_path, monkeypatch):
    monkeypatch.setattr(public_access, "wildcard_addresses", list)
    home = Home(tmp_path / "home")
    chain, key = write_given_files(tmp_path, pki.create_ca("Example"), HOST)
    options = PublicOptions(HOST, certificate=chain, key=key)
    settings = public_access.check_settings(home, options, 8000)
    key.unlink()
    with pytest.raises(ChandleryError, match=r"Cannot read .* or use --own-ca"):
        public_access.check_settings(home, options, 8000)
    settings.save(home)
    assert public_access.check_settings(home, options, 8000) == settings


@pytest.mark.parametrize(
    ("host", "port", "url", "allowed"),
    [
        (HOST, 443, f"https://{HOST}", HOST),
        ("2001:db8::1", 8443, "https://[2001:db8::1]:8443", "[2001:db8::1]"),
    ],
)
def test_the_consoles_settings_follow_the_home(tmp_path, host, port, url, allowed):
    home = Home(tmp_path)
    HttpsSettings(host, port).save(home)
    home.get_or_create("cluster", lambda: "embedded")
    home.kubeconfig("console").touch()
    script = (
        "import json, console.settings as s;"
        " print(json.dumps([s.CONSOLE_URL, s.ALLOWED_HOSTS[-1], s.PUBLIC_API.url]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=CHECKOUT,
        env=clean_environment(CHANDLERY_HOME=str(tmp_path)),
    )
    api = f"https://{allowed}:{persistent_port(home, 'kube-apiserver')}"
    assert json.loads(printed) == [url, allowed, api]


@pytest.mark.parametrize(
    ("secret", "seen"),
    [("right", ("192.0.2.20", None, True)), ("wrong", ("127.0.0.1", "203.0.113.9", False))],
)
def test_only_the_stacks_nginx_can_name_the_client(rf, settings, secret, seen):
    def set_cookie(_):
        response = HttpResponse()
        response.set_cookie("a")
        return response

    settings.HTTPS_PROXY_SECRET = "right"
    headers = {"X-Chandlery-Proxy": secret, "X-Chandlery-Client": "192.0.2.20"}
    request = rf.get("/", headers=headers | {"X-Forwarded-For": "203.0.113.9"})
    response = https_port_middleware(set_cookie)(request)
    address, forwarded = request.META["REMOTE_ADDR"], request.headers.get("X-Forwarded-For")
    assert (address, forwarded, request.is_secure()) == seen
    assert bool(response.cookies["a"]["secure"]) == request.is_secure()
