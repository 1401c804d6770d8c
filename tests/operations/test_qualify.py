import re

import pytest
from typer.testing import CliRunner

from chandlery.cli.main import app
from chandlery.controller.families.postgresql import marker


@pytest.fixture
def qualify(stack):
    def run(plan, kubeconfig=stack.accounts["tenant"]["kubeconfig"]):
        arguments = [
            "catalog",
            "qualify",
            plan,
            "--project=acme-shop",
            f"--kubeconfig={kubeconfig}",
        ]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return result.exit_code, re.sub(r"(?m)^ *\d+\.\d s  |-[0-9a-f]{6}\b", "", result.output)

    return run


def left_over(tenant):
    listed = tenant("get", "managedservices,servicebindings", "--namespace=acme-shop", "-o=name")
    return [name for name in listed.split() if "/qualify-" in name]


@pytest.mark.long
def test_a_plan_is_qualified_step_by_step_and_no_service_stays(qualify, tenant, stack):
    code, output = qualify("postgresql-development", stack.home / "admin.kubeconfig")
    assert output.splitlines() == [
        "Create qualify",
        "Bind",
        "Write a row",
        "Back up",
        "Restore into qualify-copy",
        "Read the row",
        "Delete",
        "postgresql-development is qualified.",
    ]
    assert (code, left_over(tenant)) == (0, [])


@pytest.mark.long
def test_a_step_that_fails_is_named_and_still_no_service_stays(qualify, tenant, monkeypatch):
    def refused(login, word):
        write(login | {"uri": login["uri"].replace(login["password"], "wrong")}, word)

    write = marker.write
    monkeypatch.setattr(marker, "write", refused)
    code, output = qualify("postgresql-development")
    assert re.search("Write a row failed: .*password authentication failed", output), output
    assert (code, left_over(tenant)) == (1, [])


def test_a_plan_that_is_not_offered_is_refused(qualify):
    assert qualify("nothing") == (
        1,
        "chandlery: The project acme-shop is offered no plan nothing.\n",
    )
