from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.commands.members import remove_member, set_roles
from chandlery.core.accounts.directory import holdings, matching, with_roles
from chandlery.core.accounts.forms.roles import PROJECT_ROLES, MemberForm
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.queries import people_of
from chandlery.core.accounts.views.shared import (
    Question,
    about,
    confirming,
    get_or_post,
    pending,
    searched,
)
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import PAGE_SIZE, render_live


@require_safe
def index(request: HttpRequest, organization: str) -> HttpResponse:
    actor, text = actor_of(request), searched(request)
    found = access_organization(actor, organization, Action.SEE_PEOPLE)
    people = with_roles(matching(people_of(found), text))
    page = Paginator(people, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(each, holdings(each, found)) for each in page]
    context = about(actor, found, "people") | pending(actor, found)
    context |= {"rows": rows, "page": page, "text": text, "led": found.admins.exists()}
    state = (rows, text, context["mail_state"])
    return render_live(
        request, "people/members.html", state, lambda: context, busy=context["sending"]
    )


@get_or_post
def detail(request: HttpRequest, organization: str, identity: str) -> HttpResponse:
    actor = actor_of(request)
    found = access_organization(actor, organization, Action.GOVERN)
    person = get_object_or_404(people_of(found), identity=identity)
    form = MemberForm(found, person, posted(request))
    if form.is_valid():
        with form.catch_errors():
            set_roles(actor, found, person, form.changed_roles(), admin=form.changed_admin())
            messages.success(request, f"The roles of {person} are saved.")
            stays = found.admins.contains(actor.user)
            return redirect("people:members", organization) if stays else redirect("home")
    context = about(actor, found) | {
        "person": person,
        "roles": PROJECT_ROLES.values(),
        "from_groups": any(each.from_group for each in holdings(person, found)),
    }
    return render_form(request, "people/member.html", form, context)


@get_or_post
def remove(request: HttpRequest, organization: str, identity: str) -> HttpResponse:
    actor = actor_of(request)
    found = access_organization(actor, organization, Action.GOVERN)
    # Sent twice, the form finds them gone.
    if request.method == "POST" and not people_of(found).filter(identity=identity).exists():
        return redirect("people:members", organization)
    person = get_object_or_404(people_of(found), identity=identity)
    if person == actor.user:
        return redirect("people:leave", organization)
    question = Question(
        f"Remove {person} from {found}",
        [
            f"{person.email} loses every role here at once, in the console and with kubectl.",
            "Invitations that they sent are withdrawn, and project tokens that they made end.",
            "Database passwords that they have read go on working until you change them.",
            "Webhooks whose URL they entered are paused, until someone else resumes them.",
        ],
        "Remove from organization",
        reverse("people:members", args=[organization]),
    )
    return confirming(
        request, question, lambda: remove_member(actor, found, person), f"{person} is removed."
    )
