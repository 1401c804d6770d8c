"""The interface that every service backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from django import forms

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror.models import Service


@dataclass(frozen=True)
class ServiceBackend(ABC):
    """One service's behaviour that depends on who runs it. Templates get it as `backend`."""

    missing_tabs: ClassVar[tuple[str, ...]] = ()
    access_tab_label: ClassVar[str]
    has_logins: ClassVar[bool]
    """Whether bindings deliver named logins, which can be added and rotated."""
    can_retry: ClassVar[bool] = False
    """Whether a request that failed can be sent again unchanged."""
    credential_template: ClassVar[str]
    harmless_edit_message: ClassVar[str]
    deletion_hint: ClassVar[str]
    binding_removal_hint: ClassVar[str]
    refused_spec_advice: ClassVar[str] = ""
    """Replaces support's advice about the catalog's plans."""

    row: Service

    @property
    def service(self) -> ManagedService:
        return self.row.resource

    @property
    def can_recreate(self) -> bool:
        """Whether a prefilled create form can be offered, to correct the service."""
        return False

    @property
    def can_abandon(self) -> bool:
        return False

    @property
    @abstractmethod
    def accepts_bindings(self) -> bool: ...

    @property
    @abstractmethod
    def default_role(self) -> str:
        """The role of a binding that names none."""

    @property
    @abstractmethod
    def plan_title(self) -> str: ...

    @abstractmethod
    def engine_title(self, blueprint: Blueprint | None) -> str: ...

    def plan_ref_name(self, plan: str) -> str:
        """Returns what `spec.planRef` calls the plan that the catalog lists by this name."""
        return plan

    @property
    @abstractmethod
    def overview_template(self) -> str: ...

    @abstractmethod
    def overview_context(
        self, blueprint: Blueprint | None, query: Mapping[str, object]
    ) -> Json: ...

    def credential_context(self, binding_name: str) -> Json:
        """Returns what `credential_template` needs when it is rendered without the overview."""
        return {}

    @abstractmethod
    def deletion_policy_field(self, label: str) -> forms.Field: ...

    @abstractmethod
    def deletion_message(self, policy: DeletionPolicy) -> str | None:
        """Returns the message that a deletion has begun, or None if the service's page shows it."""

    @abstractmethod
    def binding_problems(self, spec: BindingSpec, expected_uid: str) -> Iterator[Problem]: ...

    @abstractmethod
    def validate_edit(
        self, before: ManagedService, after: ManagedService, blueprint: Blueprint | None
    ) -> list[str]:
        """Raises what the controller would refuse, or else returns the edit's consequences."""

    def author_patch(self, actor: Actor) -> Json:
        """Returns what a change of the spec must also record about its author."""
        return {}

    @abstractmethod
    def delete(
        self, actor: Actor, entry: AuditEntry, expected: ManagedService, policy: DeletionPolicy
    ) -> None:
        """Starts the deletion. `expected` has the UID and generation that the user saw."""
