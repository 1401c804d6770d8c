"""The commands that add a staff note and export a diagnostic bundle."""

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Service
from console.support import bundle
from console.support.models import StaffNote
from services.commands.comments import save_comment


def add_note(actor: Actor, service: Service, text: str, request_key: str) -> None:
    authorize(actor, Action.OVERSEE)
    # With no namespace and no organization, so that the tenant's admins do not read the row.
    audit = audit_action(actor.origin, "note.add", name=str(service))
    note = StaffNote(service_uid=service.uid, author=actor.user, text=text)
    save_comment(note, service, request_key, audit, {})


def export_bundle(actor: Actor, service: Service) -> bytes:
    authorize(actor, Action.OVERSEE)
    with audit_action(
        actor.origin, "service.bundle", service.namespace, service.name, service_uid=service.uid
    ) as entry:
        entry.uid = service.uid
        return bundle.build_zip(service)
