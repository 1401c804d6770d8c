"""The pages that publish, edit and withdraw presets."""

import json

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from catalog.brokered import load_broker_catalog
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.broker_catalog import BrokerPlanChoice
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.mirror.models import Preset
from chandlery.core.resources.forms import ObjectRemovalForm, handle_edit_conflicts
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.forms import get_post_data, render_form
from console.brokers.commands import presets as commands
from console.brokers.forms.presets import PresetForm
from console.brokers.labels import build_broker_context
from console.brokers.queries import PublishedPreset, find_listed_plan
from console.brokers.scope import BrokerScope

_FORM_TEMPLATE = "brokers/preset_form.html"


@require_get_or_post
def new(request: HttpRequest, name: str, plan: str) -> HttpResponse:
    actor = get_actor(request)
    scope, source = BrokerScope.for_change(actor), find_listed_plan(load_broker_catalog(), plan)
    if source is None or source.broker.name != name:
        raise Http404
    form, context = PresetForm(get_post_data(request), source.plan), _build_context(scope, source)
    if form.is_valid():
        preset_name, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.publish(actor, plan, preset_name, form.to_input(), key)
            messages.success(request, f"The preset {preset_name} is published.")
            return redirect(context["url"])
    return render_form(request, _FORM_TEMPLATE, form, context)


@require_get_or_post
def edit(request: HttpRequest, name: str) -> HttpResponse:
    actor = get_actor(request)
    scope, published = BrokerScope.for_change(actor), _get_published_preset(name)
    if published.source is None:
        # Without the plan's schema there is no form. That page says why, and what it held.
        return redirect("brokers:withdraw-preset", name)
    form = PresetForm(get_post_data(request), published.source.plan, published.preset)
    context = _build_context(scope, published.source)
    if form.is_valid():
        with handle_edit_conflicts(form, lambda: spec_version(_get_published_preset(name).preset)):
            commands.edit(actor, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"The preset {name} is saved.")
            return redirect(context["url"])
    return render_form(request, _FORM_TEMPLATE, form, context | {"preset": published.preset})


@require_get_or_post
def withdraw(request: HttpRequest, name: str) -> HttpResponse:
    actor = get_actor(request)
    scope = BrokerScope.for_change(actor)
    if request.method == "POST" and not Preset.objects.filter(name=name).exists():
        # Already withdrawn, as after a double submit.
        return redirect(scope.url())
    published = _get_published_preset(name)
    preset, context = published.preset, _build_context(scope, published.source)
    form = ObjectRemovalForm(get_post_data(request), name, preset.uid)
    if form.is_valid():
        with handle_edit_conflicts(form, lambda: preset.uid):
            commands.withdraw(actor, name, form.cleaned_data["seen"])
            messages.success(request, f"The preset {name} is withdrawn.")
            return redirect(context["url"])
    parameters = json.dumps(preset.spec.parameters, indent=2, ensure_ascii=False)
    context |= {"preset": preset, "is_offered": published.is_offered, "parameters": parameters}
    return render_form(request, "brokers/withdraw_preset.html", form, context)


def _get_published_preset(name: str) -> PublishedPreset:
    preset = get_object_or_404(Preset, name=name).resource
    source = find_listed_plan(load_broker_catalog(), preset.spec.plan_ref.name)
    return PublishedPreset(preset, source)


def _build_context(scope: BrokerScope, source: BrokerPlanChoice | None) -> Json:
    broker = build_broker_context(source.broker) if source else {"url": scope.url()}
    return broker | {"scope": scope, "source": source}
