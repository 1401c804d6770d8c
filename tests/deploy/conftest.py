"""The chart, installed and running, and its first users. Each file gets its own."""

import pytest
from oidc_provider_mock import run_server_in_thread

from tests.deploy.helm import HOST
from tests.deploy.installation import PROCESSES, running_installation
from tests.helpers.authentication import PASSWORD, extract_link
from tests.helpers.waiting import eventually


@pytest.fixture(scope="module")
def issuer():
    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture(scope="module")
def values(issuer):
    return {
        "worker": {"replicas": 2},
        "signIn": {"staffSecondFactor": False},
        "oidc": {"issuer": issuer, "clientId": "chandlery", "groups": {"helpdesk": "support"}},
    }


@pytest.fixture(scope="module")
def installation(values):
    with running_installation() as installed:
        installed.release(values)
        # In the order of the docs: the controller starts before its data plane exists.
        installed.scale_up(*PROCESSES)
        installed.publish_catalog()
        yield installed


@pytest.fixture(scope="module")
def provider_visitor(installation):
    link = installation.pods("web")[0].execute("chandlery", "manage", "setup_link").strip()
    assert link.startswith(f"https://{HOST}/setup/")
    visitor = installation.visitor()
    visitor.submit(link, email="provider@demo.example", password=PASSWORD)
    return visitor


@pytest.fixture(scope="module")
def invitation(installation, provider_visitor):
    provider_visitor.submit("/organizations/new/", name="Acme", email="lead@demo.example")
    mails = eventually(
        lambda: [m for m in installation.mailpit.messages() if m["To"] == "lead@demo.example"]
    )
    return extract_link(mails[0].get_content())


@pytest.fixture(scope="module")
def lead(installation, invitation):
    visitor = installation.visitor()
    visitor.read(invitation)
    assert visitor.post(invitation, password="short").status == 422
    visitor.submit(invitation, password=PASSWORD)
    visitor.submit("/o/acme/new-project/", name="Shop")
    return visitor
