"""The pages that list, declare and lift change freezes."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from approvals import freezes
from approvals.schedule_forms import FreezeForm
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import FreezeRecord
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.paging import paginate_by_id
from chandlery.core.ui.time_zones import get_time_zone
from services.blockers import current_freezes


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    page = paginate_by_id(request, current_freezes())
    slugs = {row.resource.spec.organization for row in page}
    names = dict(Organization.objects.filter(slug__in=slugs).values_list("slug", "name"))
    rows = [(row, names.get(row.resource.spec.organization or "")) for row in page]
    context = {"page": page, "freezes": rows, "now": timezone.now()}
    return render(request, "approvals/freezes.html", context)


@require_http_methods(["GET", "POST"])
def declare(request: HttpRequest) -> HttpResponse:
    authorize(actor := get_actor(request), Action.DECIDE)
    form = FreezeForm(get_time_zone(request), get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            freezes.create_freeze(actor, **form.cleaned_data)
            messages.success(request, f"You declared the freeze “{form.cleaned_data['reason']}”.")
            return redirect("approvals:freezes")
    return render_form(request, "approvals/declare_freeze.html", form, {})


@require_http_methods(["GET", "POST"])
def lift(request: HttpRequest, uid: str) -> HttpResponse:
    authorize(actor := get_actor(request), Action.DECIDE)
    row = FreezeRecord.objects.filter(uid=uid).first()
    if row is None:
        messages.info(request, "That freeze has already been lifted.")
    elif request.method == "GET":
        return render(request, "approvals/lift_freeze.html", {"freeze": row.resource.spec})
    else:
        with flash_errors(request):
            freezes.delete_freeze(actor, row)
            messages.success(request, f"You lifted the freeze “{row.resource.spec.reason}”.")
    return redirect("approvals:freezes")
