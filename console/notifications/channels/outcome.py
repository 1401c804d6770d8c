"""Describes the result of one delivery attempt."""

from dataclasses import dataclass

from console.notifications.models import Delivery


@dataclass(frozen=True)
class DeliveryOutcome:
    state: Delivery.State
    """The delivery's next state. `WAITING` asks for another attempt."""
    message: str
    """Text that users see, so it must never contain a secret."""
    retry_after_seconds: int = 0
