"""Commands that request a restore to a new service, or a drill."""

from django.utils import timezone

from catalog.queries import load_catalog
from chandlery.contract.errors import refusal, refuse_if_any
from chandlery.contract.kinds.operation import FINAL_PHASES
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import restores
from chandlery.contract.rules.operations import needs_approval
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.resources import writes
from services.commands.auditing import authorize_and_audit
from services.commands.operations import REASON_REQUIRED, exclude_ended_duplicates, submit_operation
from services.commands.quotas import lock_quotas
from services.conflicts import duplicate_request_problems
from services.operation_request import OperationRequest
from services.queries import backups_by_service_uid, project_operations
from services.restore_requests import restore_problems


def request_restore(
    actor: Actor, namespace: str, source_name: str, request: OperationRequest
) -> Operation:
    """Requests a restore, which needs the right to create services. The source may be deleted."""
    project = access_project(actor, namespace, Action.MANAGE)

    def check() -> None:
        spec = request.to_spec(source_name)
        earlier = project_operations(namespace).filter(type=request.type)
        unfinished = exclude_ended_duplicates(actor, earlier.exclude(phase__in=FINAL_PHASES), spec)
        refuse_if_any(duplicate_request_problems(spec, unfinished))
        backups = [row.resource for row in backups_by_service_uid(namespace, request.service_uid)]
        new = restores.validate_restore_to_new(spec, backups, load_catalog(), timezone.now())
        problems = restore_problems(catalog_for(new.spec), new)
        if needs_approval(request.type, new.plan) and not request.reason:
            problems.append(REASON_REQUIRED)
        refuse_if_any(problems)

    with lock_quotas(project) as catalog_for:
        return submit_operation(actor, namespace, source_name, request, check)


def request_drill(actor: Actor, service: Service) -> None:
    with authorize_and_audit(actor, service, "service.drill", Action.OPERATE) as entry:
        if service.resource.status.last_backup is None:
            message = "There is no backup to try yet. Back up first."
            raise refusal(Reason.RESTORE_SOURCE_INVALID, message)
        if not service.resource.drill_in_progress:
            writes.annotate(actor, entry, service.resource, Annotation.DRILL, "true")
