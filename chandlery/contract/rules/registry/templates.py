"""Validates a template, and orders its entries by their dependencies."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from chandlery.contract.errors import Problem, RefusedError, refusal
from chandlery.contract.kinds.tenant_template import TemplateEntries, TemplateEntry
from chandlery.contract.meta import get_path
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry import ignored_fields
from chandlery.contract.rules.registry.rendering import TEMPLATE_DELIMITER, iter_strings

MAX_TEMPLATE_ENTRIES, MAX_TEMPLATE_BYTES = 100, 256 * 1024
_API_VERSION = re.compile(r"([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[a-z][a-z0-9]{0,62}")
_KIND = re.compile(r"[A-Za-z][A-Za-z0-9]{0,62}")

TemplateSyntaxCheck = Callable[[Sequence[str]], list[str]]
"""Returns the syntax error of each Go template, or an empty string if it has none."""


def sort_by_dependencies(entries: Sequence[TemplateEntry]) -> list[TemplateEntry]:
    """Sorts entries after their dependencies. Raises `RefusedError` if that is impossible."""
    by_id = {entry.id: entry for entry in entries}
    for duplicate in (id_ for id_, count in Counter(e.id for e in entries).items() if count > 1):
        raise refusal(Reason.DEPENDENCY_ERROR, f"Several entries have the id {duplicate}.")
    for entry in entries:
        for unknown in (id_ for id_ in entry.depend_ids if id_ not in by_id):
            message = f"{entry.id} depends on {unknown[:63]}, and no entry has that id."
            raise refusal(Reason.DEPENDENCY_ERROR, message)
    try:
        order = TopologicalSorter({entry.id: entry.depend_ids for entry in entries}).static_order()
        return [by_id[id_] for id_ in order]
    except CycleError as error:
        message = f"These depend on each other: {' → '.join(reversed(error.args[1]))}."
        raise refusal(Reason.DEPENDENCY_CYCLE, message) from None


def template_problems(spec: TemplateEntries, check: TemplateSyntaxCheck) -> Iterator[Problem]:
    entries = spec.entries
    if len(entries) > MAX_TEMPLATE_ENTRIES or len(json.dumps(spec.to_json())) > MAX_TEMPLATE_BYTES:
        yield _validation_problem(
            f"A template has at most {MAX_TEMPLATE_ENTRIES} entries, and 256 KiB."
        )
        return
    try:
        sort_by_dependencies(entries)
    except RefusedError as refused:
        yield from refused.problems
    for entry in entries:
        yield from (_validation_problem(f"{entry.id}: {error}") for error in _entry_errors(entry))
    places = [
        (f"{entry.id}: {path}", text)
        for entry in entries
        for path, text in iter_strings(entry.to_json())
        if TEMPLATE_DELIMITER in text
    ]
    for (place, _), error in zip(places, check([text for _, text in places]), strict=True):
        if error:
            yield _validation_problem(f"{place}: {error}")


def _entry_errors(entry: TemplateEntry) -> Iterator[str]:
    body = entry.spec
    # Were these templates, a row could choose what kind of object is made.
    for key, pattern in (("apiVersion", _API_VERSION), ("kind", _KIND)):
        if not (isinstance(body.get(key), str) and pattern.fullmatch(body[key])):
            yield f"spec.{key} must be given, and cannot be a template."
    if not isinstance(body.get("metadata", {}), dict):
        yield "spec.metadata must be a map."
    if not isinstance(entry.name_template or get_path(body, "metadata.name"), str):
        yield "Give it a nameTemplate."
    for key in ("labels", "annotations"):
        values = get_path(body, f"metadata.{key}") or {}
        if not (isinstance(values, dict) and all(isinstance(v, str) for v in values.values())):
            yield f"spec.metadata.{key} must be a map of strings."
    yield from filter(None, map(ignored_fields.path_error, entry.ignore_fields))


def _validation_problem(message: str) -> Problem:
    return Problem(Reason.VALIDATION_FAILED, message)
