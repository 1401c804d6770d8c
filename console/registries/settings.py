"""What a person says about a registry, and the spec that it comes to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from chandlery.adapters.guarded_http import InvalidUrl
from chandlery.contract.errors import Problem, Refused, refuse_if_any
from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.tenant_registry import RegistrySpec, SecretKeyRef, Table
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.reach import check_url
from services.certificates import certificates_in
from services.commands.own_secrets import is_own_secret, new_secret_name

_NOUN = "registry"


class SignIn(StrEnum):
    PASSWORD = "password"  # noqa: S105
    SECRET = "secret"  # noqa: S105
    NONE = "none"

    @classmethod
    def from_registry(cls, registry: TenantRegistry) -> "SignIn":
        ref = registry.spec.source.table.password_ref
        if ref is None:
            return cls.NONE
        return cls.PASSWORD if ref.name in own_secrets_of(registry) else cls.SECRET


@dataclass(frozen=True)
class Settings:
    spec: RegistrySpec
    """As typed. It names a Secret only if that is one of the person's own."""
    auth_method: SignIn
    password: str = field(default="", repr=False)
    """Without one, the registry keeps the one that it has."""
    ca_bundle: str = ""
    keep_bundle: bool = False


@dataclass(frozen=True)
class Wanted:
    spec: RegistrySpec
    secrets: dict[str, dict[str, str]] = field(repr=False)
    """Those to store first, by name."""


def secrets_of(registry: TenantRegistry) -> set[str]:
    table = registry.spec.source.table
    return {ref.name for ref in (table.password_ref, table.ca_ref) if ref}


def own_secrets_of(registry: TenantRegistry) -> set[str]:
    return {each for each in secrets_of(registry) if is_own_secret(each, _NOUN, registry.name)}


def wanted_for(
    settings: Settings, project: Project, name: str, before: TenantRegistry | None = None
) -> Wanted:
    """Raises `Refused` with all that is wrong. A host that stays as it was is not judged again."""
    wanted, problems = Wanted(settings.spec.model_copy(deep=True), {}), list[Problem]()
    table, earlier = wanted.spec.source.table, before.spec.source.table if before else None

    def stored(key: str, value: str) -> SecretKeyRef:
        wanted.secrets[secret := new_secret_name(_NOUN, name)] = {key: value}
        # Not validated: a name that makes no Secret's name is refused by the command.
        return SecretKeyRef.model_construct(name=secret, key=key)

    try:
        if not (earlier and earlier.host == table.host):
            table.host = _host(project, table.host)
    except Refused as refusal:
        problems += refusal.problems
    if settings.auth_method is SignIn.PASSWORD:
        problems += _password_problems(settings.password, table, before)
        kept = earlier.password_ref if earlier else None
        table.password_ref = stored("password", settings.password) if settings.password else kept
    try:
        if bundle := _bundle(settings.ca_bundle, table):
            table.ca_ref = stored("ca.crt", bundle)
        elif earlier and settings.keep_bundle:
            table.ca_ref = earlier.ca_ref
    except Refused as refusal:
        problems += refusal.problems
    refuse_if_any(problems)
    return wanted


def _host(project: Project, typed: str) -> str:
    bare = typed.removeprefix("[").removesuffix("]")
    alone = "Enter the host alone, such as db.example.com. Its port has a field of its own."
    if bare.count(":") == 1 or set(bare) & set("/@?#,\\"):
        raise refused(Reason.INVALID_INPUT, alone, "host")
    try:
        return check_url(project, f"https://[{bare}]" if ":" in bare else f"https://{bare}").host
    except Refused as refusal:
        message = alone if refusal.reason == InvalidUrl.reason else str(refusal)
        raise refused(refusal.reason, message, "host") from None


def _password_problems(
    typed: str, table: Table, before: TenantRegistry | None
) -> Iterator[Problem]:
    message = ""
    if typed:
        message = "" if typed.isprintable() else "The password holds an invisible character."
    elif before is None or SignIn.from_registry(before) is not SignIn.PASSWORD:
        message = "Enter the password."
    elif (table.host, table.port) != ((old := before.spec.source.table).host, old.port):
        message = "Enter the password again: the stored one is not sent to another host or port."
    if message:
        yield from refused(Reason.INVALID_INPUT, message, "password").problems


def _bundle(typed: str, table: Table) -> str | None:
    if typed and table.tls != "VerifyFull":
        message = "It is used only if the certificate is checked. Choose that, or leave this empty."
        raise refused(Reason.INVALID_INPUT, message, "ca_bundle")
    return certificates_in(typed)
