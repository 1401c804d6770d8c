"""Says who owns a resource: one project, or the providers, whose resources serve every project."""

from dataclasses import dataclass
from typing import ClassVar, Self

from django.urls import reverse

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, access_project, allowed_actions, authorize


@dataclass(frozen=True)
class OwnerScope:
    URL_NAMESPACE: ClassVar[str]
    """The URL namespace. It names each page twice: the project's version starts with `project-`."""
    LIST_PAGE: ClassVar[str]
    PROJECT_READ_ACTION: ClassVar[Action]
    PROJECT_CHANGE_ACTION: ClassVar[Action]

    project: Project | None
    can_change: bool

    @classmethod
    def for_read(cls, actor: Actor, namespace: str) -> Self:
        if namespace:
            project = access_project(actor, namespace, cls.PROJECT_READ_ACTION)
            return cls(project, cls.PROJECT_CHANGE_ACTION in allowed_actions(actor, namespace))
        authorize(actor, Action.OVERSEE)
        return cls(None, Action.ADMINISTER in allowed_actions(actor))

    @classmethod
    def for_change(cls, actor: Actor, namespace: str = "") -> Self:
        if namespace:
            return cls(access_project(actor, namespace, cls.PROJECT_CHANGE_ACTION), can_change=True)
        authorize(actor, Action.ADMINISTER)
        return cls(None, can_change=True)

    @classmethod
    def url_for_namespace(cls, namespace: str, page: str, *arguments: str) -> str:
        if namespace:
            return reverse(f"{cls.URL_NAMESPACE}:project-{page}", args=[namespace, *arguments])
        return reverse(f"{cls.URL_NAMESPACE}:{page}", args=arguments)

    def url(self, page: str = "", *arguments: str) -> str:
        return self.url_for_namespace(self.namespace, page or self.LIST_PAGE, *arguments)

    @property
    def namespace(self) -> str:
        return self.project.namespace if self.project else ""
