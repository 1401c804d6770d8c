"""A signed-in person's browser, reduced to its requests, so that it takes little of the time."""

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


class Visitor:
    def __init__(self, port, cookie, number, namespace):
        self.port, self.cookie, self.number, self.namespace = port, cookie, number, namespace

    def get(self, path, headers=()):
        """The status and the whole body, on a new connection."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path, headers={"Cookie": self.cookie, **dict(headers)})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def open(self, path):
        status, page = self.get(path)
        assert status == HTTPStatus.OK, f"{path} answered {status}."
        return page

    def seconds_to_open(self, pages, runs):
        """The medians, by name, of pages given as a path and text that only one with rows has.

        They take turns, so that a slow spell of the machine does not fall on one alone.
        """
        for path, showing in pages.values():
            assert showing in self.open(path), f"{path} does not show {showing}."
        times = {name: [] for name in pages}
        for _ in range(runs):
            for name, (path, _) in pages.items():
                times[name].append(seconds(partial(self.open, path)))
        return {name: median(each) for name, each in times.items()}

    def seconds_to_poll(self, path, runs, headers=()):
        """The medians of an unchanged poll and of the whole page, which take turns."""
        polls, pages, answers = [], [], []
        for _ in range(runs * 10):
            pages.append(seconds(lambda: answers.append(self.open(path))))
            address, own = poll_of(answers.pop())
            asking = address, own | dict(headers)
            took = seconds(lambda: answers.append(self.get(*asking)))  # noqa: B023
            if answers.pop()[0] == HTTPStatus.NO_CONTENT:
                polls.append(took)
            if len(polls) == runs:
                return median(polls), median(pages)
        raise AssertionError(f"{path} keeps changing.")


def poll_of(page):
    """The address and headers with which htmx would poll it."""
    address, headers = map(html.unescape, _LIVE.search(page).groups())
    return address, {"HX-Request": "true", **json.loads(headers)}


def sign_in(stack, people):
    """`people` has the project of each developer, and "" for a provider. New ones are added."""
    done = stack.run("manage", "shell", "-v0", "-c", _SIGN_IN.format(people=people))
    assert done.returncode == 0, done.stderr
    signed = enumerate(zip(done.stdout.splitlines(), people.values(), strict=True))
    return [
        Visitor(stack.port, cookie, number, namespace) for number, (cookie, namespace) in signed
    ]
