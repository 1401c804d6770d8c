"""Describes a service's storage block for its overview."""

from dataclasses import dataclass

from django.utils import timezone

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import StorageAccess, StorageBlock
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import offered_operations
from chandlery.contract.rules.storage_blocks import cleanup_problem, get_storage_block


@dataclass(frozen=True)
class StorageBlockInfo:
    block: StorageBlock
    booked_bytes: int
    can_expand: bool
    """Whether the plan offers more storage, and more storage would end the block."""
    is_cleaning: bool
    cleanup_refusal: str

    @property
    def steps(self) -> list[list[str]]:
        """Returns each step in pieces, of which every second is a statement."""
        return [step.split("`") for step in self.block.cleanup_steps]


def describe_storage_block(
    service: ManagedService, blueprint: Blueprint | None
) -> StorageBlockInfo | None:
    pins, config = service.status.pins, service.status.effective_configuration
    if not ((block := get_storage_block(service)) and pins and config):
        return None
    offered = offered_operations(pins.plan, blueprint) if blueprint else []
    expands = any(operation.type is OperationType.EXPAND_STORAGE for operation in offered)
    problem = cleanup_problem(block, timezone.now())
    return StorageBlockInfo(
        block,
        parse_bytes(config.storage),
        can_expand=expands and block.cause == Reason.STORAGE_EXCEEDED,
        is_cleaning=block.access is StorageAccess.CLEANUP,
        cleanup_refusal=problem.message if problem else "",
    )
