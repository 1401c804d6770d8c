"""Finds the services that have changed since an upgrade's backup.

A rollback puts back the cluster's objects but not the engines, so it would misdescribe these.
"""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.controller.families.postgresql.local.layout import read_data_id
from chandlery.controller.planes.local import service_record


class EngineState(BaseModel):
    data_id: str
    """What PostgreSQL's members hold. It is known without a record too."""
    record: service_record.ServiceRecord | None


def read_engines(home: Home) -> dict[str, EngineState]:
    """Returns each engine's state, by the name of its folder."""
    return {
        folder.name: EngineState(
            data_id=read_data_id(folder / "config"), record=service_record.read(folder)
        )
        for folder in sorted(home.root.glob("engines/*.*.*"))
    }


def check_unchanged(home: Home, before: Mapping[str, EngineState], *, force: bool) -> list[str]:
    """Refuses a rollback after a change. With `force`, lists the changes that lose no data."""
    if home.read_state().get("cluster", "embedded") != "embedded":
        return []  # Its objects are not put back.
    now = read_engines(home)
    if replaced := [key for key in before if key in now and _is_replaced(before[key], now[key])]:
        raise ChandleryError(
            f"The data of {', '.join(map(_format_name, replaced))} was replaced after the backup,"
            " by a restore or a major upgrade. The older state would take it for the data that it"
            " replaced, and could destroy it, so not even --force rolls back. Stay on this"
            " version, or download that data and delete the service first."
        )
    changes = [
        f"{_format_name(key)} {change}"
        for key in sorted({*before, *now})
        for change in _describe_changes(before.get(key), now.get(key))
    ]
    if changes and not force:
        lines = "".join(f"  {change}\n" for change in changes)
        raise ChandleryError(
            f"Services have changed since the backup:\n{lines}"
            "To roll back all the same, add --force."
        )
    return changes


def _is_replaced(before: EngineState, now: EngineState) -> bool:
    # The record names new data a moment before the engine gets it.
    if before.record and now.record:
        return now.record.data_id != before.record.data_id
    return now.data_id not in (before.data_id, before.record and before.record.data_id)


def _describe_changes(before: EngineState | None, now: EngineState | None) -> Iterator[str]:
    if before is None:
        yield "was created. Its engine would run on, unknown to the console."
    elif now is None:
        yield "was deleted. It would be listed without its data, and without its final backup."
    elif before.record and now.record:
        yield from _compare_records(before.record, now.record)
    elif before.record or now.record:  # With neither, no later version than 0.1.0 has run it.
        yield "has no record by which to tell whether its configuration or passwords have changed."


def _compare_records(
    before: service_record.ServiceRecord, now: service_record.ServiceRecord
) -> Iterator[str]:
    if before.passwords_digest != now.passwords_digest:
        yield "has new passwords or users. Its Secrets would be out of date until you rotate them."
    # A field that only one of the two versions knows is no change.
    if fields := [
        name
        for name, value in before.configuration.items()
        if now.configuration.get(name, value) != value
    ]:
        yield f"was reconfigured. It would get back its old {', '.join(fields)}."
    for name in sorted({*before.unfinished_operations} - {*now.unfinished_operations}):
        yield f"has ended the operation {name}, which would run again, even if it was cancelled."


def _format_name(key: str) -> str:
    return "/".join(key.split(".")[:2])
