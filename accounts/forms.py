from django import forms
from django.contrib.auth.password_validation import validate_password

from contract.names import MAX_DISPLAY_NAME_LENGTH
from ui.forms import Form


class FirstProviderForm(Form):
    name = forms.CharField(label="Your name", max_length=MAX_DISPLAY_NAME_LENGTH, required=False)
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        help_text="At least 10 characters.",
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
