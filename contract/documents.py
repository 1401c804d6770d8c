"""Manifests as YAML text."""

from collections.abc import Iterable

import yaml

from contract.meta import Json


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def to_yaml(manifests: Iterable[Json]) -> str:
    """YAML 1.1, as kubectl reads it: a database named `no` or `on` is quoted."""
    return yaml.dump_all(
        manifests, Dumper=_PlainDumper, sort_keys=False, allow_unicode=True, width=100
    )
