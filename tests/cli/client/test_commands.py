"""Tests login, output and exit codes against the real API, on a filled mirror."""

import json
import stat

import pytest
import yaml

from chandlery.cli.client import api
from chandlery.cli.client.logins import TOKEN_VARIABLE, URL_VARIABLE, login_file
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.core.accounts.models import Token
from tests.helpers import catalog
from tests.helpers.tokens import personal_token

HOSTILE = "[red]a[/x] :smile: \x1b]0;title\x07\x1b[2J \x9b1m \rover \u202e"


def put(live_api, *names):
    live_api.put(*(catalog.to_manifest(catalog.running_service(name)) for name in names))


def test_a_login_is_private_and_goes_only_to_its_console(live_api, run):
    assert stat.S_IMODE(login_file().stat().st_mode) == 0o600
    stored = login_file().read_text()
    assert run("login", live_api.url, input="chy_" + "0" * 48).exit_code == 3
    assert run("project", "acme-shoop").stderr.endswith("Did you mean acme-shop?\n")
    assert login_file().read_text() == stored

    elsewhere = run("list", env={URL_VARIABLE: live_api.url.replace("http:", "https:")})
    assert (elsewhere.exit_code, "you are logged in to" in elsewhere.stderr) == (3, True)
    assert (run("list").exit_code, run("logout").exit_code, run("list").exit_code) == (0, 0, 3)
    token = personal_token(live_api.users["outsider"])
    assert (
        "globex-web"
        in run("project", env={URL_VARIABLE: live_api.url, TOKEN_VARIABLE: token}).stdout
    )


def test_a_token_and_an_address_as_people_paste_them(live_api, run):
    token = personal_token(live_api.users["provider"])
    login_file().write_bytes(b"\xff damaged")
    assert f"Cannot use {login_file()}" in run("list").stderr
    page = f" {live_api.url.removeprefix('http://')}/account/tokens/ "
    assert run("login", page, input=f"{token}\r\n".encode("utf-16")).exit_code == 0
    assert run("marketplace").exit_code == 2
    run("project", "acme/shop")
    assert "valkey-development" in run("marketplace", "valkey").stdout


def test_every_page_is_followed(live_api, run, monkeypatch):
    monkeypatch.setattr(api, "_PAGE_SIZE", 2)
    put(live_api, *(names := ["1e3", "b", "c", "d", "no"]))
    listed = json.loads(run("list", "-o", "json").stdout)
    assert sorted(service["name"] for service in listed) == names
    as_yaml = run("list", "-o", "yaml").stdout
    assert (yaml.safe_load(as_yaml), 'name: "1e3"' in as_yaml) == (listed, True)
    assert len(run("list").stdout.splitlines()) == 1 + len(names)


def test_markup_and_escapes_from_the_server_are_not_interpreted(live_api, run):
    orders = catalog.running_service("orders")
    orders.set_condition(ServiceCondition.READY, True, "Ready", HOSTILE)
    live_api.put(catalog.to_manifest(orders))
    outputs = {
        output: run("describe", "orders", "-o", output).stdout
        for output in ("table", "json", "yaml")
    }
    outputs["error"] = run("env", "orders", "--binding", "none").stderr + run("env", HOSTILE).stderr
    for printed in outputs.values():
        assert "[red]a[/x] :smile:" in printed
        assert printed.replace("\n", "").isprintable()
    assert json.loads(outputs["json"])["message"] == HOSTILE


def test_each_kind_of_failure_has_its_exit_code(live_api, run):
    put(live_api, "orders")
    create = ("create", "new", "--plan", "postgresql-development")
    for arguments, code, message in (
        (("operate", "orders", "scale", "instances=four"), 2, "instances takes a whole number"),
        ((*create, "--timeout", "soon"), 2, "such as 90s"),
        (("describe", "../catalog"), 2, "is not a name"),
        (("approvals", "list"), 4, "providers and support"),
        (("describe", "order"), 5, "Did you mean orders?"),
        (("operate", "orders", "skale"), 5, "Did you mean scale?"),
        (("list", "-p", "globex-web"), 5, "No project of yours"),
        ((*create, "--memory", "900Gi"), 6, "--memory: 900 GiB is outside this plan"),
        (create, 9, "(request "),
    ):
        result = run(*arguments, "-o", "json")
        assert (result.exit_code, result.stdout, message in result.stderr) == (code, "", True), (
            result.stderr
        )
    Token.objects.all().delete()
    assert run("list").exit_code == 3


@pytest.mark.parametrize("logged_in", [True, False])
def test_the_shell_completes_names(live_api, run, logged_in):
    put(live_api, "orders", "other", "stock")
    if not logged_in:
        run("logout")
    for typed, expected in (
        ("describe o", ["orders", "other"]),
        ("create new --plan valkey", ["valkey-development", "valkey-production"]),
        ("operate -p acme-shop stock sc", ["scale"]),
    ):
        variables = {"COMP_WORDS": f"chandlery {typed}", "COMP_CWORD": str(len(typed.split()))}
        result = run(env=variables | {"_CHANDLERY_COMPLETE": "complete_bash"})
        assert (sorted(result.stdout.split()), result.stderr) == (expected * logged_in, "")
