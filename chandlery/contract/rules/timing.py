"""When an operation may start: in a maintenance window, or at the time that a provider set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import Window
from chandlery.contract.kinds.operation import Decision, OperationPhase
from chandlery.contract.names import Annotation
from chandlery.contract.rules import remedies
from chandlery.contract.rules.freezes import first_unfrozen_time
from chandlery.contract.rules.schedules import format_time, window_closes_at, window_opens_at

START_GRACE_PERIOD = timedelta(hours=2)
"""How long after the time that a provider set the operation may still start."""


@dataclass(frozen=True)
class OperationTiming:
    """When an operation may start. With no `starts`, it starts as soon as it can."""

    starts: datetime | None = None
    ends: datetime | None = None
    """The time from which it is too late to start."""
    in_window: bool = False
    """Whether `starts` is the opening of a maintenance window, not a provider's own choice."""
    window_opens: datetime | None = None
    """The window that it waits for, or would wait for without a provider's time."""
    proposed: datetime | None = None
    """A time that a provider set and that the tenant can still agree to."""
    needs_consent: bool = False
    """Whether it cannot start at all without that agreement."""
    lapsed: str = ""
    """Why the approved time no longer holds, if it does not."""
    lacks_window: bool = False

    @property
    def proposal_ends(self) -> datetime | None:
        return self.proposed + START_GRACE_PERIOD if self.proposed else None


def edits_apply_now(service: ManagedService) -> bool:
    """Whether the operation that an edit asks for need not wait for the maintenance window."""
    requested = bool(service.spec.maintenance.apply_immediately)
    return requested or remedies.needs_settings_repair(service)


def is_bound_to_window(operation: ServiceOperation, service: ManagedService | None) -> bool:
    """Whether the project wants it in the window, so that any other time needs its consent."""
    immediate = service is not None and operation.created_for_edit and edits_apply_now(service)
    return operation.requests_window and not immediate


def current_window(
    window: Window, freezes: Sequence[ChangeFreezePeriod], now: datetime
) -> OperationTiming:
    """Returns the window that is open, or else the next, skipping those that freezes cover."""
    opens = window_opens_at(window, now)
    while (free := first_unfrozen_time(freezes, max(opens, now))) >= window_closes_at(
        window, opens
    ):
        opens = window_opens_at(window, free)
    return _timing_for_opening(window, opens)


def next_window(
    window: Window, freezes: Sequence[ChangeFreezePeriod], now: datetime
) -> OperationTiming:
    """Like `current_window`, but never one that has opened already."""
    opens = window_opens_at(window, now)
    return current_window(window, freezes, window_closes_at(window, opens) if opens <= now else now)


def needs_consent(
    operation: ServiceOperation,
    service: ManagedService | None,
    window: Window | None,
    run_at: datetime,
) -> bool:
    """Whether the project must agree before the operation may start at `run_at`."""
    in_window = window is not None and window_opens_at(window, run_at) <= run_at
    return is_bound_to_window(operation, service) and not in_window


def window_wait_message(opens: datetime) -> str:
    return f"Waiting for the maintenance window on {format_time(opens)}."


def compute_timing(
    operation: ServiceOperation,
    service: ManagedService | None,
    window: Window | None,
    freezes: Sequence[ChangeFreezePeriod],
    now: datetime,
) -> OperationTiming:
    """Works out when an operation may start. `freezes` are those that would hold it."""
    planned, run_at = _window_timing(operation, service, window, freezes, now), operation.run_at
    if run_at is None:
        return planned
    chosen = OperationTiming(run_at, run_at + START_GRACE_PERIOD, window_opens=planned.window_opens)
    if is_bound_to_window(operation, service) and not operation.consented:
        proposed = run_at if now < run_at + START_GRACE_PERIOD else None
        if window and not needs_consent(operation, service, window, run_at):
            chosen = replace(chosen, ends=window_closes_at(window, window_opens_at(window, run_at)))
        elif planned.starts and planned.starts > run_at and not planned.lapsed:
            # Unless the tenant agrees to bring it forward, it keeps its window.
            return replace(planned, proposed=proposed)
        else:
            chosen = replace(chosen, proposed=proposed, needs_consent=True)
    if chosen.ends and now >= chosen.ends:
        lapsed = f"The operation was set for {format_time(run_at)}, and did not start."
        return replace(chosen, lapsed=lapsed)
    return chosen


def _window_timing(
    operation: ServiceOperation,
    service: ManagedService | None,
    window: Window | None,
    freezes: Sequence[ChangeFreezePeriod],
    now: datetime,
) -> OperationTiming:
    approved = operation.decision is Decision.APPROVED
    annotated = operation.annotation_time(Annotation.APPROVED_WINDOW)
    agreed = (annotated or operation.status.window_opens_at) if approved else None
    bound = is_bound_to_window(operation, service)
    repairs = service and operation.created_for_edit and remedies.needs_settings_repair(service)
    if not (operation.deferred_to_window or bound or (agreed and not repairs)):
        return OperationTiming(window_opens=agreed)
    if window is None:
        return OperationTiming(lacks_window=True)
    upcoming = (current_window if bound else next_window)(window, freezes, now)
    if approved and agreed is None and operation.status.phase is OperationPhase.PENDING:
        # Release a943679 kept the window of an approved request only in its status message.
        agreed = window_opens_at(window, now)
        if operation.status.message != window_wait_message(agreed):
            return replace(upcoming, lapsed="The window that it was approved for has changed.")
    if agreed is None:
        return upcoming
    approved_for = f"The operation was approved for the window of {format_time(agreed)}"
    if window_opens_at(window, agreed) != agreed:
        lapsed = f"{approved_for}, and the window has been moved since."
    elif now >= window_closes_at(window, agreed):
        lapsed = f"{approved_for}, which closed before it could start."
    else:
        return _timing_for_opening(window, agreed)
    return replace(upcoming, window_opens=agreed, lapsed=lapsed)


def _timing_for_opening(window: Window, opens: datetime) -> OperationTiming:
    return OperationTiming(
        opens, window_closes_at(window, opens), in_window=True, window_opens=opens
    )
