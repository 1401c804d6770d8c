"""Presents services for lists and page headers."""

from collections.abc import Iterable
from dataclasses import dataclass

from catalog.queries import load_blueprints
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import Service
from services.backends import get_backend


@dataclass(frozen=True)
class ServiceInfo:
    """A service with the titles that lists and headers show beside it."""

    row: Service
    blueprint: Blueprint | None
    project: Project | None

    @property
    def service(self) -> ManagedService:
        return self.row.resource

    @property
    def engine_title(self) -> str:
        return get_backend(self.row).engine_title(self.blueprint)

    @property
    def plan_title(self) -> str:
        return get_backend(self.row).plan_title


def describe_services(rows: Iterable[Service]) -> list[ServiceInfo]:
    rows, blueprints = list(rows), load_blueprints()
    projects = Project.objects.select_related("organization").in_bulk(
        {row.namespace for row in rows}, field_name="namespace"
    )
    return [
        ServiceInfo(row, blueprints.get(row.class_name), projects.get(row.namespace))
        for row in rows
    ]
