import socket
from contextlib import contextmanager

import pytest
import yaml
from django.core import mail

from chandlery.core.accounts import emails
from chandlery.core.mirror.connection import get_cluster
from tests.helpers.authentication import extract_link
from tests.helpers.people import Person


@pytest.fixture
def as_demo(request, tmp_path):
    """Returns a function that signs in a demo user of `pages` or `console`."""
    fixture = "console" if "console" in request.fixturenames else "pages"
    users = request.getfixturevalue(fixture).users
    return lambda who: Person(users[who], tmp_path)


@pytest.fixture
def mailed():
    """Returns a function that sends the queued emails and lists the link in each."""

    def send():
        mail.outbox.clear()
        emails.send_due_emails()
        return [extract_link(message.body) for message in mail.outbox]

    return send


@pytest.fixture
def dead_port():
    """A port that is bound but not listening, so it refuses every connection."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.fixture
def outage(settings, tmp_path, dead_port):
    @contextmanager
    def api_server_down():
        working, settings.KUBECONFIG = settings.KUBECONFIG, tmp_path / "down"
        document = yaml.safe_load(working.read_text())
        document["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{dead_port}"
        settings.KUBECONFIG.write_text(yaml.safe_dump(document))
        get_cluster.cache_clear()
        yield
        settings.KUBECONFIG = working
        get_cluster.cache_clear()

    return api_server_down
