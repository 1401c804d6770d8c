"""Finds the file and line from which a rendered value came. Kustomize does not say."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from chandlery.contract.meta import Json

_MAX_FILE_BYTES = 1024 * 1024
_MAX_DEPTH = 50


@dataclass(frozen=True, order=True)
class CatalogFinding:
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


@dataclass(frozen=True)
class _Fragment:
    """An object, or a patch that may apply to any object. `root` is its path in the object."""

    file: Path
    node: yaml.Node
    patch: bool = False
    root: tuple[str, ...] = ()
    first_line: int = 1


@dataclass
class SourceMap:
    """The files that one cluster's kustomization reaches, in the order in which they apply."""

    folder: Path
    cluster: str
    findings: list[CatalogFinding] = field(default_factory=list)
    _fragments: list[_Fragment] = field(default_factory=list)
    _visited_files: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._read_kustomization(self._root_kustomization)

    def locate(self, manifest: Json, path: Sequence[str], message: str) -> CatalogFinding:
        """Returns a finding at the last place that sets this value, or else the nearest match."""
        value, identity = _value_at_path(manifest, path), _manifest_identity(manifest)
        best = (-1, self._root_kustomization, 1)
        for fragment in self._fragments:
            applies = fragment.patch or _node_identity(fragment.node) == identity
            if not applies or tuple(path[: len(fragment.root)]) != fragment.root:
                continue
            depth, node, line = _descend(fragment.node, path[len(fragment.root) :])
            depth += len(fragment.root)
            exact = depth == len(path) and _node_matches(node, value)
            score = len(path) + 1 if exact else -2 if fragment.patch else depth
            if score >= best[0]:
                best = (score, fragment.file, fragment.first_line + line)
        _, file, line = best
        return CatalogFinding(self._relative_path(file), line, f"{'/'.join(identity)}: {message}")

    def locate_at_root(self, message: str) -> CatalogFinding:
        return CatalogFinding(self._relative_path(self._root_kustomization), 1, message)

    @property
    def _root_kustomization(self) -> Path:
        return self.folder / "clusters" / self.cluster / "kustomization.yaml"

    def _relative_path(self, file: Path) -> str:
        return os.path.relpath(file, self.folder)

    def _report(self, file: Path, line: int, message: str) -> None:
        self.findings.append(CatalogFinding(self._relative_path(file), line, message))

    def _read_kustomization(self, file: Path) -> None:
        for document in self._read_documents(file):
            for entry in (*_get_items(document, "resources"), *_get_items(document, "components")):
                self._read_entry(file, entry, patch=False)
            for patch in _get_items(document, "patches"):
                if path := _get_child(patch, "path"):
                    self._read_entry(file, path, patch=True)
                elif isinstance(inline := _get_child(patch, "patch"), yaml.ScalarNode):
                    first_line = inline.start_mark.line + (2 if inline.style in ("|", ">") else 1)
                    text = inline.value.encode(errors="surrogatepass")
                    for node in self._parse(file, text, first_line):
                        self._add_patch(file, node, first_line)

    def _read_entry(self, file: Path, entry: yaml.Node, *, patch: bool) -> None:
        target = Path(os.path.normpath(file.parent / str(entry.value)))
        if target.is_dir():
            self._read_kustomization(target / "kustomization.yaml")
        elif not target.exists() and "://" not in str(entry.value):
            self._report(file, entry.start_mark.line + 1, f"{entry.value} does not exist.")
        for node in self._read_documents(target):
            if patch:
                self._add_patch(target, node, 1)
            else:
                self._fragments.append(_Fragment(target, node))

    def _add_patch(self, file: Path, node: yaml.Node, first_line: int) -> None:
        if not isinstance(node, yaml.SequenceNode):
            self._fragments.append(_Fragment(file, node, True, (), first_line))
            return
        for step in node.value:
            if (path := _get_child(step, "path")) and (value := _get_child(step, "value")):
                root = tuple(str(path.value).split("/")[1:])
                self._fragments.append(_Fragment(file, value, True, root, first_line))

    def _read_documents(self, file: Path) -> list[yaml.Node]:
        if file in self._visited_files or not file.is_file():
            return []
        self._visited_files.add(file)
        if file.stat().st_size > _MAX_FILE_BYTES:
            self._report(file, 1, "A catalog file may hold up to 1 MiB.")
            return []
        return self._parse(file, file.read_bytes(), 1)

    def _parse(self, file: Path, text: bytes, first_line: int) -> list[yaml.Node]:
        try:
            depth = 0
            for event in yaml.parse(text, yaml.SafeLoader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > _MAX_DEPTH:
                    line = first_line + (event.start_mark.line if event.start_mark else 0)
                    self._report(file, line, f"The YAML nests more than {_MAX_DEPTH} deep.")
                    return []
            documents: list[yaml.Node] = list(yaml.compose_all(text, yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line = first_line + (error.problem_mark.line if error.problem_mark else 0)
            self._report(file, line, f"This is not valid YAML: {error.problem}.")
        except yaml.reader.ReaderError as error:
            line = first_line + text[: error.position].count(b"\n")
            self._report(file, line, f"Save this file as UTF-8: {error.reason}.")
        else:
            for key in (key for document in documents for key in _duplicate_keys(document, set())):
                self._report(file, first_line + key.start_mark.line, f"{key.value} is given twice.")
            return documents
        return []


def _duplicate_keys(node: yaml.Node, visited: set[int]) -> Iterator[yaml.Node]:
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    names = set()
    for entry in node.value:
        key, child = entry if isinstance(node, yaml.MappingNode) else (None, entry)
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in names:
                yield key
            names.add(key.value)
        yield from _duplicate_keys(child, visited)


def _get_entry(node: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    if isinstance(node, yaml.MappingNode):
        return next((pair for pair in node.value if pair[0].value == key), None)
    if isinstance(node, yaml.SequenceNode) and key.isdecimal() and int(key) < len(node.value):
        return node.value[int(key)], node.value[int(key)]
    return None


def _get_child(node: yaml.Node | None, key: str) -> yaml.Node | None:
    entry = _get_entry(node, key)
    return entry[1] if entry else None


def _get_items(node: yaml.Node, key: str) -> list[yaml.Node]:
    child = _get_child(node, key)
    return list(child.value) if isinstance(child, yaml.SequenceNode) else []


def _descend(node: yaml.Node, path: Sequence[str]) -> tuple[int, yaml.Node, int]:
    """Follows a path. Returns how many keys exist, the node reached, and its line from 0."""
    line = node.start_mark.line
    for depth, key in enumerate(path):
        if (entry := _get_entry(node, key)) is None:
            return depth, node, line
        line, node = entry[0].start_mark.line, entry[1]
    return len(path), node, line


def _value_at_path(manifest: Json, path: Sequence[str]) -> object:
    value: object = manifest
    for key in path:
        if isinstance(value, list):
            value = dict(enumerate(value)).get(int(key)) if key.isdecimal() else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _node_matches(node: yaml.Node, value: object) -> bool:
    if not isinstance(node, yaml.ScalarNode):
        return isinstance(value, dict | list)
    try:
        return bool(yaml.SafeLoader("").construct_document(node) == value)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):
        # Such as 2026-02-30 or a lone =, which Kustomize reads as text.
        return bool(node.value == value)


def _manifest_identity(manifest: Json) -> tuple[str, str]:
    return str(manifest["kind"]), str(manifest["metadata"]["name"])


def _node_identity(node: yaml.Node) -> tuple[str, str]:
    kind, name = _get_child(node, "kind"), _get_child(_get_child(node, "metadata"), "name")
    return str(kind and kind.value), str(name and name.value)
