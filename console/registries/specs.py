"""Validates a registry's form input and builds its spec and Secrets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from chandlery.adapters.guarded_http import InvalidUrlError
from chandlery.contract.errors import Problem, RefusedError, refuse_if_any
from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.tenant_registry import RegistrySpec, SecretKeyRef, SourceTable
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.outbound_urls import validate_outbound_url
from chandlery.core.resources.certificates import normalize_ca_bundle
from chandlery.core.resources.managed_secrets import is_managed_secret, new_secret_name

_OWNER_KIND = "registry"


class RegistryAuthMethod(StrEnum):
    PASSWORD = "password"  # noqa: S105
    SECRET = "secret"  # noqa: S105
    NONE = "none"

    @classmethod
    def from_registry(cls, registry: TenantRegistry) -> "RegistryAuthMethod":
        ref = registry.spec.source.table.password_ref
        if ref is None:
            return cls.NONE
        return cls.PASSWORD if ref.name in get_managed_secret_names(registry) else cls.SECRET


@dataclass(frozen=True)
class RegistryInput:
    spec: RegistrySpec
    """The spec as entered. It names a Secret only if the user supplied an existing one."""
    auth_method: RegistryAuthMethod
    password: str = field(default="", repr=False)
    """If empty, the registry keeps its stored password."""
    ca_bundle: str = ""
    keep_bundle: bool = False


@dataclass(frozen=True)
class DesiredRegistry:
    spec: RegistrySpec
    secrets: dict[str, dict[str, str]] = field(repr=False)
    """The Secrets to create first, by name."""


def get_secret_names(registry: TenantRegistry) -> set[str]:
    table = registry.spec.source.table
    return {ref.name for ref in (table.password_ref, table.ca_ref) if ref}


def get_managed_secret_names(registry: TenantRegistry) -> set[str]:
    names = get_secret_names(registry)
    return {name for name in names if is_managed_secret(name, _OWNER_KIND, registry.name)}


def build_desired_registry(
    settings: RegistryInput, project: Project, name: str, before: TenantRegistry | None = None
) -> DesiredRegistry:
    """Builds the spec and Secrets, or refuses with every problem. Skips an unchanged host."""
    desired, problems = DesiredRegistry(settings.spec.model_copy(deep=True), {}), list[Problem]()
    table, earlier = desired.spec.source.table, before.spec.source.table if before else None

    def stored(key: str, value: str) -> SecretKeyRef:
        desired.secrets[secret := new_secret_name(_OWNER_KIND, name)] = {key: value}
        # Not validated: a name that makes no Secret's name is refused by the command.
        return SecretKeyRef.model_construct(name=secret, key=key)

    try:
        if not (earlier and earlier.host == table.host):
            table.host = _clean_host(project, table.host)
    except RefusedError as refusal:
        problems += refusal.problems
    if settings.auth_method is RegistryAuthMethod.PASSWORD:
        problems += _password_problems(settings.password, table, before)
        current = earlier.password_ref if earlier else None
        table.password_ref = stored("password", settings.password) if settings.password else current
    try:
        if bundle := _clean_ca_bundle(settings.ca_bundle, table):
            table.ca_ref = stored("ca.crt", bundle)
        elif earlier and settings.keep_bundle:
            table.ca_ref = earlier.ca_ref
    except RefusedError as refusal:
        problems += refusal.problems
    refuse_if_any(problems)
    return desired


def _clean_host(project: Project, typed: str) -> str:
    bare = typed.removeprefix("[").removesuffix("]")
    hint = "Enter the host alone, such as db.example.com. Its port has a field of its own."
    if bare.count(":") == 1 or set(bare) & set("/@?#,\\"):
        raise form_refusal(Reason.INVALID_INPUT, hint, "host")
    url = f"https://[{bare}]" if ":" in bare else f"https://{bare}"
    try:
        return validate_outbound_url(project, url).host
    except RefusedError as refusal:
        message = hint if refusal.reason == InvalidUrlError.reason else str(refusal)
        raise form_refusal(refusal.reason, message, "host") from None


def _password_problems(
    typed: str, table: SourceTable, before: TenantRegistry | None
) -> Iterator[Problem]:
    message = ""
    if typed:
        message = "" if typed.isprintable() else "The password holds an invisible character."
    elif (
        before is None
        or RegistryAuthMethod.from_registry(before) is not RegistryAuthMethod.PASSWORD
    ):
        message = "Enter the password."
    elif (table.host, table.port) != ((old := before.spec.source.table).host, old.port):
        message = "Enter the password again: the stored one is not sent to another host or port."
    if message:
        yield from form_refusal(Reason.INVALID_INPUT, message, "password").problems


def _clean_ca_bundle(typed: str, table: SourceTable) -> str | None:
    if typed and table.tls != "VerifyFull":
        message = "A CA bundle needs a checked certificate. Choose that, or leave this empty."
        raise form_refusal(Reason.INVALID_INPUT, message, "ca_bundle")
    return normalize_ca_bundle(typed)
