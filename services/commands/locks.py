"""Locks under which a command counts what exists and then adds to it.

Take them in this order: organization, storage, project.
"""

from contextlib import AbstractContextManager

from chandlery.contract.names import digest
from chandlery.core.accounts.commands.lock import one_at_a_time


def organization_lock(slug: str) -> AbstractContextManager[None]:
    return one_at_a_time(f"organization-{slug}")


def storage_lock(plane: str, storage_class: str) -> AbstractContextManager[None]:
    return one_at_a_time(f"storage-{digest(f'{plane}/{storage_class}', 16)}")


def project_lock(namespace: str) -> AbstractContextManager[None]:
    return one_at_a_time(f"project-{digest(namespace, 16)}")
