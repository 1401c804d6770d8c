"""Selects one project's webhooks, or the providers', which receive every project's events."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from chandlery.core.accounts.owner_scope import OwnerScope
from chandlery.core.accounts.policy import Action
from console.notifications.models import Webhook


class WebhookScope(OwnerScope):
    URL_NAMESPACE = "notifications"
    LIST_PAGE = "webhooks"
    PROJECT_READ_ACTION = Action.MANAGE
    PROJECT_CHANGE_ACTION = Action.MANAGE

    @property
    def webhooks(self) -> QuerySet[Webhook]:
        return Webhook.objects.filter(project=self.project).order_by("name", "id")

    def get_webhook(self, uid: str) -> Webhook:
        return get_object_or_404(self.webhooks, uid=uid)
