"""Relabels allauth's forms, removes their placeholders, and audits wrong codes."""

import logging
from typing import Any, ClassVar

from allauth.account import forms as account
from allauth.core import context
from allauth.mfa.base import forms as mfa
from allauth.mfa.totp import forms as totp
from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from chandlery.core.accounts.encryption import DecryptionError
from chandlery.core.accounts.forms.fields import PASSWORD_HINT
from chandlery.core.accounts.sign_in.adapter import record_sign_in

logger = logging.getLogger(__name__)

_NEW_PASSWORD_LABELS = {
    "password1": ("New password", PASSWORD_HINT),
    "password2": ("New password again", ""),
}


class _RelabelledForm(forms.Form):
    LABELS: ClassVar[dict[str, tuple[str, str]]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label, field.help_text = self.LABELS.get(name, (field.label, ""))
            field.widget.attrs.pop("placeholder", None)
        if "code" in self.fields:
            self.fields["code"].widget.attrs["inputmode"] = "numeric"


class SignInForm(_RelabelledForm, account.LoginForm):  # type: ignore[misc]
    pass


class ForgotPasswordForm(_RelabelledForm, account.ResetPasswordForm):  # type: ignore[misc]
    pass


class ResetPasswordForm(_RelabelledForm, account.ResetPasswordKeyForm):  # type: ignore[misc]
    LABELS = _NEW_PASSWORD_LABELS


class ChangePasswordForm(_RelabelledForm, account.ChangePasswordForm):  # type: ignore[misc]
    LABELS = _NEW_PASSWORD_LABELS | {"oldpassword": ("Current password", "")}


class PasswordReauthenticationForm(_RelabelledForm, account.ReauthenticateForm):  # type: ignore[misc]
    pass


class _CodeForm(_RelabelledForm, mfa.BaseAuthenticateForm):  # type: ignore[misc]
    def clean_code(self) -> str:
        try:
            return str(super().clean_code())
        except DecryptionError as error:
            logger.error("The second factor of %s was not checked. %s", self.user.email, error)
            # A non-field error, since no other code would work either.
            message = f"{error} Or a provider can reset your second factor."
            self.add_error(None, ValidationError(message, error.reason))
            return ""


class SecondFactorCodeForm(_CodeForm, mfa.AuthenticateForm):  # type: ignore[misc]
    def clean_code(self) -> str:
        try:
            return str(super().clean_code())
        except ValidationError as error:
            if error.code == "incorrect_code":
                record_sign_in(context.request, self.user.email, "The code was wrong.")
            raise

    def clean(self) -> dict[str, Any] | None:
        if self.has_error(NON_FIELD_ERRORS, DecryptionError.reason):
            cause = "The second factor could not be decrypted."
            record_sign_in(context.request, self.user.email, cause)
        return super().clean()


class CodeReauthenticationForm(_CodeForm, mfa.ReauthenticateForm):  # type: ignore[misc]
    pass


class ActivateSecondFactorForm(_RelabelledForm, totp.ActivateTOTPForm):  # type: ignore[misc]
    LABELS: ClassVar = {"code": ("Code", "The six digits that the app now shows.")}
