"""Changes to registries. No password goes into the audit record."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from uuid import uuid4

from chandlery.adapters.kube.errors import NotFound
from chandlery.adapters.kube.repository import Changed
from chandlery.contract.errors import Refused, refuse_if_any
from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.tenant_registry import HeldRemovals
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.audit.record import Entry, audited
from chandlery.core.mirror import store
from chandlery.core.mirror.connection import cluster
from chandlery.core.mirror.models import Registry
from console.registries import queries
from console.registries.settings import (
    Settings,
    SignIn,
    Wanted,
    own_secrets_of,
    secrets_of,
    wanted_for,
)
from services.commands import writes
from services.commands.own_secrets import OwnSecrets

_SECRET_NAMES = [
    f"source.{block}.{ref}.name"
    for block in ("mysql", "postgresql")
    for ref in ("passwordRef", "caRef")
]


def create(actor: Actor, namespace: str, name: str, settings: Settings, request_key: str) -> None:
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    with audited(actor.origin, "registry.create", namespace, name[:253]) as entry:
        problems = writes.name_problems(name)
        try:
            wanted = wanted_for(settings, project, name)
        except Refused as refusal:
            raise Refused(*problems, *refusal.problems) from None
        refuse_if_any(problems)
        _check_named_secret(actor, namespace, settings)
        entry.record_change({}, wanted.spec.to_json())
        metadata = writes.metadata_for(actor, namespace, name, request_key)
        registry = TenantRegistry(metadata=metadata, spec=wanted.spec)
        with _stored_first(_secrets(actor, entry, namespace), wanted):
            writes.create_once(actor, entry, registry, "registry", _SECRET_NAMES)


def edit(actor: Actor, namespace: str, name: str, settings: Settings, seen: str) -> None:
    """`seen` is the `version_of` the registry that the person was shown."""
    with _changing(actor, namespace, name, "registry.edit") as (project, registry, entry):
        wanted = wanted_for(settings, project, name, registry)
        if wanted.spec == registry.spec:
            entry.detail["repeated"] = True
            return
        writes.check_version(registry, seen)
        _check_named_secret(actor, namespace, settings)
        entry.record_change(registry.spec.to_json(), wanted.spec.to_json())
        secrets = _secrets(actor, entry, namespace)
        with _stored_first(secrets, wanted):
            writes.replace_spec(actor, entry, registry, wanted.spec.to_json())
        for each in sorted(own_secrets_of(registry)):
            secrets.delete_if_unused(each)


def sync(actor: Actor, namespace: str, name: str) -> None:
    with _changing(actor, namespace, name, "registry.sync") as (_, registry, entry):
        writes.patch(actor, entry, registry, _annotating(Annotation.SYNC, uuid4().hex))


def confirm_removals(
    actor: Actor, namespace: str, name: str, token: str, typed: str
) -> HeldRemovals:
    """`token` stands for the tenants that the person was shown. Returns what was confirmed."""
    with _changing(actor, namespace, name, "registry.confirm-removals") as (_, seen, entry):
        # The mirror may be behind, and the controller would ignore an old token without a word.
        registry = store.stored(Registry, actor.repository.fetch(seen)).resource
        held = registry.status.held_removals
        if held is None:
            raise refused(Changed.reason, "No removals are held any more.")
        if held.token != token:
            message = "The held removals have changed since you opened this page. Check them again."
            raise refused(Changed.reason, message)
        writes.check_typed_name(registry, typed)
        entry.detail |= {
            "message": f"{held.count} of {held.of} tenants.",
            "tenants": held.tenants,
            "objects": [each.to_json() for each in held.objects],
        }
        writes.patch(actor, entry, registry, _annotating(Annotation.CONFIRM_REMOVALS, token))
        return held


def delete(actor: Actor, namespace: str, name: str, uid: str, typed: str) -> None:
    with _changing(actor, namespace, name, "registry.delete") as (_, registry, entry):
        writes.check_removal(registry, uid, typed)
        entry.record_change(registry.spec.to_json(), {})
        entry.detail["message"] = f"Tenants: {queries.tenants_of(namespace, name).count()}."
        writes.delete(actor, entry, registry)
        for each in sorted(own_secrets_of(registry)):
            _secrets(actor, entry, namespace, leaving=registry.uid).delete_if_unused(each)


@contextmanager
def _changing(
    actor: Actor, namespace: str, name: str, action: str
) -> Iterator[tuple[Project, TenantRegistry, Entry]]:
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry = queries.registry_named(namespace, name)
    with audited(actor.origin, action, namespace, name) as entry:
        entry.uid = registry.uid
        if registry.deleting:
            raise refused(Changed.reason, f"{name} is being deleted.")
        yield project, registry, entry


def _annotating(key: str, value: str) -> Json:
    return {"metadata": {"annotations": {key: value}}}


def _check_named_secret(actor: Actor, namespace: str, settings: Settings) -> None:
    """Read as the person, so nobody has a password sent to a host that they could not read."""
    ref = settings.spec.source.table.password_ref
    if ref is None or settings.auth_method is not SignIn.SECRET:
        return
    try:
        keys = sorted(actor.reader.secret(namespace, ref.name))
    except NotFound:
        message = f"The project has no Secret {ref.name}."
        raise refused(Reason.INVALID_INPUT, message, "secret_name") from None
    if ref.key not in keys:
        message = f"{ref.name} has no such key. It has: {', '.join(keys[:20]) or 'none'}."
        raise refused(Reason.INVALID_INPUT, message, "secret_key")


def _secrets(actor: Actor, entry: Entry, namespace: str, leaving: str = "") -> OwnSecrets:
    """The registry whose UID is `leaving` needs its Secrets no longer."""

    def in_use() -> set[str]:
        stored = map(TenantRegistry.parse, cluster().items(TenantRegistry.API, namespace))
        return {name for each in stored if each.uid != leaving for name in secrets_of(each)}

    return OwnSecrets(actor, entry, namespace, in_use)


@contextmanager
def _stored_first(secrets: OwnSecrets, wanted: Wanted) -> Iterator[None]:
    with ExitStack() as stack:
        for name, values in wanted.secrets.items():
            stack.enter_context(secrets.create_provisionally(name, values))
        yield
