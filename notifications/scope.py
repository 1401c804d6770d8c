"""Whose webhooks: one project's, or the providers', which hear of every project."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.actor import Actor
from accounts.models import Project
from accounts.policy import Action, access_project, allowed, authorize
from notifications.models import Webhook

# What providers may do and support may not.
AS_PROVIDER = Action.ADMINISTER


@dataclass(frozen=True)
class Scope:
    project: Project | None
    changeable: bool

    @property
    def namespace(self) -> str:
        return self.project.namespace if self.project else ""

    @property
    def webhooks(self) -> QuerySet[Webhook]:
        return Webhook.objects.filter(project=self.project).order_by("name", "id")

    def webhook(self, uid: str) -> Webhook:
        return get_object_or_404(self.webhooks, uid=uid)

    def url(self, page: str = "webhooks", *arguments: str) -> str:
        if self.project:
            return reverse(f"notifications:project-{page}", args=[self.namespace, *arguments])
        return reverse(f"notifications:{page}", args=arguments)


def scope_to_read(actor: Actor, namespace: str) -> Scope:
    if namespace:
        return scope_to_change(actor, namespace)
    authorize(actor, Action.OVERSEE)
    return Scope(None, changeable=AS_PROVIDER in allowed(actor))


def scope_to_change(actor: Actor, namespace: str) -> Scope:
    if namespace:
        return Scope(access_project(actor, namespace, Action.MANAGE), changeable=True)
    authorize(actor, AS_PROVIDER)
    return Scope(None, changeable=True)
