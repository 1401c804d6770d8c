from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chandlery.core.ui.forms import way_back

THEMES = {"system": "monitor", "light": "sun", "dark": "moon"}
_COOKIE = "theme"


def theme_of(request: HttpRequest) -> str:
    chosen = request.COOKIES.get(_COOKIE, "")
    return chosen if chosen in THEMES else "system"


@login_not_required
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    response = redirect(way_back(request, "/"))
    if (theme := request.POST.get("theme", "")) in THEMES:
        response.set_cookie(
            _COOKIE, theme, max_age=timedelta(days=365), samesite="Lax", httponly=True
        )
    return response
