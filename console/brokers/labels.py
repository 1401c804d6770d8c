"""A broker's state and schedule, in words."""

from chandlery.contract.kinds.broker import READY, Broker, BrokerSpec
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.core.ui.badges import Badge
from console.brokers.scope import BrokerScope

_TIME_UNITS = (("week", 604800), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def get_state_badge(broker: Broker) -> Badge:
    ready = broker.status.condition(READY)
    if broker.deleting:
        return Badge("Removing", "loader-circle", "busy")
    if ready is None or broker.catalog_pending:
        return Badge("Reading", "loader-circle", "busy")
    if ready.reason == Reason.BROKER_NOT_ALLOWED:
        return Badge("Not allowed", "ban", "warn")
    if ready.status == "True":
        return Badge("Ready", "circle-check", "good")
    return Badge("Failing", "octagon-alert", "bad")


def get_problem_message(broker: Broker) -> str:
    """Returns why the broker is not ready, or "" if its current spec has not failed."""
    ready = broker.status.condition(READY)
    if ready is None or ready.status == "True" or broker.catalog_pending or broker.deleting:
        return ""
    return ready.message or ready.reason


def get_relist_seconds(spec: BrokerSpec) -> int | None:
    return spec.relist_interval_seconds if spec.relist_behavior == "Duration" else None


def format_relist_interval(seconds: int | None) -> str:
    if seconds is None:
        return "Only on request"
    unit, count = next((unit, seconds // size) for unit, size in _TIME_UNITS if seconds % size == 0)
    return f"Every {unit}" if count == 1 else f"Every {count} {unit}s"


def build_broker_context(broker: Broker) -> Json:
    return {
        "broker": broker,
        "url": BrokerScope.url_for_namespace(broker.namespace, "detail", broker.name),
        "state": get_state_badge(broker),
        "problem": get_problem_message(broker),
    }
