"""What a webhook is sent, in each format."""

import html
import json
from datetime import UTC

from chandlery.contract.meta import Json
from console.notifications.models import NotificationEvent, Webhook

_MAX_SLACK_BLOCK_LENGTH = 3000


def build_webhook_body(hook: Webhook, notification: NotificationEvent) -> bytes:
    link = notification.link_for(staff=hook.project_id is None)
    shape = _build_slack_payload if hook.format == Webhook.Format.SLACK else _build_standard_payload
    return json.dumps(shape(notification, link), separators=(",", ":")).encode()


def _build_standard_payload(notification: NotificationEvent, link: str) -> Json:
    return {
        "type": notification.type,
        "timestamp": f"{notification.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "data": {
            "summary": notification.subject,
            "text": notification.text,
            "url": link,
            **notification.data,
        },
    }


def _build_slack_payload(notification: NotificationEvent, link: str) -> Json:
    """What users wrote goes only into `plain_text`. `text` is the fallback, and holds none of it:
    servers that imitate Slack read mentions and Markdown there, whatever is escaped."""
    headline = f"<{_escape_and_truncate(link)}|{_escape_and_truncate(notification.subject)}>"
    title = {"type": "mrkdwn", "text": f"*{headline}*", "verbatim": True}
    written = [
        {"type": "plain_text", "text": _escape_and_truncate(text), "emoji": False}
        for text in (notification.text, notification.quote)
        if text.strip()
    ]
    blocks = [{"type": "section", "text": each} for each in (title, *written)]
    return {"text": headline, "blocks": blocks, "unfurl_links": False}


def _escape_and_truncate(text: str) -> str:
    escaped = html.escape(text, quote=False)
    if len(escaped) <= _MAX_SLACK_BLOCK_LENGTH:
        return escaped
    kept = escaped[: _MAX_SLACK_BLOCK_LENGTH - 1]
    return (kept.rpartition("&")[0] if kept.rfind("&") > kept.rfind(";") else kept) + "…"
