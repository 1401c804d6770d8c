import pytest

from tests.approvals.test_previews import resize, set_budget
from tests.helpers.tokens import personal_token


@pytest.mark.parametrize("command", ["show", "approve"])
def test_every_change_and_warning_is_printed(live_api, run, command):
    resize(live_api, "orders")
    set_budget(16)
    run("login", live_api.url, input=personal_token(live_api.users["provider"]))
    printed = run("approvals", command, "acme-shop/orders").stdout
    for expected in ("2 GiB → 32 GiB", "orders-3 is starting", "over its budget of 16 GiB"):
        assert expected in printed


def test_consent_is_refused_when_no_time_was_proposed(live_api, run):
    resize(live_api, "orders")
    result = run("consent", "orders", "--project", "acme-shop")
    assert (result.exit_code, "No provider has proposed a time" in result.stderr) == (6, True)
