"""Reports the mail configuration and explains SMTP errors, for invitations and notifications."""

from dataclasses import dataclass
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings

_FOLDER_BACKEND = "chandlery.core.accounts.mail_folder.EmailBackend"
_MAX_REPLY_LENGTH = 140


def get_mail_folder() -> str:
    """Returns the folder that receives mail, or an empty string if a server is configured."""
    return str(settings.EMAIL_FILE_PATH) if settings.EMAIL_BACKEND == _FOLDER_BACKEND else ""


@dataclass(frozen=True)
class MailFailure:
    message: str
    permanent: bool


def explain_failure(error: OSError | ValueError) -> MailFailure:
    """Returns a readable message for a send error, and whether the failure is permanent."""
    if isinstance(error, SMTPRecipientsRefused):
        [(code, reply)] = error.recipients.values()
        return _smtp_failure("the address", code, reply)
    if isinstance(error, SMTPResponseException):
        return _smtp_failure("the message", error.smtp_code, error.smtp_error)
    # A certificate that fails verification is a ValueError too.
    if isinstance(error, OSError):
        cause = str(error.strerror or error).rstrip(".") or type(error).__name__
        message = f"The mail server could not be reached: {cause[:_MAX_REPLY_LENGTH]}."
        return MailFailure(message, permanent=False)
    return MailFailure("The sender's or the recipient's address is not valid.", permanent=True)


def _smtp_failure(what: str, code: int, reply: bytes | str) -> MailFailure:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    text = " ".join(text.replace("\0", "").split())[:_MAX_REPLY_LENGTH].rstrip(".")
    permanent = code >= 500
    verb = "refused" if permanent else "deferred"
    return MailFailure(f"The mail server {verb} {what}. It answered {code}: {text}.", permanent)
