"""The Deployment or StatefulSet into which a binding's Secret is projected."""

from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.meta import Model, cel_rules
from chandlery.contract.names import DNS_LABEL, DNS_SUBDOMAIN, MAX_LABEL_LENGTH, MAX_NAME_LENGTH

BINDING_ROOT_VARIABLE = "SERVICE_BINDING_ROOT"
MAX_ENTRIES = 32

ContainerName = Annotated[str, Field(max_length=MAX_LABEL_LENGTH, pattern=DNS_LABEL)]


class WorkloadRef(Model):
    kind: Literal["Deployment", "StatefulSet"] = "Deployment"
    """The workload's kind."""
    name: str = Field(max_length=MAX_NAME_LENGTH, pattern=DNS_SUBDOMAIN)
    """The workload's name. It must be in the binding's project."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class EnvMapping(Model):
    model_config = cel_rules(
        (f"self.name != '{BINDING_ROOT_VARIABLE}'", f"{BINDING_ROOT_VARIABLE} cannot be mapped")
    )

    name: str = Field(max_length=MAX_NAME_LENGTH, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of the environment variable."""
    key: str = Field(max_length=MAX_NAME_LENGTH, pattern=r"^[-._a-zA-Z0-9]+$")
    """The Secret's key, after any transforms."""


class Workload(WorkloadRef):
    api_version: Literal["apps/v1"] = "apps/v1"
    """The workload's API version."""
    containers: list[ContainerName] | None = Field(None, min_length=1, max_length=MAX_ENTRIES)
    """The containers and init containers that get the Secret. Default: all."""
    directory: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=DNS_SUBDOMAIN)
    """The directory under `$SERVICE_BINDING_ROOT` to mount the Secret in. Default: the binding's
    name."""
    env: list[EnvMapping] = Field(
        [],
        max_length=MAX_ENTRIES,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """The Secret's keys to also set as environment variables. Pods then restart when the Secret
    changes."""

    @property
    def ref(self) -> WorkloadRef:
        return WorkloadRef(kind=self.kind, name=self.name)
