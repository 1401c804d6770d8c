from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

THEMES = {"system": "monitor", "light": "sun", "dark": "moon"}
_COOKIE = "theme"


def theme_of(request: HttpRequest) -> str:
    chosen = request.COOKIES.get(_COOKIE, "")
    return chosen if chosen in THEMES else "system"


@login_not_required
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    back = request.POST.get("next", "")
    safe = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    response = redirect(back if safe else "/")
    if (theme := request.POST.get("theme", "")) in THEMES:
        response.set_cookie(
            _COOKIE, theme, max_age=timedelta(days=365), samesite="Lax", httponly=True
        )
    return response
