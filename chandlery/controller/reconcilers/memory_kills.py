"""Tells a service's project that the kernel has killed one of its processes for lack of memory."""

from datetime import timedelta

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.quantities import format_bytes, parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.remedies import advice_against_memory_kills
from chandlery.controller.context import ControllerContext
from chandlery.controller.events import emit_event
from chandlery.controller.planes.failures import MemoryKill

_NOTICE_PERIOD = timedelta(days=1)


def record(context: ControllerContext, service: ManagedService, kill: MemoryKill | None) -> None:
    """Sets `MemoryPressure` for a day after a kill, or until the service has more memory."""
    status = service.status
    assert status.pins is not None
    assert status.effective_configuration is not None
    if (
        kill is None
        or utc_now() - kill.noticed_at > _NOTICE_PERIOD
        or parse_bytes(status.effective_configuration.memory) > parse_bytes(kill.memory)
    ):
        status.remove_condition(ServiceCondition.MEMORY_PRESSURE)
        return
    message = (
        f"A process of {kill.member} was killed for lack of memory at"
        f" {kill.noticed_at:%Y-%m-%d %H:%M} UTC, which closed its connections. The member's limit"
        f" was {format_bytes(parse_bytes(kill.memory))}."
        f" {advice_against_memory_kills(status.pins.plan)}"
    )
    # One event for each notice, since a member may be killed at every start.
    if not status.is_true(ServiceCondition.MEMORY_PRESSURE):
        event_key = f"memory/{kill.noticed_at.isoformat()}"
        emit_event(context, service, Reason.OUT_OF_MEMORY, message, event_key, warning=True)
    service.set_condition(ServiceCondition.MEMORY_PRESSURE, True, Reason.OUT_OF_MEMORY, message)
