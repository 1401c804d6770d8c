"""Whose things these are: one project's own, or the providers', which serve every project."""

from dataclasses import dataclass
from typing import ClassVar, Self

from django.urls import reverse

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, access_project, allowed, authorize


@dataclass(frozen=True)
class Keeper:
    APP: ClassVar[str]
    """It has each page twice: a project's has `project-` before its name."""
    READ_IN_PROJECT: ClassVar[Action]
    CHANGE_IN_PROJECT: ClassVar[Action]

    project: Project | None
    changeable: bool

    @classmethod
    def to_read(cls, actor: Actor, namespace: str) -> Self:
        if namespace:
            project = access_project(actor, namespace, cls.READ_IN_PROJECT)
            return cls(project, cls.CHANGE_IN_PROJECT in allowed(actor, namespace))
        authorize(actor, Action.OVERSEE)
        return cls(None, Action.ADMINISTER in allowed(actor))

    @classmethod
    def to_change(cls, actor: Actor, namespace: str = "") -> Self:
        if namespace:
            return cls(access_project(actor, namespace, cls.CHANGE_IN_PROJECT), changeable=True)
        authorize(actor, Action.ADMINISTER)
        return cls(None, changeable=True)

    @classmethod
    def url_in(cls, namespace: str, page: str, *arguments: str) -> str:
        if namespace:
            return reverse(f"{cls.APP}:project-{page}", args=[namespace, *arguments])
        return reverse(f"{cls.APP}:{page}", args=arguments)

    @property
    def namespace(self) -> str:
        return self.project.namespace if self.project else ""
