"""The one preview: the tenant reads it before asking, and the provider before deciding."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from accounts.models import Project
from catalog.limits import budget_warnings
from catalog.queries import snapshot
from contract.kinds import ManagedService, ServiceDataPlane
from contract.kinds.blueprint import OperationBlueprint
from contract.rules.checks import Check, Verdict, checks
from contract.rules.preview import Preview


@dataclass(frozen=True)
class Outlook:
    preview: Preview
    offered: OperationBlueprint
    service: ManagedService
    planes: Mapping[str, ServiceDataPlane]

    @cached_property
    def checks(self) -> list[Check]:
        plane = self.planes.get(self.service.status.data_plane or "")
        return checks(self.offered, self.service, self.preview, plane, timezone.now())

    @property
    def concerns(self) -> list[Check]:
        return [each for each in self.checks if each.verdict is not Verdict.GOOD]

    @cached_property
    def over_budget(self) -> list[str]:
        projects = Project.objects.select_related("organization")
        project = projects.filter(namespace=self.service.namespace).first()
        if project is None or not self.preview.resizes:
            return []
        shapes = self.preview.after, self.preview.before
        return budget_warnings(project.organization, snapshot(), *shapes)
