"""Reads and writes manifests as YAML."""

import json
import re
from collections.abc import Hashable, Iterable
from typing import Any

import yaml

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason

MAX_YAML_CHARACTERS = 50_000
_MAX_DEPTH = 16
# PyYAML leaves these bare, and kubectl then reads a boolean or a number.
_NEEDS_QUOTES_FOR_KUBECTL = re.compile(
    r"[yYnN]|[-+]?(0[oOxXbB][0-9a-fA-F_]+|[0-9_]+|([0-9_]+(\.[0-9_]*)?|\.[0-9_]+)[eE][-+]?[0-9_]+)"
    r"|[-+]\.[0-9_]+"
)


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        if _NEEDS_QUOTES_FOR_KUBECTL.fullmatch(text) or re.search("[\x85\u2028\u2029]", text):
            style = '"'
        return self.represent_scalar(self.DEFAULT_SCALAR_TAG, text, style)


_PlainDumper.add_representer(str, _PlainDumper.represent_text)


def to_yaml(manifests: Iterable[Json]) -> str:
    """Writes YAML 1.1, as kubectl reads it, so a database named `no` or `on` is quoted."""
    return yaml.dump_all(
        manifests, Dumper=_PlainDumper, sort_keys=False, allow_unicode=True, width=100
    )


def to_compact_yaml(items: Iterable[Json]) -> str:
    """Writes a list with each innermost map on one line. An empty list gives an empty string."""
    if not (entries := list(items)):
        return ""
    return yaml.dump(
        entries,
        Dumper=_PlainDumper,
        default_flow_style=None,
        sort_keys=False,
        allow_unicode=True,
        width=MAX_YAML_CHARACTERS,
    )


class _StrictLoader(yaml.SafeLoader):
    """Refuses what would be lost on the way to JSON, or could grow without bound."""

    _depth = 0
    max_depth = _MAX_DEPTH

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        mark = self.get_mark()
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=mark)
        self._depth += 1
        if self._depth > self.max_depth:
            raise yaml.MarkedYAMLError(
                problem=f"it nests over {self.max_depth} deep", problem_mark=mark
            )
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        """Joins surrogate pairs: JSON writes an emoji as two escapes that YAML reads apart."""
        return super().construct_scalar(node).encode("utf-16", "surrogatepass").decode("utf-16")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = set[str]()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if not isinstance(key, yaml.ScalarNode) or key.value in keys:
                problem = "each key must be plain, and be given once"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            keys.add(key.value)
            key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


# JSON has no dates, so one stays text.
yaml.add_constructor(
    "tag:yaml.org,2002:timestamp", lambda loader, node: node.value, Loader=_StrictLoader
)


def from_yaml(text: str, max_length: int = MAX_YAML_CHARACTERS, depth: int = _MAX_DEPTH) -> Json:
    """Parses exactly one manifest from user input."""
    documents = parse_yaml_documents(text, max_length, depth)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise refusal(Reason.INVALID_INPUT, "Give exactly one manifest.")
    return documents[0]


def parse_yaml_documents(
    text: str, max_length: int = MAX_YAML_CHARACTERS, depth: int = _MAX_DEPTH
) -> list[object]:
    if len(text) > max_length:
        raise refusal(Reason.INVALID_INPUT, f"A manifest has at most {max_length} characters.")
    loader = type("Loader", (_StrictLoader,), {"max_depth": depth})
    try:
        documents = [doc for doc in yaml.load_all(text, loader) if doc is not None]
        json.dumps(documents, allow_nan=False, ensure_ascii=False).encode()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise refusal(Reason.INVALID_INPUT, f"Line {line}: {error.problem}.") from error
    except (yaml.YAMLError, TypeError, ValueError, LookupError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise refusal(Reason.INVALID_INPUT, f"A value cannot be read: {cause}") from error
    return documents
