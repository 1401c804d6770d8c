"""Manages the Secrets that the console creates for objects to refer to. It never reads them."""

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from chandlery.adapters.kube.errors import KubeError, NotFoundError
from chandlery.adapters.kube.results import WriteResult
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import AuditEntry


def new_secret_name(noun: str, owner: str) -> str:
    return f"chandlery-{noun}-{owner}-{secrets.token_hex(5)}"


def is_managed_secret(name: str, noun: str, owner: str) -> bool:
    """Checks by name alone: users cannot put our labels on a Secret, nor providers read one."""
    return re.fullmatch(f"chandlery-{noun}-{re.escape(owner)}-[0-9a-f]{{10}}", name) is not None


@dataclass(frozen=True)
class ManagedSecrets:
    actor: Actor
    entry: AuditEntry
    namespace: str
    get_names_in_use: Callable[[], Collection[str]]
    """Gets the Secret names that objects refer to, from the API server: the mirror may lag."""

    @contextmanager
    def create_provisionally(self, name: str, values: Mapping[str, str]) -> Iterator[None]:
        """Creates a Secret, and deletes it after the block unless an object then refers to it."""
        try:
            self._record_write(self.actor.repository.create_secret(self.namespace, name, values))
            yield
        finally:
            # A write that timed out may have been stored anyway, so check.
            self.delete_if_unused(name)

    def delete_if_unused(self, name: str) -> None:
        """Deletes the Secret, unless a stored object names it."""
        try:
            if name not in self.get_names_in_use():
                self._record_write(self.actor.repository.delete_secret(self.namespace, name))
        except NotFoundError:
            pass
        except KubeError as error:
            # Do not fail the command. The audit event says what to clean up.
            self.entry.detail["note"] = f"The Secret {self.namespace}/{name} may be left. {error}"

    def _record_write(self, result: WriteResult) -> None:
        """Lists the write, but unlike `AuditEntry.record_write` leaves the entry's UID alone."""
        self.entry.detail.setdefault("writes", []).append(result.summary())
