from typing import TypeVar

from chandlery.contract.meta import utc_now
from chandlery.contract.rules.differences import patched
from chandlery.core.accounts.actor import Actor
from chandlery.core.mirror.models import Mirrored

Row = TypeVar("Row", bound=Mirrored)


def written(actor: Actor, table: type[Row], namespace: str, name: str) -> Row | None:
    """An object as a command has just left it or, in a dry run, would have. None if it is gone."""
    if actor.dry_run and (
        outcome := actor.dry_run_repository.get_result(table.KIND.API.kind, name)
    ):
        return table.from_manifest(outcome)
    return table.objects.filter(namespace=namespace, name=name).first()


def renewed(actor: Actor, row: Row) -> Row:
    """One that went at once, having nothing to clean up, is shown as going."""
    if current := written(actor, type(row), row.namespace, row.name):
        return current
    going = {"metadata": {"deletionTimestamp": utc_now().isoformat()}}
    return row.from_manifest(patched(row.manifest, going))
