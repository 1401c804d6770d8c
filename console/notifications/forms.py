"""Defines the forms for webhooks, retries and notification preferences."""

from collections.abc import Mapping
from typing import Any

from django import forms

from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH
from chandlery.core.ui.forms import Form, OptionsField, request_key_field
from console.notifications.commands.webhooks import WebhookInput
from console.notifications.models import Webhook
from console.notifications.topics import TOPIC_DESCRIPTIONS, WEBHOOK_TOPICS, Preference, Topic

_FORMAT_OPTIONS = {
    Webhook.Format.STANDARD: ("JSON", "For your own programs: the event's type, time and data."),
    Webhook.Format.SLACK: (
        "Slack",
        "A message for Slack's incoming webhooks, and those like them.",
    ),
}
_MAX_ID = 2**63 - 1
_MAX_URL_LENGTH = 2000


class WebhookForm(Form):
    name = forms.CharField(
        max_length=MAX_DISPLAY_NAME_LENGTH,
        help_text=f"Up to {MAX_DISPLAY_NAME_LENGTH} characters.",
        error_messages={"required": "Name it after where it leads, such as “Team channel”."},
    )
    url = forms.CharField(
        label="URL",
        required=False,
        max_length=_MAX_URL_LENGTH,
        help_text="Leave this empty to keep the current URL.",
        widget=forms.URLInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    format = OptionsField(_FORMAT_OPTIONS, str, label="Body", initial=Webhook.Format.STANDARD)
    topics = forms.MultipleChoiceField(
        label="Events",
        choices=[(topic.value, topic.label) for topic in WEBHOOK_TOPICS],
        initial=[topic.value for topic in WEBHOOK_TOPICS],
        error_messages={"required": "Choose at least one."},
    )

    def topic_options(self) -> list[tuple[Topic, str, bool]]:
        chosen = self["topics"].value() or ()
        return [(topic, TOPIC_DESCRIPTIONS[topic], topic in chosen) for topic in WEBHOOK_TOPICS]

    def to_input(self) -> WebhookInput:
        values = self.cleaned_data
        topics = [topic for topic in Topic.values if topic in values["topics"]]
        name = " ".join(values["name"].split())
        return WebhookInput(name, values["url"], values["format"], topics)


class NewWebhookForm(WebhookForm):
    request_key = request_key_field()

    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        url = self.fields["url"]
        url.required, url.error_messages["required"] = True, "Enter the URL to send events to."
        url.help_text = (
            f"Up to {_MAX_URL_LENGTH:,} characters."
            " The URL is kept secret: only its host is shown again."
        )


class RequestKeyForm(Form):
    request_key = request_key_field()


class DeliveryRetryForm(Form):
    delivery = forms.UUIDField()
    attempts = forms.IntegerField()


class MarkAllReadForm(Form):
    newest = forms.IntegerField(min_value=0, max_value=_MAX_ID)


class NotificationPreferencesForm(Form):
    bell = forms.MultipleChoiceField(required=False)
    mail = forms.MultipleChoiceField(required=False)

    def __init__(self, data: Mapping[str, Any] | None, current: Mapping[Topic, Preference]) -> None:
        super().__init__(data)
        self.current = current
        for field in self.fields.values():
            assert isinstance(field, forms.ChoiceField)
            field.choices = [(topic.value, topic.label) for topic in current]

    def rows(self) -> list[tuple[Topic, str, Preference]]:
        return [(topic, TOPIC_DESCRIPTIONS[topic], self.current[topic]) for topic in self.current]

    def to_preferences(self) -> dict[Topic, Preference]:
        bell, mail = self.cleaned_data["bell"], self.cleaned_data["mail"]
        return {topic: Preference(topic in bell, topic in mail) for topic in self.current}
