"""What a person says about a broker, and the spec that it comes to."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self, TypeVar

from chandlery.adapters.guarded_http import InvalidUrl
from chandlery.contract.errors import Problem, Refused, refuse_if_any
from chandlery.contract.kinds.broker import AuthInfo, BrokerSpec, CatalogRestrictions, SecretAuth
from chandlery.contract.meta import NameRef
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.destinations import destination
from chandlery.core.accounts.commands.guard import refused
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.reach import URL, check_url
from console.brokers.restrictions import Offered
from services.certificates import certificates_in

T = TypeVar("T")
A_DAY = 86400
MAX_URL_LENGTH = 500
_API_PATH = re.compile(r"(?<!/)(/++v2(/catalog)?)?/*+$")


class Method(StrEnum):
    BASIC = "basic"
    BEARER = "bearer"

    @classmethod
    def from_spec(cls, spec: BrokerSpec) -> Self:
        return cls("basic" if spec.auth_info.basic else "bearer")


SECRET_KEYS = {Method.BASIC: ("username", "password"), Method.BEARER: ("token",)}


@dataclass(frozen=True)
class Settings:
    url: str
    method: Method
    credentials: dict[str, str] = field(repr=False)
    """By their keys in the Secret. Without any, the broker keeps those that it has."""
    ca_bundle: str = ""
    relist_seconds: int | None = A_DAY
    """None: only on request."""
    catalog_filter: Offered = field(default_factory=Offered)


def spec_for(
    settings: Settings, project: Project | None, secret: str, before: BrokerSpec | None = None
) -> BrokerSpec:
    """Raises `Refused` with all that is wrong. What stays as it was is not judged again."""
    problems: list[Problem] = []

    def judged(work: Callable[[], T], otherwise: T) -> T:
        try:
            return work()
        except Refused as refusal:
            problems.extend(refusal.problems)
            return otherwise

    url, bundle = (before.url, before.ca_bundle) if before else ("", None)
    rules = before.catalog_restrictions if before else CatalogRestrictions()
    if settings.url != url or not before:
        url = judged(lambda: _base_url(project, settings.url), url)
    if settings.ca_bundle.split() != (bundle or "").split():
        bundle = judged(lambda: certificates_in(settings.ca_bundle), None)
    problems += _credential_problems(settings, destination(url, bundle), before)
    rules = judged(lambda: settings.catalog_filter.merge_into(rules), rules)
    refuse_if_any(problems)
    interval = before.relist_interval_seconds if before else A_DAY
    return BrokerSpec(
        url=url,
        auth_info=AuthInfo(**{settings.method.value: SecretAuth(secret_ref=NameRef(name=secret))}),
        ca_bundle=bundle,
        relist_behavior="Duration" if settings.relist_seconds else "Manual",
        relist_interval_seconds=settings.relist_seconds or interval,
        relist_requests=before.relist_requests if before else 0,
        catalog_restrictions=rules,
    )


def _base_url(project: Project | None, typed: str) -> str:
    target = check_url(project, typed)
    if "?" in typed or "#" in typed:
        message = "A broker's URL has no query or fragment. Leave out all from ? or # on."
        raise refused(InvalidUrl.reason, message, URL)
    url = target.origin + _API_PATH.sub("", target.path, count=1)
    if len(url) > MAX_URL_LENGTH:
        raise refused(InvalidUrl.reason, f"A URL has at most {MAX_URL_LENGTH} characters.", URL)
    return url


def _credential_problems(
    settings: Settings, sent_to: str, before: BrokerSpec | None
) -> list[Problem]:
    given, why = settings.credentials, ""
    if before and not given and settings.method is Method.from_spec(before):
        # Or whoever may edit a broker could have credentials that they cannot read sent to them.
        if sent_to == destination(before.url, before.ca_bundle):
            return []
        why = " again: the stored credentials are kept only with the same URL and CA bundle"
    problems: list[Problem] = []
    for key in SECRET_KEYS[settings.method]:
        if message := _fault_in(key, given[key]) if key in given else f"Enter the {key}{why}.":
            problems += refused(Reason.INVALID_INPUT, message, key).problems
    return problems


def _fault_in(key: str, value: str) -> str:
    if key == "token" and not re.fullmatch(r"[!-~]+", value):
        return "A token has only ASCII letters, digits and punctuation, and no spaces."
    if key == "username" and ":" in value:
        return "A username cannot hold a colon. Enter the password in its own field."
    return "" if value.isprintable() else f"The {key} holds an invisible character."
