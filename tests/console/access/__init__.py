"""What every route answers to every role. Each module has its `ROWS`, and may `prepare` data.

A row is (route, arguments, method, one status for each of `ROLES`), then optionally a query string.
A POST that gets past the policy ends in 422 or 302: its form is empty, or there is no cluster.
"""

from django.urls import reverse

from tests.console.access import (
    api,
    brokers,
    databases,
    notifications,
    people,
    registries,
    schedule,
    support,
)

_PARTS = (databases, people, notifications, support, api, brokers, registries, schedule)
ROWS = [row for part in _PARTS for row in part.ROWS]
PUBLIC = people.PUBLIC | api.PUBLIC | {"theme", "readyz", "healthz"}


def prepare(pages):
    for part in _PARTS:
        part.prepare(pages)
    return pages


def url_of(row):
    route, arguments, _, _, *query = row
    return "?".join([reverse(route, args=arguments), *query])
