"""The template tags and filters that every template can use."""

import json
from datetime import UTC, datetime
from functools import cache

import lucide
from django import forms, template
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince, timeuntil
from lucide.templatetags.lucide import lucide as lucide_svg

from chandlery.contract import quantities
from chandlery.contract.meta import Json
from chandlery.contract.rules.pressure import visible_pressure_warnings
from chandlery.contract.rules.schedules import format_schedule, format_window
from chandlery.core.ui import badges
from chandlery.core.ui.labels import DELETION_POLICY_LABELS, METER_LABELS
from chandlery.core.ui.live import Poll
from chandlery.core.ui.time_zones import get_time_zone

_ICON_AND_LABEL_BY_TONE = {
    "good": ("circle-check", "Fine"),
    "warn": ("triangle-alert", "Warning"),
    "bad": ("octagon-alert", "Problem"),
    "muted": ("info", "Note"),
}

register = template.Library()
register.filter("bytes", quantities.format_bytes)
register.filter(
    "cpu", lambda quantity: quantities.format_cpu(quantities.parse_millicores(quantity))
)
register.filter("size", lambda quantity: quantities.format_bytes(quantities.parse_bytes(quantity)))
register.filter("schedule", format_schedule)
register.filter("meter", lambda meter: METER_LABELS[meter])
register.filter("policy", lambda policy: DELETION_POLICY_LABELS[policy])
register.filter("window", format_window)
register.filter("is_status_stale", badges.is_status_stale)
register.filter("pressures", visible_pressure_warnings)
register.filter("is_ready_without_problems", badges.is_ready_without_problems)
register.filter("badge_for", badges.badge_for)
register.filter("badge_label", lambda subject: badges.badge_for(subject).label)


@register.filter
def hours(count: int) -> str:
    number, unit = (count, "hour") if count % 24 else (count // 24, "day")
    return f"{number} {unit}{pluralize(number)}"


@cache
def _render_svg(name: str, size: int) -> SafeString:
    try:
        return mark_safe(lucide_svg(name, size=size, aria_hidden="true", **{"class": "ico"}))  # noqa: S308
    except lucide.IconDoesNotExist:  # A blueprint may name one that is newer than our set.
        return _render_svg("box", size)


@register.simple_tag
def icon(name: str, size: int = 16) -> SafeString:
    return _render_svg(str(name), size)


@register.simple_tag
def badge(subject: badges.Badge | badges.BadgeSubject) -> SafeString:
    state = subject if isinstance(subject, badges.Badge) else badges.badge_for(subject)
    return format_html(
        '<span class="state is-{}">{}{}</span>', state.tone, icon(state.icon, 14), state.label
    )


@register.simple_tag
def relative_time(time: datetime | None) -> SafeString:
    """Renders a relative time, with the exact time as its tooltip."""
    if time is None:
        return SafeString("")
    seconds = (timezone.now() - time).total_seconds()
    if abs(seconds) < 60:
        text = "just now"
    elif seconds > 0:
        text = f"{timesince(time, depth=1)} ago"
    else:
        text = f"in {timeuntil(time, depth=1)}"
    exact = f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time datetime="{}" title="{}">{}</time>', time.isoformat(), exact, text)


@register.simple_tag(takes_context=True)
def exact_time(context: template.RequestContext, time: datetime) -> SafeString:
    """Renders a time in UTC, and also in the user's time zone if that differs."""
    utc, local = time.astimezone(UTC), time.astimezone(get_time_zone(context.request))
    day = "" if local.date() == utc.date() else f"{local:%a} "
    suffix = f" ({day}{local:%H:%M} {local.tzinfo})" if local.utcoffset() else ""
    text = f"{utc:%a} {utc.day} {utc:%b, %H:%M} UTC{suffix}"
    return format_html('<time class="wraps" datetime="{}">{}</time>', time.isoformat(), text)


@register.simple_tag
def result_icon(tone: str) -> SafeString:
    glyph, label = _ICON_AND_LABEL_BY_TONE[tone]
    return format_html('{}<span class="visually-hidden">{}: </span>', icon(glyph, 14), label)


@register.inclusion_tag("components/select.html")
def select(bound: forms.BoundField) -> Json:
    """Renders a filter bar's select, whose first choice serves as its label."""
    return {"field": bound}


@register.simple_tag
def poll_attrs(poll: Poll) -> SafeString:
    """Renders the htmx attributes of a page's live region."""
    return format_html(
        'id="live" hx-get="{}" hx-trigger="every {}s" hx-swap="outerHTML"'
        ' hx-headers="{}" hx-disinherit="*"',
        poll.url,
        poll.interval_seconds,
        json.dumps(poll.headers),
    )


@register.inclusion_tag("components/field.html")
def field(bound: forms.BoundField, unit: str = "") -> Json:
    widget = bound.field.widget
    kind = "check" if isinstance(widget, forms.CheckboxInput) else "input"
    css = "form-check-input" if kind == "check" else "form-control"
    if isinstance(widget, forms.Select):
        css = "form-select"
    attrs: Json = {"class": f"{css} is-invalid" if bound.errors else css}
    if kind == "check":
        attrs["value"] = "true"
    return {"field": bound, "kind": kind, "control": bound.as_widget(attrs=attrs), "unit": unit}
