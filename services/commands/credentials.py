"""Commands that deliver and reveal a service's credentials."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.errors import Problem, RefusedError, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.service_status import Address
from chandlery.contract.names import Annotation, derived_name
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from chandlery.core.resources.writes import create_or_get
from services.backends import get_backend
from services.commands.auditing import authorize_and_audit
from services.manifests import build_binding, child_object_name
from services.queries import service_bindings

_URL_KEYS = ("uri", "jdbcUrl", "httpsUrl")


@dataclass(frozen=True)
class RevealedCredential:
    username: str
    password: str = field(repr=False)
    uri: str = field(repr=False, default="")
    values: Mapping[str, str] = field(repr=False, default_factory=dict)
    """The whole Secret."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The Secret's items, for templates, where a key named `items` would hide the method."""
        return list(self.values.items())


def reveal_credential(
    actor: Actor, service: Service, binding_name: str, endpoint: str = ""
) -> RevealedCredential:
    """Reads a binding's Secret. Any endpoint can be given, since all share the password."""
    with authorize_and_audit(actor, service, "credential.reveal", Action.REVEAL) as entry:
        entry.uid, entry.detail["binding"] = service.uid, binding_name[:253]
        binding = service_bindings(service).filter(name=binding_name).first()
        secret = binding.resource.status.secret_ref if binding else None
        if secret is None:
            raise refusal(Reason.CREDENTIAL_PENDING, "This credential has not been delivered yet.")
        if not get_backend(service).has_logins:  # So its Secret may have any keys.
            data = actor.reader.secret(service.namespace, secret.name)
            username, password, uri = (data.get(key, "") for key in ("username", "password", "uri"))
            return RevealedCredential(username, password, uri, data)
        if binding and binding.resource.spec.secret_transforms:
            message = f"This binding transforms its keys. Read the Secret {secret.name} itself."
            raise refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
        values = actor.reader.secret(service.namespace, secret.name)
        for target in (e for e in service.resource.status.endpoints if e.name == endpoint):
            values = replace_address(values, target.addresses[0].host, target.addresses[0].port)
        return RevealedCredential(values["username"], values["password"], values["uri"], values)


def replace_address(values: Mapping[str, str], host: str, port: int) -> dict[str, str]:
    """Points a Secret's values at another address. A URL with its own port (HTTPS) keeps it."""

    def substitute(match: re.Match[str]) -> str:
        return str(Address(host=host, port=port if match[1] == values["port"] else int(match[1])))

    address = re.compile(rf"(?<=[/@])\[?{re.escape(values['host'])}\]?:([0-9]+)(?=[/?]|$)")
    urls = {key: address.sub(substitute, values[key]) for key in _URL_KEYS if key in values}
    return {**values, **urls, "host": host, "port": str(port)}


def reveal_superuser(actor: Actor, service: Service) -> RevealedCredential:
    with authorize_and_audit(actor, service, "credential.reveal", Action.REVEAL) as entry:
        entry.uid, entry.detail["message"] = service.uid, "The break-glass superuser's."
        name = service.resource.status.engine_details.get("breakGlass.sourceName")
        if name is None:
            raise refusal(Reason.CREDENTIAL_PENDING, "Superuser access is not on.")
        values = actor.reader.secret(service.namespace, name)
        return RevealedCredential(values["username"], values["password"])


def create_credential(actor: Actor, service: Service, role: str = "") -> None:
    """Delivers a login that has no binding yet: by default, the service's first."""
    with authorize_and_audit(actor, service, "credential.create") as entry:
        logins = service.resource.status.credentials
        if not logins:
            raise refusal(Reason.CREDENTIAL_PENDING, "The service has not started yet.")
        login = next((login for login in logins if login.role == (role or logins[0].role)), None)
        if login is None:
            raise refusal(Reason.CREDENTIAL_UNAVAILABLE, "The service no longer has that login.")
        ensure_binding(actor, entry, service.resource, login.role)


def ensure_binding(actor: Actor, entry: AuditEntry, service: ManagedService, role: str) -> None:
    """Delivers a role's login under its usual name, or under a second one if that is taken."""
    default_name = child_object_name(service, role)
    message = (
        f"The binding {default_name} is another's, or is still being removed. Add one by name."
    )

    def name_conflict(existing: ServiceBinding) -> Problem | None:
        same_service = existing.spec.service_ref.name == service.name and not existing.deleting
        same_login = existing.spec.role == role and not existing.spec.secret_transforms
        reusable = same_service and same_login and existing.service_uid in (None, service.uid)
        return None if reusable else Problem(Reason.NAME_TAKEN, message)

    def create(name: str) -> None:
        binding = build_binding(service, role, name)
        binding.metadata.annotations = {Annotation.REQUESTED_BY.value: actor.user.subject}
        delete_orphaned_binding(actor, entry, service, binding)
        create_or_get(actor, entry, binding, name_conflict)

    try:
        create(default_name)
    except RefusedError:
        create(derived_name(default_name, service.uid))


def delete_orphaned_binding(
    actor: Actor, entry: AuditEntry, service: ManagedService, desired: ServiceBinding
) -> None:
    """Deletes a binding of this name that a deleted service of the same name left behind."""
    with suppress(NotFoundError):
        existing = ServiceBinding.parse(actor.repository.fetch(desired))
        if (
            existing.spec.service_ref.name == service.name
            and existing.service_uid not in (None, service.uid)
            # Its Secret may be the only way into a retained engine.
            and existing.status.secret_ref is None
            # If the mirror is behind, our service may be the deleted one.
            and actor.repository.fetch(service)["metadata"]["uid"] == service.uid
        ):
            store.write_through(entry.record_write(actor.repository.delete(existing)))
