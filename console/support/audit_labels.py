"""Describes audit events. An action that is not listed here gets a title made from its name."""

from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.kinds.service_status import ServiceCondition as Condition
from chandlery.contract.rules.schedules import format_time
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import ENGINE_RETAINED_KEY, WITHDRAWN_ACTION

# The titles for when a condition fails, and for when it recovers.
_CONDITION_TITLES = {
    Condition.ACCEPTED: ("The spec was refused", "The spec was accepted"),
    Condition.PLACED: ("No data plane takes the service", "A data plane took the service"),
    Condition.FROZEN: ("Someone else took over the engine", "The engine is Chandlery's again"),
    Condition.RESTORE_PROVEN: ("A restore drill failed", "A restore drill passed"),
    Condition.DELETION_REFUSED: ("Deletion was refused", "The deletion refusal has lapsed"),
    Condition.RECONCILED: ("A change could not be applied", "Every change is applied"),
    Condition.ENGINE_READY: ("The engine is not healthy", "The engine is healthy again"),
    Condition.CONNECTIVITY_READY: ("The endpoint does not answer", "The endpoint answers again"),
    Condition.BACKUP_READY: ("Backups are failing", "Backups work again"),
    Condition.CATALOG_PINNED: ("The service fell behind the catalog", "The service caught up"),
}
_TITLES_BY_ACTION = {
    **{f"service.trouble.{name}": failed for name, (failed, _) in _CONDITION_TITLES.items()},
    **{f"service.mended.{name}": fixed for name, (_, fixed) in _CONDITION_TITLES.items()},
    "service.create": "Created the service",
    "service.created": "The service was stored",
    "service.changed": "The spec changed",
    "service.removed": "The service is gone",
    "service.patch": "Edited the service",
    "service.update": "Edited the service",
    "service.delete": "Asked to delete the service",
    "service.change-settings": "Changed its settings",
    "service.adopt-catalog": "Asked to move it to today's catalog",
    "service.clear-frozen": "Asked to clear Frozen",
    "service.abandon": "Abandoned it at its broker",
    "service.retry": "Asked its broker again",
    "service.event.BrokerRefused": "The broker refused to delete the service",
    "service.event.Abandoned": "The service was abandoned",
    "service.drill": "Asked for a restore drill",
    "service.purge": "Removed a retained engine or remaining backups",
    "service.event.NearLimit": "The service is nearing a limit",
    "service.event.OutOfMemory": "A process was killed for lack of memory",
    "service.event.WritesBlocked": "Writes were blocked for lack of storage",
    "service.event.LoginsBlocked": "Logins were blocked for lack of storage",
    "service.event.WritesAllowed": "Writes are allowed again",
    "service.clean-up": "Started a clean-up",
    "service.event.BreakGlassEnabled": "Superuser access was turned on",
    "service.event.BreakGlassDisabled": "Superuser access was turned off",
    "service.download": "Asked to download the data",
    "service.download.completed": "Downloaded the data",
    "service.download.interrupted": "A download of the data was cut short",
    "service.bundle": "Downloaded the diagnostic bundle",
    "service.event.Recovered": "The service was recovered from its backups",
    "service.event.PrimaryChanged": "The primary changed",
    "service.event.CatalogAdopted": "Moved to today's catalog",
    "service.event.DeletionPolicyDowngraded": "A milder deletion policy runs",
    "service.phase.Provisioning": "The service is being set up or changed",
    "credential.reveal": "Revealed a credential",
    "credential.create": "Asked for a credential",
    "secret.get": "Read a Secret",
    "secret.list": "Read Secrets",
    "operation.request": "Requested {title}",
    "operation.create": "Requested an operation",
    "operation.decide": "Sent a decision",
    "operation.cancel": "Asked to withdraw a request",
    "operation.reschedule": "Sent a time for a request",
    "operation.consent": "Sent the project's consent to a time",
    "operation.rescheduled": "Set {title} for {run_at}",
    "operation.consent-asked": "Asked to run {title} on {run_at}",
    "operation.consented": "Agreed to run {title} on {run_at}",
    "freeze.create": "Declared a change freeze",
    "freeze.delete": "Lifted a change freeze",
    "operation.comment": "Commented on {title}",
    "operation.withdrawn": "Withdrew {title}",
    "operation.decision.approved": "Approved {title}",
    "operation.decision.rejected": "Rejected {title}",
    "operation.phase.Pending": "{title} is queued",
    "operation.phase.Preflight": "{title} is queued",
    "operation.phase.AwaitingApproval": "{title} awaits approval",
    "operation.phase.Accepted": "{title} is starting",
    "operation.phase.Running": "{title} is running",
    "operation.phase.Succeeded": "{title} succeeded",
    "operation.phase.Failed": "{title} failed",
    "operation.phase.Rejected": "{title} will not run",
    "operation.phase.Cancelled": "{title} is cancelled",
    "operation.expiring": "{title} is about to expire",
    "backup.phase.Completed": "A backup was verified",
    "backup.phase.Failed": "A backup failed",
    "plane.check.Warning": "{title} needs a look",
    "plane.check.Critical": "{title} is critical",
    "plane.check.Ok": "{title} has recovered",
    "audit.export": "Exported the audit record",
    "user.create": "Created an account",
    "user.sign-in": "Signed in",
    "user.sign-up": "Asked to sign up",
    "user.rename": "Changed their name",
    "user.set-password": "Set a password",
    "user.deactivate": "Deactivated an account",
    "user.reactivate": "Reactivated an account",
    "user.recover": "Recovered a provider's access",
    "user.add-second-factor": "Added a second factor",
    "user.remove-second-factor": "Removed their second factor",
    "user.reset-second-factor": "Reset a second factor",
    "user.renew-recovery-codes": "Renewed their recovery codes",
    "user.issue-kubeconfig": "Got a kubeconfig",
    "user.revoke-kubeconfigs": "Revoked their kubeconfigs",
    "token.create": "Created an API token",
    "token.expiring": "An API token is about to expire",
    "kubeconfig.expiring": "A kubeconfig is about to expire",
    "token.revoke": "Revoked an API token",
    "staff.set-role": "Set a staff role",
    "staff.remove": "Removed a staff role",
    "member.set-role": "Set a role in a project",
    "member.remove": "Removed someone from a project",
    "organization.set-limits": "Set an organization's limits",
    "organization.add-admin": "Made someone an organization's admin",
    "organization.remove-admin": "Removed an organization's admin",
    "organization.remove-member": "Removed someone from an organization",
    "broker.create": "Registered a broker",
    "broker.relist": "Asked for a broker's catalog to be read",
    "broker.delete": "Removed a broker",
    "preset.create": "Published a preset",
    "preset.delete": "Withdrew a preset",
    "project.allow-brokers": "Allowed a project its own brokers",
    "project.withdraw-brokers": "Withdrew own brokers from a project",
    "registry.sync": "Asked for a registry to sync",
    "registry.confirm-removals": "Confirmed held removals",
    "registry.trouble.RemovalsHeld": "Removals are held",
    "registry.trouble.SyncFailing": "A registry's syncs are failing",
    "registry.mended.SyncFailing": "A registry syncs again",
    "tenant.reveal": "Read a tenant's values for a preview",
    "notifications.choose": "Chose their notifications",
    "mail.retry": "Retried mail",
    "note.add": "Added a staff note",
}
_ENGINE_RETAINED_TITLES = {
    "service.delete": "Asked to stop managing the service, and to keep its engine",
    "service.removed": "The service is no longer managed, and its engine keeps running",
}
_TITLES_BY_PREFIX = {
    "service.phase": "The service is {last}",
    "access": "Tried something that needs the right “{last}”",
}
# For actions such as `webhook.pause`: the verb's past tense, and the noun with its article.
_PAST_TENSE_VERBS = {
    "create": "Created",
    "edit": "Edited",
    "rename": "Renamed",
    "delete": "Deleted",
    "send": "Sent",
    "resend": "Resent",
    "accept": "Accepted",
    "withdraw": "Withdrew",
    "pause": "Paused",
    "resume": "Resumed",
    "test": "Tested",
    "retry": "Retried",
    "rotate": "Rotated the secret of",
    "patch": "Edited",
    "update": "Edited",
}
_NOUNS = {
    "organization": "an organization",
    "project": "a project",
    "invitation": "an invitation",
    "webhook": "a webhook",
    "broker": "a broker",
    "preset": "a preset",
    "freeze": "a change freeze",
    "registry": "a registry",
    "template": "a tenant template",
    "tenant": "a tenant",
    "binding": "a binding",
    "login": "a user",
    "policy": "a rotation policy",
    "remains": "the record of a retained engine or remaining backups",
    "secret": "a Secret",
    "operation": "an operation",
}
_ACTION_PARTS_BY_TONE = {
    "bad": {"Failed", "Critical"},
    "warn": {
        "Degraded",
        "Warning",
        "Frozen",
        "Rejected",
        "rejected",
        "trouble",
        "PrimaryChanged",
        "NearLimit",
        "BreakGlassEnabled",
    },
    "good": {"Ready", "Succeeded", "Completed", "approved", "mended", "Ok"},
}


