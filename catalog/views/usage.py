from datetime import date, timedelta

from django import forms
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.actor import actor_of
from accounts.models import Organization, Project
from accounts.policy import Action, access_project, authorize
from catalog import usage
from catalog.limits import gauges
from catalog.queries import snapshot
from ui.spreadsheet import csv_download

_PAGE_SIZE = 100
_COLUMNS = (
    "month",
    "project",
    "service",
    "service_uid",
    "plan",
    "meter",
    "quantity",
    "unit",
    "rate",
    "cost",
    "currency",
)


class MonthForm(forms.Form):
    month = forms.DateField(input_formats=["%Y-%m"], required=False)


def _scope(
    request: HttpRequest, namespace: str | None
) -> tuple[Project | None, date, list[usage.Line]]:
    """One project for its members, or every project for staff."""
    actor, form, now = actor_of(request), MonthForm(request.GET), timezone.now()
    project = access_project(actor, namespace) if namespace else None
    if project is None:
        authorize(actor, Action.OVERSEE)
    month = (form.cleaned_data["month"] or now.date().replace(day=1)) if form.is_valid() else None
    if month is None or not 2000 <= month.year <= now.year:
        raise BadRequest("Write the month as YYYY-MM.")
    return project, month, usage.lines_for(month, now, namespace)


@require_safe
def page(request: HttpRequest, namespace: str | None = None) -> HttpResponse:
    project, month, lines = _scope(request, namespace)
    organizations = (
        [project.organization] if project else list(Organization.objects.order_by("name"))
    )
    following = usage.next_month(month)
    context = {
        "project": project,
        "month": month,
        "earlier": month - timedelta(days=1),
        "later": following if following <= timezone.now().date() else None,
        "page": Paginator(lines, _PAGE_SIZE).get_page(request.GET.get("page")),
        "totals": usage.total_costs(lines),
        "priced": any(line.rate for line in lines),
        "gauges": gauges(organizations, snapshot()),
    }
    return render(request, "catalog/usage.html", context)


@require_safe
def download(request: HttpRequest, namespace: str | None = None) -> HttpResponse:
    _, month, lines = _scope(request, namespace)
    rows = (
        (
            *(f"{month:%Y-%m}", line.namespace, line.service, line.service_uid, line.plan),
            *(line.meter, f"{line.quantity:.4f}", line.unit, line.rate),
            *(line.cost.cents if line.cost else "", line.currency),
        )
        for line in lines
    )
    return csv_download(f"usage-{namespace or 'all'}-{month:%Y-%m}.csv", _COLUMNS, rows)
