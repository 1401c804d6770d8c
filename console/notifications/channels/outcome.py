from dataclasses import dataclass

from console.notifications.models import Delivery


@dataclass(frozen=True)
class DeliveryOutcome:
    state: Delivery.State
    """`WAITING` asks for another attempt."""
    message: str
    """Shown to people, so never a secret."""
    retry_after_seconds: int = 0