@dataclass(frozen=True)
class AuditEventDescription:
    title: str
    text: str
    tone: str


def describe_event(event: AuditEvent) -> AuditEventDescription:
    (prefix, _, last), detail = event.action.rpartition("."), event.detail
    pattern = _TITLES_BY_ACTION.get(event.action) or _TITLES_BY_PREFIX.get(prefix)
    if detail.get(ENGINE_RETAINED_KEY):
        pattern = _ENGINE_RETAINED_TITLES[event.action]
    if event.action == WITHDRAWN_ACTION and detail.get("note"):
        pattern = "Cancelled {title}"
    run_at = detail.get("runAt") if event.source == AuditEvent.Source.CLUSTER else None
    values = {
        "run_at": format_time(datetime.fromisoformat(run_at)) if run_at else "",
        "last": last,
        "title": detail.get("title", "an operation"),
    }
    fallback = f"{prefix.replace('.', ' ')}: {last}".replace("-", " ")
    if prefix in _NOUNS and last in _PAST_TENSE_VERBS:
        fallback = f"{_PAST_TENSE_VERBS[last]} {_NOUNS[prefix]}"
    title = pattern.format_map(values) if pattern else fallback
    keys = ("message", "text", "note", *(("why",) if event.action == "operation.request" else ()))
    text = next((str(detail[key]) for key in keys if detail.get(key)), "")
    parts = set(event.action.split("."))
    tone = next((tone for tone, marks in _ACTION_PARTS_BY_TONE.items() if marks & parts), "muted")
    return AuditEventDescription(
        title[0].upper() + title[1:],
        text,
        "bad" if event.outcome == AuditEvent.Outcome.REFUSED else tone,
    )
