"""Defines the forms for creating an account and changing one's name."""

from chandlery.core.accounts.forms.fields import EmailField, NameField, new_password_field
from chandlery.core.ui.forms import Form


class OwnNameForm(Form):
    name = NameField(label="Your name", required=False)


class NewAccountForm(OwnNameForm):
    password = new_password_field()


class FirstProviderForm(NewAccountForm):
    field_order = ("name", "email", "password")

    email = EmailField()


class SignUpForm(Form):
    email = EmailField()
