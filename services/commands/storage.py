"""The command that opens a service whose storage is blocked for a clean-up."""

from django.utils import timezone

from chandlery.contract.errors import RefusedError
from chandlery.contract.names import Annotation
from chandlery.contract.rules.storage_blocks import cleanup_problem, get_storage_block
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action
from chandlery.core.mirror.models import Service
from chandlery.core.resources import writes
from services.commands.auditing import authorize_and_audit


def request_cleanup(actor: Actor, service: Service) -> None:
    with authorize_and_audit(actor, service, "service.clean-up", Action.OPERATE) as entry:
        if problem := cleanup_problem(get_storage_block(service.resource), timezone.now()):
            raise RefusedError(problem)
        if not service.resource.cleanup_requested:
            writes.annotate(actor, entry, service.resource, Annotation.CLEAN_UP, "true")
