"""Selects and validates a registry's active rows, and gives their template variables."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from chandlery.contract.kinds.tenant_registry import RegistrySpec, RowProblem
from chandlery.contract.names import DNS_SUBDOMAIN, MAX_LABEL_LENGTH, TenantKey
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.hosts import extract_host
from chandlery.contract.text import sanitize_text

ACTIVE_VALUES = frozenset({"1", "true", "True", "TRUE", "yes", "Yes", "YES"})
MAX_ROW_CHARACTERS = 16_384
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class RegistryRow:
    uid: str
    host_or_url: str
    activate: str
    extra: Mapping[str, str]

    @classmethod
    def from_tenant(cls, uid: str, annotations: Mapping[str, str]) -> "RegistryRow":
        return cls(
            uid,
            annotations.get(TenantKey.HOST_OR_URL, ""),
            annotations.get(TenantKey.ACTIVATE, ""),
            json.loads(annotations.get(TenantKey.EXTRA, "{}")),
        )

    def annotations(self) -> dict[str, str]:
        return {
            TenantKey.HOST_OR_URL: self.host_or_url,
            TenantKey.ACTIVATE: self.activate,
            TenantKey.EXTRA: json.dumps(self.extra, sort_keys=True, ensure_ascii=False),
        }

    def variables(self, registry: str, template: str) -> dict[str, str]:
        return {
            "uid": self.uid,
            "hostOrUrl": self.host_or_url,
            "host": extract_host(self.host_or_url),
            "activate": self.activate,
            "registryId": registry,
            "templateRef": template,
            **self.extra,
        }


def mapped_columns(spec: RegistrySpec) -> list[str]:
    mapped = spec.value_mappings
    return [mapped.uid, mapped.host_or_url, mapped.activate, *spec.extra_value_mappings.values()]


def active_rows(spec: RegistrySpec, records: Iterable[Sequence[str]]) -> list[RegistryRow]:
    """Returns the active rows. Each record has the values of `mapped_columns`."""
    return [
        RegistryRow(uid, host, activate, dict(zip(spec.extra_value_mappings, extra, strict=True)))
        for uid, host, activate, *extra in records
        if host and activate in ACTIVE_VALUES
    ]


def find_invalid_rows(rows: Sequence[RegistryRow]) -> Iterator[tuple[str, RowProblem]]:
    """Yields the IDs whose rows cannot be used with any template."""
    counts = Counter(row.uid for row in rows)
    for uid, count in counts.items():
        if count > 1:
            message = f"{count} active rows have this ID."
            yield uid, build_row_problem(uid, Reason.DUPLICATE_ID, message)
    for row in (row for row in rows if counts[row.uid] == 1):
        text = "".join([row.uid, row.host_or_url, *row.extra.values()])
        if len(text) > MAX_ROW_CHARACTERS:
            message = f"The row's values total more than {MAX_ROW_CHARACTERS:,} characters."
            yield row.uid, build_row_problem(row.uid, Reason.INVALID_ROW, message)
        elif _NOT_TEXT.search(text):
            message = "One of the row's values is not text in UTF-8."
            yield row.uid, build_row_problem(row.uid, Reason.INVALID_ROW, message)


def tenant_name(uid: str, template: str) -> str:
    return f"{uid}-{template}"


def name_problem(uid: str, template: str) -> RowProblem | None:
    """Checks the row's ID and its Tenant's name, which must both be valid in labels."""
    name = tenant_name(uid, template)
    if not re.fullmatch(DNS_SUBDOMAIN, uid):
        message = (
            "An ID has only lowercase letters, digits, hyphens and dots, and a letter or digit"
            " at each end."
        )
    elif len(name) > MAX_LABEL_LENGTH:
        message = f"With “-{template}” it is longer than {MAX_LABEL_LENGTH} characters."
    else:
        return None
    return build_row_problem(uid, Reason.INVALID_ID, message)


def build_row_problem(uid: str, reason: str, message: str) -> RowProblem:
    shown = uid[:100] if uid.isprintable() else ascii(uid[:100])[1:-1]
    return RowProblem(uid=shown, reason=reason, message=sanitize_text(message))
