"""The backend for services that the controller runs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from django import forms
from django.shortcuts import get_object_or_404

from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import will_retain_engine
from chandlery.contract.rules.service_specs import deletion_policy_problems
from chandlery.contract.rules.tiers import Tier, get_tier
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror import store
from chandlery.core.mirror.models import DeletedServiceRecord, Service
from services import queries
from services.backends.base import ServiceBackend
from services.backends.edits import validate_managed_edit
from services.blockers import project_freezes
from services.connection_info import build_connection_info
from services.forms.fields import deletion_policy_field
from services.operation_info import describe_operations

MAX_RECENT_OPERATIONS = 5


class ManagedBackend(ServiceBackend):
    """The backend of a service that the controller runs, and of its retained engine."""

    access_tab_label = "Users & access"
    has_logins = True
    credential_template = "services/parts/credential.html"
    harmless_edit_message = "No approval is needed, and no member restarts."
    deletion_hint = "You choose what happens to its data, and confirm with its name."
    binding_removal_hint = "The Secret is deleted. The password keeps working until it is rotated."

    @property
    def can_recreate(self) -> bool:
        return not self.row.placed

    @property
    def accepts_bindings(self) -> bool:
        return bool(self.service.status.credentials)

    @property
    def default_role(self) -> str:
        return next((login.role for login in self.service.status.credentials), "")

    @property
    def plan_title(self) -> str:
        pins = self.service.status.pins
        tier = get_tier(self.row.plan_name, pins.plan if pins else None)
        return self.row.plan_name if tier is Tier.OTHER else tier

    def engine_title(self, blueprint: Blueprint | None) -> str:
        title, status = blueprint.title if blueprint else self.row.class_name, self.service.status
        if status.effective_configuration is None:
            return title
        requested = status.effective_configuration.engine_version
        return f"{title} {status.engine_details.get('version', requested)}"

    @property
    def overview_template(self) -> str:
        return "services/retained_engine.html" if self.row.retained else "services/overview.html"

    def overview_context(self, blueprint: Blueprint | None, query: Mapping[str, object]) -> Json:
        row = self.row
        bindings = [binding.resource for binding in queries.service_bindings(row)]
        connection = blueprint and build_connection_info(self.service, blueprint, bindings, query)
        if row.retained:
            record = get_object_or_404(
                DeletedServiceRecord, namespace=row.namespace, service_uid=row.uid
            )
            backups = queries.filter_restorable(queries.service_backups(row))
            return {
                "connection": connection,
                "record": record.resource,
                "users": [login.resource for login in queries.service_logins(row)],
                "last_backup": next(iter(backups), None),
            }
        active, requests = queries.unfinished_operations(row), queries.service_operations(row)
        return {
            "connection": connection,
            "freezes": project_freezes(row.namespace),
            "active": describe_operations(active[:MAX_RECENT_OPERATIONS]),
            "requests": describe_operations(requests[:MAX_RECENT_OPERATIONS]),
        }

    def deletion_policy_field(self, label: str) -> forms.Field:
        pins, policy = self.service.status.pins, self.service.spec.deletion_policy
        return deletion_policy_field(pins.plan if pins else None, label=label, initial=policy)

    def deletion_message(self, policy: DeletionPolicy) -> str:
        if will_retain_engine(self.service, policy):
            return (
                f"{self.row.name} will no longer be managed."
                " Its engine keeps running, and its passwords keep working."
            )
        return f"Deleting {self.row.name}."

    def binding_problems(self, spec: BindingSpec, expected_uid: str) -> Iterator[Problem]:
        if spec.parameters:
            message = "Only a broker's services take parameters."
            yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, "parameters")

    def validate_edit(
        self, before: ManagedService, after: ManagedService, blueprint: Blueprint | None
    ) -> list[str]:
        if not (blueprint and before.placed):
            return []
        return validate_managed_edit(self.row, before, after, blueprint)

    def delete(
        self, actor: Actor, entry: AuditEntry, expected: ManagedService, policy: DeletionPolicy
    ) -> None:
        current = self.service
        if pins := current.status.pins:
            refuse_if_any(deletion_policy_problems(policy, pins.plan))
        # Only for this policy: GitOps may put `Delete` back while a final backup runs.
        confirmation = current.name if policy is DeletionPolicy.DELETE else None
        confirmed = current.annotation(Annotation.CONFIRM_DELETE)
        stored = current.uid, current.spec.deletion_policy, confirmed
        if stored != (expected.uid, policy, confirmation or ""):
            changes = _confirm_delete_patch(confirmation) | {"spec": {"deletionPolicy": policy}}
            edited = entry.record_write(actor.repository.edit(expected, changes))
            current = store.upsert_one(Service, edited.manifest).resource
        try:
            store.write_through(entry.record_write(actor.repository.delete(current)))
        except KubeError:
            with suppress(KubeError):
                entry.record_write(actor.repository.edit(current, _confirm_delete_patch(None)))
            raise


def _confirm_delete_patch(name: str | None) -> Json:
    return {"metadata": {"annotations": {Annotation.CONFIRM_DELETE: name}}}
