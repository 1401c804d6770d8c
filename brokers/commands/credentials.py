"""The Secrets that the console makes for brokers. It never reads one back."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from accounts.actor import Actor
from adapters.kube.errors import KubeError, NotFound
from adapters.kube.results import WriteResult
from audit.record import Entry
from brokers.scope import Scope
from contract.kinds.broker import Broker
from mirror.connection import cluster

_PREFIX = "chandlery-broker"


def new_name(broker: str) -> str:
    return f"{_PREFIX}-{broker}-{secrets.token_hex(5)}"


def is_console_made(broker: Broker) -> bool:
    """By its name: people can put none of our labels on a Secret, nor providers read one."""
    return re.fullmatch(f"{_PREFIX}-{broker.name}-[0-9a-f]{{10}}", broker.secret_name) is not None


def stored_brokers(scope: Scope) -> list[Broker]:
    """From the API server, since the mirror may be behind."""
    stored = cluster().items(scope.table.KIND.API, scope.namespace)
    return [Broker.parse(each) for each in stored]


@contextmanager
def stored_first(
    actor: Actor, entry: Entry, scope: Scope, name: str, values: dict[str, str]
) -> Iterator[None]:
    """The Secret goes again unless what happens within leaves a broker that names it."""
    try:
        _note(entry, actor.repository.create_secret(scope.secret_namespace, name, values))
        yield
    finally:
        # A write that timed out may have been stored all the same, so look.
        discard(actor, entry, scope, name)


def discard(actor: Actor, entry: Entry, scope: Scope, name: str, leaving: str = "") -> None:
    """Unless a broker names it, other than the one whose UID is `leaving`."""
    try:
        if not any(
            each.secret_name == name for each in stored_brokers(scope) if each.uid != leaving
        ):
            _note(entry, actor.repository.delete_secret(scope.secret_namespace, name))
    except NotFound:
        pass
    except KubeError as error:
        # The command's own outcome stands. Whoever reads the record can tidy up.
        entry.detail["note"] = f"The Secret {scope.secret_namespace}/{name} may be left. {error}"


def _note(entry: Entry, result: WriteResult) -> None:
    """`Entry.wrote` would take the row to be about the Secret."""
    entry.detail.setdefault("writes", []).append(result.summary())
