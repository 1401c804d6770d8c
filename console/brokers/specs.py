"""Validates a broker's form input and builds its spec."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self, TypeVar

from chandlery.adapters.guarded_http import InvalidUrlError
from chandlery.contract.errors import Problem, RefusedError, refuse_if_any
from chandlery.contract.kinds.broker import AuthInfo, BrokerSpec, CatalogRestrictions, SecretAuth
from chandlery.contract.meta import NameRef
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.destinations import destination_digest
from chandlery.core.accounts.commands.guard import form_refusal
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.outbound_urls import URL_FIELD, validate_outbound_url
from chandlery.core.resources.certificates import normalize_ca_bundle
from console.brokers.restrictions import CatalogFilter

T = TypeVar("T")
DAY_SECONDS = 86400
MAX_URL_LENGTH = 500
_API_PATH_PATTERN = re.compile(r"(?<!/)(/++v2(/catalog)?)?/*+$")


class BrokerAuthMethod(StrEnum):
    BASIC = "basic"
    BEARER = "bearer"

    @classmethod
    def from_spec(cls, spec: BrokerSpec) -> Self:
        return cls("basic" if spec.auth_info.basic else "bearer")


SECRET_KEYS = {
    BrokerAuthMethod.BASIC: ("username", "password"),
    BrokerAuthMethod.BEARER: ("token",),
}


@dataclass(frozen=True)
class BrokerInput:
    url: str
    method: BrokerAuthMethod
    credentials: dict[str, str] = field(repr=False)
    """The values by their keys in the Secret. If empty, the broker keeps its stored ones."""
    ca_bundle: str = ""
    relist_seconds: int | None = DAY_SECONDS
    """None: only on request."""
    catalog_filter: CatalogFilter = field(default_factory=CatalogFilter)


def build_broker_spec(
    settings: BrokerInput, project: Project | None, secret: str, before: BrokerSpec | None = None
) -> BrokerSpec:
    """Builds the spec, or raises `RefusedError` with every problem in the changed values."""
    problems: list[Problem] = []

    def validated(clean: Callable[[], T], fallback: T) -> T:
        try:
            return clean()
        except RefusedError as refusal:
            problems.extend(refusal.problems)
            return fallback

    url, bundle = (before.url, before.ca_bundle) if before else ("", None)
    rules = before.catalog_restrictions if before else CatalogRestrictions()
    if settings.url != url or not before:
        url = validated(lambda: _clean_base_url(project, settings.url), url)
    if settings.ca_bundle.split() != (bundle or "").split():
        bundle = validated(lambda: normalize_ca_bundle(settings.ca_bundle), None)
    problems += _credential_problems(settings, destination_digest(url, bundle), before)
    rules = validated(lambda: settings.catalog_filter.merge_into(rules), rules)
    refuse_if_any(problems)
    interval = before.relist_interval_seconds if before else DAY_SECONDS
    return BrokerSpec(
        url=url,
        auth_info=AuthInfo(**{settings.method.value: SecretAuth(secret_ref=NameRef(name=secret))}),
        ca_bundle=bundle,
        relist_behavior="Duration" if settings.relist_seconds else "Manual",
        relist_interval_seconds=settings.relist_seconds or interval,
        relist_requests=before.relist_requests if before else 0,
        catalog_restrictions=rules,
    )


def _clean_base_url(project: Project | None, typed: str) -> str:
    target = validate_outbound_url(project, typed)
    if "?" in typed or "#" in typed:
        message = "A broker's URL has no query or fragment. Leave out all from ? or # on."
        raise form_refusal(InvalidUrlError.reason, message, URL_FIELD)
    url = target.origin + _API_PATH_PATTERN.sub("", target.path, count=1)
    if len(url) > MAX_URL_LENGTH:
        message = f"A URL has at most {MAX_URL_LENGTH} characters."
        raise form_refusal(InvalidUrlError.reason, message, URL_FIELD)
    return url


def _credential_problems(
    settings: BrokerInput, sent_to: str, before: BrokerSpec | None
) -> list[Problem]:
    credentials, why = settings.credentials, ""
    if before and not credentials and settings.method is BrokerAuthMethod.from_spec(before):
        # Otherwise an editor could redirect credentials that they cannot read to their own server.
        if sent_to == destination_digest(before.url, before.ca_bundle):
            return []
        why = " again: the stored credentials are kept only with the same URL and CA bundle"
    problems: list[Problem] = []
    for key in SECRET_KEYS[settings.method]:
        value = credentials.get(key)
        message = f"Enter the {key}{why}." if value is None else _validate_credential(key, value)
        if message:
            problems += form_refusal(Reason.INVALID_INPUT, message, key).problems
    return problems


def _validate_credential(key: str, value: str) -> str:
    if key == "token" and not re.fullmatch(r"[!-~]+", value):
        return "A token has only ASCII letters, digits and punctuation, and no spaces."
    if key == "username" and ":" in value:
        return "A username cannot hold a colon. Enter the password in its own field."
    return "" if value.isprintable() else f"The {key} holds an invisible character."
