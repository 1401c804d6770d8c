"""Reads back what a command wrote, for the REST response."""

from typing import TypeVar

from chandlery.contract.meta import utc_now
from chandlery.contract.rules.diffs import apply_merge_patch
from chandlery.core.accounts.actor import Actor
from chandlery.core.mirror.models import MirroredObject

RowT = TypeVar("RowT", bound=MirroredObject)


def get_written_row(actor: Actor, table: type[RowT], namespace: str, name: str) -> RowT | None:
    """Returns an object as a command left it, or would have in a dry run. None if it is gone."""
    if actor.dry_run and (
        outcome := actor.dry_run_repository.get_result(table.KIND.API.kind, name)
    ):
        return table.from_manifest(outcome)
    return table.objects.filter(namespace=namespace, name=name).first()


def reload_row(actor: Actor, row: RowT) -> RowT:
    """Reloads a row after a write. An object that was deleted at once is shown as terminating."""
    if current := get_written_row(actor, type(row), row.namespace, row.name):
        return current
    patch = {"metadata": {"deletionTimestamp": utc_now().isoformat()}}
    return row.from_manifest(apply_merge_patch(row.manifest, patch))
