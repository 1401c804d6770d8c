"""Builds a webhook's request body, as standard JSON or for Slack."""

import html
import json
from datetime import UTC

from chandlery.contract.meta import Json
from console.notifications.models import NotificationEvent, Webhook

_MAX_SLACK_BLOCK_LENGTH = 3000


def build_webhook_body(hook: Webhook, notification: NotificationEvent) -> bytes:
    link = notification.link_for(staff=hook.project_id is None)
    build = _build_slack_payload if hook.format == Webhook.Format.SLACK else _build_standard_payload
    return json.dumps(build(notification, link), separators=(",", ":")).encode()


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
    """Builds a Slack message, with user-written text only in `plain_text` blocks.

    The fallback `text` has none of it: Slack-compatible servers parse mentions and Markdown there,
    even when escaped.
    """
    headline = f"<{_escape_and_truncate(link)}|{_escape_and_truncate(notification.subject)}>"
    title = {"type": "mrkdwn", "text": f"*{headline}*", "verbatim": True}
    paragraphs = [
        {"type": "plain_text", "text": _escape_and_truncate(text), "emoji": False}
        for text in (notification.text, notification.quote)
        if text.strip()
    ]
    blocks = [{"type": "section", "text": block} for block in (title, *paragraphs)]
    return {"text": headline, "blocks": blocks, "unfurl_links": False}


def _escape_and_truncate(text: str) -> str:
    escaped = html.escape(text, quote=False)
    if len(escaped) <= _MAX_SLACK_BLOCK_LENGTH:
        return escaped
    head = escaped[: _MAX_SLACK_BLOCK_LENGTH - 1]
    return (head.rpartition("&")[0] if head.rfind("&") > head.rfind(";") else head) + "…"
