"""Backends hold what differs between services that the controller runs and that a broker runs."""

from chandlery.core.mirror.models import Service
from services.backends.base import ServiceBackend
from services.backends.broker import BrokerBackend
from services.backends.managed import ManagedBackend


def get_backend(row: Service) -> ServiceBackend:
    return BrokerBackend(row) if row.resource.brokered else ManagedBackend(row)
