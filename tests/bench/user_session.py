"""A minimal HTTP client for a signed-in user, which adds little to the measured time."""

import html
import json
import re
from contextlib import closing
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from statistics import median

from tests.bench.figures import seconds

_LIVE = re.compile(r'id="live" hx-get="([^"]*)".*? hx-headers="([^"]*)"')
# Sessions as signing in makes them, without hashing fifty passwords.
_SIGN_IN = """
from django.test import Client
from chandlery.core.accounts.models import Membership, Project, User
for name, namespace in {people}.items():
    user, _ = User.objects.get_or_create(
        email=f"{{name}}@demo.example",
        defaults={{"identity": name, "staff_role": "" if namespace else "provider"}},
    )
    for project in Project.objects.filter(namespace=namespace):
        Membership.objects.get_or_create(user=user, project=project, role="developer")
    (client := Client()).force_login(user)
    print(*(f"{{name}}={{cookie.value}}" for name, cookie in client.cookies.items()))
"""


class UserSession:
    def __init__(self, port, cookie, number, namespace):
        self.port, self.cookie, self.number, self.namespace = port, cookie, number, namespace

    def get(self, path, headers=()):
        """Returns the status and the whole body, using a new connection."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path, headers={"Cookie": self.cookie, **dict(headers)})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def open(self, path):
        status, page = self.get(path)
        assert status == HTTPStatus.OK, f"{path} answered {status}."
        return page

    def seconds_to_open(self, pages, runs):
        """Returns median load times by name. `pages` maps names to a path and expected text.

        The pages alternate, so that a slow period of the machine does not affect only one.
        """
        for path, showing in pages.values():
            assert showing in self.open(path), f"{path} does not show {showing}."
        times = {name: [] for name in pages}
        for _ in range(runs):
            for name, (path, _) in pages.items():
                times[name].append(seconds(partial(self.open, path)))
        return {name: median(samples) for name, samples in times.items()}

    def seconds_to_poll(self, path, runs, headers=()):
        """Returns the median times of an unchanged poll and of the full page, which alternate."""
        polls, pages, responses = [], [], []
        for _ in range(runs * 10):
            pages.append(seconds(lambda: responses.append(self.open(path))))
            address, poll_headers = poll_request(responses.pop())
            request = address, poll_headers | dict(headers)
            took = seconds(lambda: responses.append(self.get(*request)))  # noqa: B023
            if responses.pop()[0] == HTTPStatus.NO_CONTENT:
                polls.append(took)
            if len(polls) == runs:
                return median(polls), median(pages)
        raise AssertionError(f"{path} keeps changing.")


def poll_request(page):
    """Returns the URL and headers with which htmx would poll the page."""
    address, headers = map(html.unescape, _LIVE.search(page).groups())
    return address, {"HX-Request": "true", **json.loads(headers)}


def sign_in(stack, people):
    """Signs users in, creating new ones. `people` maps names to a project, or "" for a provider."""
    result = stack.run("manage", "shell", "-v0", "-c", _SIGN_IN.format(people=people))
    assert result.returncode == 0, result.stderr
    signed = enumerate(zip(result.stdout.splitlines(), people.values(), strict=True))
    return [
        UserSession(stack.port, cookie, number, namespace) for number, (cookie, namespace) in signed
    ]
