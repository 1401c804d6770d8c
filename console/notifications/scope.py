"""Whose webhooks: one project's, or the providers', which hear of every project."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from chandlery.core.accounts.keepers import Keeper
from chandlery.core.accounts.policy import Action
from console.notifications.models import Webhook


class Scope(Keeper):
    APP = "notifications"
    READ_IN_PROJECT = Action.MANAGE
    CHANGE_IN_PROJECT = Action.MANAGE

    @property
    def webhooks(self) -> QuerySet[Webhook]:
        return Webhook.objects.filter(project=self.project).order_by("name", "id")

    def webhook(self, uid: str) -> Webhook:
        return get_object_or_404(self.webhooks, uid=uid)

    def url(self, page: str = "webhooks", *arguments: str) -> str:
        return self.url_in(self.namespace, page, *arguments)
