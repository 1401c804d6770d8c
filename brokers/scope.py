"""Whose brokers: one project's own, or the providers', which serve every project."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.actor import Actor
from accounts.models import Project
from accounts.policy import Action, access_project, allowed, authorize
from contract.kinds.broker import Broker
from contract.names import BROKERS_NAMESPACE
from mirror.models import ClusterBroker, Parsed, ProjectBroker


@dataclass(frozen=True)
class Scope:
    project: Project | None
    changeable: bool

    @property
    def namespace(self) -> str:
        return self.project.namespace if self.project else ""

    @property
    def secret_namespace(self) -> str:
        return self.namespace or BROKERS_NAMESPACE

    @property
    def takes_brokers(self) -> bool:
        return self.project is None or self.project.own_brokers

    @property
    def table(self) -> type[Parsed[Broker]]:
        return ProjectBroker if self.project else ClusterBroker

    @property
    def rows(self) -> QuerySet[Parsed[Broker]]:
        return self.table.objects.filter(namespace=self.namespace).order_by("name")

    def broker(self, name: str) -> Broker:
        return get_object_or_404(self.rows, name=name).resource

    def url(self, page: str = "list", *arguments: str) -> str:
        return url_in(self.namespace, page, *arguments)


def url_in(namespace: str, page: str, *arguments: str) -> str:
    if namespace:
        return reverse(f"brokers:project-{page}", args=[namespace, *arguments])
    return reverse(f"brokers:{page}", args=arguments)


def scope_to_read(actor: Actor, namespace: str) -> Scope:
    if namespace:
        project = access_project(actor, namespace)
        return Scope(project, Action.KEEP_BROKERS in allowed(actor, namespace))
    authorize(actor, Action.OVERSEE)
    return Scope(None, Action.ADMINISTER in allowed(actor))


def scope_to_change(actor: Actor, namespace: str = "") -> Scope:
    if namespace:
        return Scope(access_project(actor, namespace, Action.KEEP_BROKERS), changeable=True)
    authorize(actor, Action.ADMINISTER)
    return Scope(None, changeable=True)
