from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.mail import mail_folder
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import PAGE_SIZE, render_live
from console.notifications import badges
from console.notifications.audience import wishes_of
from console.notifications.commands import personal
from console.notifications.forms import ChoicesForm, ReadAllForm
from console.notifications.queries import notices_of


@require_safe
def notices(request: HttpRequest) -> HttpResponse:
    theirs = notices_of(actor_of(request).user)
    only_unread = request.GET.get("show") == "unread"
    newest = theirs.values_list("id", flat=True).first()

    def context() -> Json:
        shown = theirs.filter(read=False) if only_unread else theirs
        pages = Paginator(shown.select_related("news__project__organization"), PAGE_SIZE)
        page = pages.get_page(request.GET.get("page"))
        rows = [(each, badges.of_news(each.news)) for each in page]
        return {"page": page, "rows": rows, "newest": newest, "only_unread": only_unread}

    # The frame's own state holds the number that is unread.
    return render_live(request, "notifications/list.html", newest, context)


@require_safe
def follow(request: HttpRequest, notice_id: int) -> HttpResponse:
    actor = actor_of(request)
    news = personal.read(actor, notice_id)
    return redirect(news.path_for(staff=bool(actor.user.staff_role)))


@require_POST
def read_all(request: HttpRequest) -> HttpResponse:
    form = ReadAllForm(request.POST)
    if form.is_valid():
        personal.read_all(actor_of(request), form.cleaned_data["newest"])
    return redirect("notifications:list")


@require_http_methods(["GET", "POST"])
def choices(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = ChoicesForm(posted(request), wishes_of(actor.user))
    if form.is_valid():
        restore = "restore" in request.POST
        personal.choose(actor, {} if restore else form.to_preferences())
        messages.success(
            request,
            "The defaults for your role are back." if restore else "Your choices are saved.",
        )
        return redirect("notifications:choices")
    context = {"chosen": actor.user.notification_choices.exists(), "no_mail": bool(mail_folder())}
    return render_form(request, "notifications/choices.html", form, context)
