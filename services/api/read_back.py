from typing import TypeVar

from chandlery.contract.meta import utc_now
from chandlery.contract.rules.diffs import apply_merge_patch
from chandlery.core.accounts.actor import Actor
from chandlery.core.mirror.models import MirroredObject

RowT = TypeVar("RowT", bound=MirroredObject)


def get_written_row(actor: Actor, table: type[RowT], namespace: str, name: str) -> RowT | None:
    """An object as a command has just left it or, in a dry run, would have. None if it is gone."""
    if actor.dry_run and (
        outcome := actor.dry_run_repository.get_result(table.KIND.API.kind, name)
    ):
        return table.from_manifest(outcome)
    return table.objects.filter(namespace=namespace, name=name).first()


def reload_row(actor: Actor, row: RowT) -> RowT:
    """One that went at once, having nothing to clean up, is shown as going."""
    if current := get_written_row(actor, type(row), row.namespace, row.name):
        return current
    going = {"metadata": {"deletionTimestamp": utc_now().isoformat()}}
    return row.from_manifest(apply_merge_patch(row.manifest, going))
