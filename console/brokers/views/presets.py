import json

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from catalog.brokered import market_of
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.market import Choice
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.mirror.models import Preset
from chandlery.core.ui.forms import posted, render_form
from console.brokers.commands import presets as commands
from console.brokers.forms.presets import PresetForm
from console.brokers.queries import Published, listed_plan
from console.brokers.scope import Scope
from console.brokers.views.reading import described
from services.commands.writes import version_of
from services.forms.objects import RemovalForm, catching_up

_FORM = "brokers/preset_form.html"


@get_or_post
def new(request: HttpRequest, name: str, plan: str) -> HttpResponse:
    actor = actor_of(request)
    scope, source = Scope.for_change(actor), listed_plan(market_of(), plan)
    if source is None or source.broker.name != name:
        raise Http404
    form, context = PresetForm(posted(request), source.plan), _about(scope, source)
    if form.is_valid():
        chosen, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.publish(actor, plan, chosen, form.to_input(), key)
            messages.success(request, f"The preset {chosen} is published.")
            return redirect(context["url"])
    return render_form(request, _FORM, form, context)


@get_or_post
def edit(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    scope, published = Scope.for_change(actor), _published(name)
    if published.source is None:
        # Without the plan's schema there is no form. That page says why, and what it held.
        return redirect("brokers:withdraw-preset", name)
    form = PresetForm(posted(request), published.source.plan, published.preset)
    context = _about(scope, published.source)
    if form.is_valid():
        with catching_up(form, lambda: version_of(_published(name).preset)):
            commands.edit(actor, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"The preset {name} is saved.")
            return redirect(context["url"])
    return render_form(request, _FORM, form, context | {"preset": published.preset})


@get_or_post
def withdraw(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    scope = Scope.for_change(actor)
    if request.method == "POST" and not Preset.objects.filter(name=name).exists():
        # As when the form is sent twice.
        return redirect(scope.url())
    published = _published(name)
    preset, context = published.preset, _about(scope, published.source)
    form = RemovalForm(posted(request), name, preset.uid)
    if form.is_valid():
        with catching_up(form, lambda: preset.uid):
            commands.withdraw(actor, name, form.cleaned_data["seen"])
            messages.success(request, f"The preset {name} is withdrawn.")
            return redirect(context["url"])
    parameters = json.dumps(preset.spec.parameters, indent=2, ensure_ascii=False)
    context |= {"preset": preset, "offered": published.is_offered, "parameters": parameters}
    return render_form(request, "brokers/withdraw_preset.html", form, context)


def _published(name: str) -> Published:
    preset = get_object_or_404(Preset, name=name).resource
    return Published(preset, listed_plan(market_of(), preset.spec.plan_ref.name))


def _about(scope: Scope, source: Choice | None) -> Json:
    broker = described(source.broker) if source else {"url": scope.url()}
    return broker | {"scope": scope, "source": source}
