from typing import TypeVar

from accounts.actor import Actor
from mirror.models import Mirrored

Row = TypeVar("Row", bound=Mirrored)


def written(actor: Actor, table: type[Row], namespace: str, name: str) -> Row | None:
    """An object as a command has just left it or, in a dry run, would have. None if it is gone."""
    if actor.dry_run and (outcome := actor.rehearsal.outcome(table.KIND.API.kind, name)):
        return table.from_manifest(outcome)
    return table.objects.filter(namespace=namespace, name=name).first()


def renewed(actor: Actor, row: Row) -> Row:
    return written(actor, type(row), row.namespace, row.name) or row
