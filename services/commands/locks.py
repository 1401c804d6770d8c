"""Locks under which a command counts what exists and then adds to it.

Take them in this order: organization, storage, project.
"""

from contextlib import AbstractContextManager

from chandlery.contract.names import digest
from chandlery.core.db.locks import named_lock


def organization_lock(slug: str) -> AbstractContextManager[None]:
    return named_lock(f"organization-{slug}")


def storage_lock(plane: str, storage_class: str) -> AbstractContextManager[None]:
    return named_lock(f"storage-{digest(f'{plane}/{storage_class}', 16)}")


def project_lock(namespace: str) -> AbstractContextManager[None]:
    return named_lock(f"project-{digest(namespace, 16)}")
