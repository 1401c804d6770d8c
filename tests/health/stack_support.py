"""Helpers that act on a service of the running stack."""

from contextlib import ExitStack, contextmanager, suppress

import psycopg

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import merge_patch_args, object_args


def start(database, type_, **parameters):
    """Requests an operation that needs no approval, and returns it once it runs."""
    request = manifests.operation(database.service, type_, parameters=parameters)
    return database.tenant.until(
        database.tenant.create(request), lambda stored: "startedAt" in stored.get("status", {})
    )


def patch_status(admin, manifest, **status):
    admin(
        "patch",
        *object_args(manifest),
        "--subresource=status",
        *merge_patch_args({"status": status}),
    )


@contextmanager
def every_connection_used(login):
    with ExitStack() as sessions:
        with suppress(psycopg.OperationalError):
            while True:
                sessions.enter_context(postgres.session(login))
        yield
