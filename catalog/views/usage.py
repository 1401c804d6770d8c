"""The usage page and its CSV export, for a project, an organization or everyone."""

from dataclasses import dataclass
from datetime import date, timedelta

from django import forms
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from catalog import usage
from catalog.limits import build_gauges
from catalog.queries import load_catalog
from chandlery.contract.kinds.common import Meter
from chandlery.contract.meta import Json
from chandlery.contract.rules.meters import METER_UNITS
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.models import Organization, Project
from chandlery.core.accounts.policy import Action, access_organization, access_project, authorize
from chandlery.core.accounts.queries import current_and_retired_namespaces
from chandlery.core.accounts.views.shared import organization_context
from chandlery.core.ui.downloads import csv_response
from chandlery.core.ui.paging import get_page

_PAGE_SIZE = 100
_CSV_COLUMNS = (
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
    "organization",
)


class MonthForm(forms.Form):
    month = forms.DateField(input_formats=["%Y-%m"], required=False)


@dataclass(frozen=True)
class _UsageReport:
    project: Project | None
    organization: Organization | None
    month: date
    lines: list[usage.UsageLine]


def _build_report(request: HttpRequest, namespace: str, slug: str) -> _UsageReport:
    """Reads a project's usage for its members, an organization's for its admins, or all of it."""
    actor, form, now = get_actor(request), MonthForm(request.GET), timezone.now()
    project, organization, namespaces = None, None, None
    if namespace:
        project, namespaces = access_project(actor, namespace), [namespace]
    elif slug:
        organization = access_organization(actor, slug, Action.SEE_PEOPLE)
        namespaces = current_and_retired_namespaces(organization)
    else:
        authorize(actor, Action.OVERSEE)
    month = (form.cleaned_data["month"] or now.date().replace(day=1)) if form.is_valid() else None
    if month is None or not 2000 <= month.year <= now.year:
        raise BadRequest("Write the month as YYYY-MM.")
    lines = usage.compute_usage_lines(month, now, namespaces)
    return _UsageReport(project, organization, month, lines)


@require_safe
def usage_report(request: HttpRequest, namespace: str = "", organization: str = "") -> HttpResponse:
    report = _build_report(request, namespace, organization)
    month, lines = report.month, report.lines
    if report.project:
        organizations, extra = [report.project.organization], {}
        export = reverse("catalog:usage-csv", args=[namespace])
    elif report.organization:
        organizations = [report.organization]
        extra = organization_context(get_actor(request), report.organization, "usage")
        subtotals = usage.compute_subtotals(lines, lambda line: line.namespace)
        extra |= _build_summary_context("Project", subtotals, [])
        export = reverse("catalog:organization-usage-csv", args=[organization])
    else:
        organizations = list(Organization.objects.order_by("name"))
        subtotals = usage.compute_subtotals(lines, lambda line: line.organization)
        extra = _build_summary_context("Organization", subtotals, organizations)
        export = reverse("catalog:all-usage-csv")
    following = usage.next_month(month)
    context = {
        "project": report.project,
        "month": month,
        "earlier": month - timedelta(days=1),
        "later": following if following <= timezone.now().date() else None,
        "page": get_page(request, lines, _PAGE_SIZE),
        "totals": usage.total_costs(lines),
        "priced": any(line.rate for line in lines),
        "gauges": build_gauges(organizations, load_catalog()),
        "export": export,
    }
    return render(request, "catalog/usage.html", context | extra)


def _build_summary_context(
    heading: str, subtotals: list[usage.UsageSubtotal], linked: list[Organization]
) -> Json:
    meters = [meter for meter in Meter if any(meter in row.quantities for row in subtotals)]
    by_slug = {organization.slug: organization for organization in linked}
    columns = [(meter, METER_UNITS[meter]) for meter in meters]
    rows = []
    for subtotal in subtotals:
        cells = [(meter, unit, subtotal.quantities.get(meter)) for meter, unit in columns]
        rows.append((subtotal, by_slug.get(subtotal.name), cells))
    return {"summary": {"heading": heading, "columns": columns, "rows": rows}}


@require_safe
def export_csv(request: HttpRequest, namespace: str = "", organization: str = "") -> HttpResponse:
    report = _build_report(request, namespace, organization)
    month = f"{report.month:%Y-%m}"
    rows = (
        (
            *(month, line.namespace, line.service, line.service_uid, line.plan),
            *(line.meter, f"{line.quantity:.4f}", line.unit, line.rate),
            *(line.cost.rounded if line.cost else "", line.currency, line.organization),
        )
        for line in report.lines
    )
    scope = namespace or organization or "all"
    return csv_response(f"usage-{scope}-{month}.csv", _CSV_COLUMNS, rows)
