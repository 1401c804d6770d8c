"""Scopes brokers to one project, or to the providers, whose brokers serve every project."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from chandlery.contract.kinds.broker import Broker
from chandlery.contract.names import BROKERS_NAMESPACE
from chandlery.core.accounts.owner_scope import OwnerScope
from chandlery.core.accounts.policy import Action
from chandlery.core.mirror.models import ClusterBroker, ProjectBroker, TypedMirroredObject


class BrokerScope(OwnerScope):
    URL_NAMESPACE = "brokers"
    LIST_PAGE = "list"
    PROJECT_READ_ACTION = Action.VIEW
    PROJECT_CHANGE_ACTION = Action.KEEP_BROKERS

    @property
    def secret_namespace(self) -> str:
        return self.namespace or BROKERS_NAMESPACE

    @property
    def allows_brokers(self) -> bool:
        return self.project is None or self.project.own_brokers

    @property
    def model(self) -> type[TypedMirroredObject[Broker]]:
        return ProjectBroker if self.project else ClusterBroker

    @property
    def rows(self) -> QuerySet[TypedMirroredObject[Broker]]:
        return self.model.objects.filter(namespace=self.namespace).order_by("name")

    def get_broker(self, name: str) -> Broker:
        return get_object_or_404(self.rows, name=name).resource
