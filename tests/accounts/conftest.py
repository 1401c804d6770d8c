import socket
from contextlib import contextmanager

import pytest
import yaml
from django.core import mail

from chandlery.core.accounts import emails
from chandlery.core.mirror.connection import get_cluster
from tests.helpers.people import Person
from tests.helpers.signing_in import link_in


@pytest.fixture
def as_demo(request, tmp_path):
    """One of the people of `pages` or `console`."""
    fixture = "console" if "console" in request.fixturenames else "pages"
    users = request.getfixturevalue(fixture).users
    return lambda who: Person(users[who], tmp_path)


@pytest.fixture
def mailed():
    """Does the worker's round, and returns the link in each mail that it sent."""

    def send():
        mail.outbox.clear()
        emails.send_due_emails()
        return [link_in(each.body) for each in mail.outbox]

    return send


@pytest.fixture
def dead_port():
    """Ours, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def outage(settings, tmp_path, dead_port):
    @contextmanager
    def while_down():
        working, settings.KUBECONFIG = settings.KUBECONFIG, tmp_path / "down"
        document = yaml.safe_load(working.read_text())
        document["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{dead_port}"
        settings.KUBECONFIG.write_text(yaml.safe_dump(document))
        get_cluster.cache_clear()
        yield
        settings.KUBECONFIG = working
        get_cluster.cache_clear()

    return while_down
