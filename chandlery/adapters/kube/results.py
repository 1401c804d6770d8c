"""The result of a write to Kubernetes."""

from dataclasses import dataclass
from typing import Literal

from chandlery.contract.meta import Json

# The resourceVersion of what a dry run would have stored.
DRY_RUN_RESOURCE_VERSION = 0


@dataclass(frozen=True)
class WriteResult:
    """What one write did, for the audit record."""

    repository: Literal["desired-state", "bootstrap"]
    operation: Literal["create", "apply", "patch", "delete"]
    manifest: Json
    gone: bool = False

    @property
    def direct(self) -> bool:
        """Whether the console made the change itself, with no controller to execute it."""
        return self.repository == "bootstrap"

    def summary(self) -> Json:
        metadata = self.manifest["metadata"]
        return {
            "repository": self.repository,
            "operation": self.operation,
            "direct": self.direct,
            "kind": self.manifest["kind"],
            **{key: metadata.get(key, "") for key in ("namespace", "name", "uid")},
        }
