"""The backend for brokered services."""

from collections.abc import Iterator, Mapping

from django import forms
from django.shortcuts import get_object_or_404

from catalog.brokered import get_current_choice
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import qualified_plan_name
from chandlery.contract.rules.logins import service_ref_problem
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry
from chandlery.core.resources import writes
from chandlery.core.ui.forms import OptionsField
from services.backends.base import ServiceBackend
from services.backends.broker_overview import BrokeredOverview
from services.backends.edits import validate_broker_edit
from services.queries import service_bindings

_DELETION_OPTIONS = {
    DeletionPolicy.DELETE: (
        "Ask its broker to delete it",
        "The credentials are revoked, and then the data is gone for good. If the broker refuses,"
        " the service stays alive, and its Secrets get new credentials.",
    )
}


class BrokerBackend(ServiceBackend):
    """The backend of a service that an Open Service Broker runs."""

    missing_tabs = ("metrics", "logs", "backups", "operations")
    access_tab_label = "Bindings"
    has_logins = False
    can_retry = True
    default_role = brokered_services.BROKERED_ROLE
    overview_template = "services/brokered/overview.html"
    credential_template = "services/brokered/credential.html"
    harmless_edit_message = "No approval is needed."
    deletion_hint = "The broker is asked first. You confirm with the service's name."
    binding_removal_hint = "The Secret is deleted, and the broker revokes the credential."
    refused_spec_advice = (
        "The tenant can correct it under Settings, or delete it and order another plan."
    )

    @property
    def can_abandon(self) -> bool:
        return self.service.terminating

    @property
    def accepts_bindings(self) -> bool:
        return self.service.provisioned

    @property
    def plan_title(self) -> str:
        instance = self.service.status.brokered
        return instance.terms.title if instance else self.service.spec.plan_ref.name

    def engine_title(self, blueprint: Blueprint | None) -> str:
        instance = self.service.status.brokered
        return instance.class_.display_name if instance else self.service.spec.class_ref.name

    def plan_ref_name(self, plan: str) -> str:
        """Strips the offering's name. Another offering's plan keeps its prefix, so is not found."""
        prefixes = [self.row.class_name]
        if instance := self.service.status.brokered:
            prefixes.append(qualified_plan_name(instance.class_.name, ""))
        names = (plan.removeprefix(prefix) for prefix in prefixes if plan.startswith(prefix))
        return next(names, "") or plan

    def overview_context(self, blueprint: Blueprint | None, query: Mapping[str, object]) -> Json:
        bindings = [row.resource for row in service_bindings(self.row)]
        overview = BrokeredOverview.from_row(self.row, bindings)
        return {"overview": overview, "selected_binding": query.get("binding")}

    def credential_context(self, binding_name: str) -> Json:
        binding = get_object_or_404(service_bindings(self.row), name=binding_name)
        return {"binding": binding.resource}

    def deletion_policy_field(self, label: str) -> forms.Field:
        return OptionsField(
            _DELETION_OPTIONS, DeletionPolicy, label=label, initial=DeletionPolicy.DELETE
        )

    def deletion_message(self, policy: DeletionPolicy) -> None:
        return None

    def binding_problems(self, spec: BindingSpec, expected_uid: str) -> Iterator[Problem]:
        if problem := service_ref_problem(self.row.name, expected_uid, self.service):
            yield problem
        yield from brokered_services.binding_problems(get_current_choice(self.service), spec)

    def validate_edit(
        self, before: ManagedService, after: ManagedService, blueprint: Blueprint | None
    ) -> list[str]:
        return validate_broker_edit(before, after)

    def author_patch(self, actor: Actor) -> Json:
        return writes.changed_by_patch(actor)

    def delete(
        self, actor: Actor, entry: AuditEntry, expected: ManagedService, policy: DeletionPolicy
    ) -> None:
        if self.service.status.brokered:
            refuse_if_any(brokered_services.deletion_policy_problems(policy))
        # A Kubernetes delete cannot be undone, so the broker is asked first.
        changes = self.author_patch(actor)
        changes["metadata"]["annotations"][Annotation.DEPROVISION] = self.row.name
        writes.patch_resource(actor, entry, expected, changes)
