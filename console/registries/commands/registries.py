"""Changes to registries. No password goes into the audit record."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from uuid import uuid4

from chandlery.adapters.kube.errors import NotFoundError
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.tenant_registry import HeldRemovals
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import check_typed_name, form_refusal
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Registry
from chandlery.core.resources import writes
from chandlery.core.resources.managed_secrets import ManagedSecrets
from console.registries import queries
from console.registries.specs import (
    DesiredRegistry,
    RegistryAuthMethod,
    RegistryInput,
    build_desired_registry,
    get_managed_secret_names,
    get_secret_names,
)

_SECRET_NAME_PATHS = [
    f"source.{block}.{ref}.name"
    for block in ("mysql", "postgresql")
    for ref in ("passwordRef", "caRef")
]


def create(
    actor: Actor, namespace: str, name: str, settings: RegistryInput, request_key: str
) -> None:
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    with audit_action(actor.origin, "registry.create", namespace, name[:253]) as entry:
        with writes.check_name_too(name):
            desired = build_desired_registry(settings, project, name)
        _check_existing_secret(actor, namespace, settings)
        entry.record_change({}, desired.spec.to_json())
        metadata = writes.build_request_metadata(actor, namespace, name, request_key)
        registry = TenantRegistry(metadata=metadata, spec=desired.spec)
        with _create_secrets_first(_get_secret_manager(actor, entry, namespace), desired):
            writes.create_from_form(actor, entry, registry, "registry", _SECRET_NAME_PATHS)


def edit(actor: Actor, namespace: str, name: str, settings: RegistryInput, version: str) -> None:
    """Edits a registry. `version` is the `spec_version` that the user was shown."""
    with _audited_change(actor, namespace, name, "registry.edit") as (project, registry, entry):
        desired = build_desired_registry(settings, project, name, registry)
        if desired.spec == registry.spec:
            entry.record_repeat(registry.uid)
            return
        writes.check_version(registry, version)
        _check_existing_secret(actor, namespace, settings)
        entry.record_change(registry.spec.to_json(), desired.spec.to_json())
        secrets = _get_secret_manager(actor, entry, namespace)
        with _create_secrets_first(secrets, desired):
            writes.replace_spec(actor, entry, registry, desired.spec.to_json())
        for secret in sorted(get_managed_secret_names(registry)):
            secrets.delete_if_unused(secret)


def sync(actor: Actor, namespace: str, name: str) -> None:
    with _audited_change(actor, namespace, name, "registry.sync") as (_, registry, entry):
        writes.annotate(actor, entry, registry, Annotation.SYNC, uuid4().hex)


def confirm_removals(
    actor: Actor, namespace: str, name: str, token: str, typed: str
) -> HeldRemovals:
    """Confirms and returns the held removals. `token` identifies those that the user saw."""
    with _audited_change(actor, namespace, name, "registry.confirm-removals") as (_, cached, entry):
        # The mirror may be behind, and the controller would silently ignore an old token.
        registry = store.upsert_one(Registry, actor.repository.fetch(cached)).resource
        held = registry.status.held_removals
        if held is None:
            raise form_refusal(StaleObjectError.reason, "No removals are held any more.")
        if held.token != token:
            message = "The held removals have changed since you opened this page. Check them again."
            raise form_refusal(StaleObjectError.reason, message)
        check_typed_name(registry.name, typed)
        entry.detail |= {
            "message": f"{held.count} of {held.of} tenants.",
            "tenants": held.tenants,
            "objects": [removal.to_json() for removal in held.objects],
        }
        writes.annotate(actor, entry, registry, Annotation.CONFIRM_REMOVALS, token)
        return held


def delete(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    with _audited_change(actor, namespace, name, "registry.delete") as (_, registry, entry):
        writes.check_removal(registry, uid, typed)
        entry.record_change(registry.spec.to_json(), {})
        count = queries.list_registry_tenants(namespace, name).count()
        entry.detail["message"] = f"Tenants: {count}."
        writes.delete_resource(actor, entry, registry)
        secrets = _get_secret_manager(actor, entry, namespace, leaving=registry.uid)
        for secret in sorted(get_managed_secret_names(registry)):
            secrets.delete_if_unused(secret)


@contextmanager
def _audited_change(
    actor: Actor, namespace: str, name: str, action: str
) -> Iterator[tuple[Project, TenantRegistry, AuditEntry]]:
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry = queries.get_registry_or_404(namespace, name)
    with writes.audit_change(actor, action, registry) as entry:
        yield project, registry, entry


def _check_existing_secret(actor: Actor, namespace: str, settings: RegistryInput) -> None:
    """Checks the Secret as the user, so nobody can send a host a password they cannot read."""
    ref = settings.spec.source.table.password_ref
    if ref is None or settings.auth_method is not RegistryAuthMethod.SECRET:
        return
    try:
        keys = sorted(actor.reader.secret(namespace, ref.name))
    except NotFoundError:
        message = f"The project has no Secret {ref.name}."
        raise form_refusal(Reason.INVALID_INPUT, message, "secret_name") from None
    if ref.key not in keys:
        message = f"{ref.name} has no such key. It has: {', '.join(keys[:20]) or 'none'}."
        raise form_refusal(Reason.INVALID_INPUT, message, "secret_key")


def _get_secret_manager(
    actor: Actor, entry: AuditEntry, namespace: str, leaving: str = ""
) -> ManagedSecrets:
    """Returns the managed Secrets. The registry with the UID `leaving` counts as gone."""

    def in_use() -> set[str]:
        stored = actor.reader.list_resources(TenantRegistry, namespace)
        others = (other for other in stored if other.uid != leaving)
        return {name for other in others for name in get_secret_names(other)}

    return ManagedSecrets(actor, entry, namespace, in_use)


@contextmanager
def _create_secrets_first(secrets: ManagedSecrets, desired: DesiredRegistry) -> Iterator[None]:
    with ExitStack() as stack:
        for name, values in desired.secrets.items():
            stack.enter_context(secrets.create_provisionally(name, values))
        yield
