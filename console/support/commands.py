from chandlery.contract.errors import refusal
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Service
from console.support import bundle
from console.support.models import StaffNote

MAX_NOTES = 200


def add_note(actor: Actor, service: Service, text: str, request_key: str) -> None:
    authorize(actor, Action.OVERSEE)
    # With no namespace and no organization, so that the tenant's admins do not read the row.
    with audit_action(actor.origin, "note.add", name=str(service)) as entry:
        entry.uid = service.uid
        key = digest(f"{actor.user.pk}/{service.uid}/{request_key}/{text}", 64)
        others = StaffNote.objects.filter(service_uid=service.uid).exclude(request_key=key)
        if others.count() >= MAX_NOTES:
            raise refusal(Reason.INVALID_INPUT, f"A service holds at most {MAX_NOTES} notes.")
        StaffNote.objects.get_or_create(
            request_key=key,
            defaults={"service_uid": service.uid, "author": actor.user, "text": text},
        )


def export_bundle(actor: Actor, service: Service) -> bytes:
    authorize(actor, Action.OVERSEE)
    with audit_action(
        actor.origin, "service.bundle", service.namespace, service.name, service_uid=service.uid
    ) as entry:
        entry.uid = service.uid
        return bundle.build_zip(service)
