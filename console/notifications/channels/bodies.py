"""What a webhook is sent, in each format."""

import html
import json
from datetime import UTC

from chandlery.contract.meta import Json
from console.notifications.models import News, Webhook

_MOST_IN_A_BLOCK = 3000


def body_for(hook: Webhook, news: News) -> bytes:
    link = news.link_for(staff=hook.project_id is None)
    shape = _slack if hook.format == Webhook.Format.SLACK else _standard
    return json.dumps(shape(news, link), separators=(",", ":")).encode()


def _standard(news: News, link: str) -> Json:
    return {
        "type": news.type,
        "timestamp": f"{news.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "data": {"summary": news.subject, "text": news.text, "url": link, **news.data},
    }


def _slack(news: News, link: str) -> Json:
    """What users wrote goes only into `plain_text`. `text` is the fallback, and holds none of it:
    servers that imitate Slack read mentions and Markdown there, whatever is escaped."""
    headline = f"<{_escaped(link)}|{_escaped(news.subject)}>"
    title = {"type": "mrkdwn", "text": f"*{headline}*", "verbatim": True}
    written = [
        {"type": "plain_text", "text": _escaped(text), "emoji": False}
        for text in (news.text, news.quote)
        if text.strip()
    ]
    blocks = [{"type": "section", "text": each} for each in (title, *written)]
    return {"text": headline, "blocks": blocks, "unfurl_links": False}


def _escaped(text: str) -> str:
    escaped = html.escape(text, quote=False)
    if len(escaped) <= _MOST_IN_A_BLOCK:
        return escaped
    kept = escaped[: _MOST_IN_A_BLOCK - 1]
    return (kept.rpartition("&")[0] if kept.rfind("&") > kept.rfind(";") else kept) + "…"
