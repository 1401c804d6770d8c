"""Queues and sends invitations and password links. Requests only queue; the worker sends."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.core.mail import EmailMessage
from django.core.signing import BadSignature, Signer
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from chandlery.core.accounts.mail_server import explain_failure
from chandlery.core.accounts.models import Invitation, QueuedEmail, User

_MAX_ATTEMPTS = 8


def _signer(*, shown: bool) -> Signer:
    """Returns the signer for emailed links, or for links that are shown to the inviter.

    They differ because a shown link does not prove who owns the address.
    """
    return Signer(salt="shown invitation" if shown else "invitation", sep=".")


def sign_invitation_token(nonce: str, *, shown: bool = False) -> str:
    return _signer(shown=shown).sign(nonce)


def shareable_invitation_link(invitation: Invitation) -> str:
    token = sign_invitation_token(invitation.nonce, shown=True)
    return str(settings.CONSOLE_URL) + reverse("people:invitation", args=[token])


def find_invitation(token: str, *, shown: bool = False) -> Invitation | None:
    try:
        return Invitation.objects.filter(nonce=_signer(shown=shown).unsign(token)).first()
    except BadSignature:
        return None


def queue_invitation(invitation: Invitation) -> None:
    QueuedEmail.objects.filter(invitation=invitation).delete()
    QueuedEmail.objects.create(invitation=invitation)


def queue_password_link(user: User) -> None:
    # A password would keep working after the identity provider has blocked the user.
    if not user.is_active or (settings.OIDC_ISSUER and not user.has_usable_password()):
        return
    defaults = {"attempts": 0, "due_at": timezone.now(), "sent_at": None, "last_error": ""}
    QueuedEmail.objects.update_or_create(password_reset_user=user, defaults=defaults)


def send_due_emails() -> None:
    due = QueuedEmail.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    for queued_email in due.select_related("invitation", "password_reset_user"):
        _send(queued_email)


def _send(queued_email: QueuedEmail) -> None:
    row, attempts = QueuedEmail.objects.filter(pk=queued_email.pk), queued_email.attempts + 1
    retry_at = timezone.now() + timedelta(minutes=2**queued_email.attempts)
    # Optimistic locking. The claim also schedules the retry, in case this worker crashes.
    claim = row.filter(due_at=queued_email.due_at)
    due_at = retry_at if attempts < _MAX_ATTEMPTS else None
    if not claim.update(attempts=attempts, due_at=due_at, last_attempt_at=timezone.now()):
        return
    try:
        _build_message(queued_email).send()
    except (OSError, ValueError) as error:  # SMTP errors, or an address that cannot be encoded.
        failure = explain_failure(error)
        row.update(last_error=failure.message[:200])
        if failure.permanent:
            row.update(due_at=None)
    else:
        row.update(sent_at=timezone.now(), due_at=None, last_error="")


def _build_message(queued_email: QueuedEmail) -> EmailMessage:
    if invitation := queued_email.invitation:
        path = reverse("people:invitation", args=[sign_invitation_token(invitation.nonce)])
        subject = (
            f"Join {invitation.organization or 'the staff'} on Chandlery"
            if invitation.invited_by
            else "Finish creating your Chandlery account"
        )
        template, to = "invitation", invitation.email
    else:
        user = queued_email.password_reset_user
        assert user is not None
        key = [user_pk_to_url_str(user), default_token_generator.make_token(user)]
        path = reverse("account_reset_password_from_key", args=key)
        subject, template, to = "Choose a new Chandlery password", "password", user.email
    context = {"invitation": invitation, "link": settings.CONSOLE_URL + path}
    body = render_to_string(f"people/mail/{template}.txt", context)
    return EmailMessage(" ".join(subject.split()), body.strip() + "\n", to=[to])
