from dataclasses import dataclass

from console.notifications.models import Delivery


@dataclass(frozen=True)
class Outcome:
    state: Delivery.State
    """`WAITING` asks for another attempt."""
    words: str
    """Shown to people, so never a secret."""
    not_before_seconds: int = 0
