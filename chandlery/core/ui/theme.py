"""Reads and sets the colour theme, which is stored in a cookie."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chandlery.core.ui.forms import get_next_url

THEME_ICONS = {"system": "monitor", "light": "sun", "dark": "moon"}
_COOKIE = "theme"


def get_theme(request: HttpRequest) -> str:
    theme = request.COOKIES.get(_COOKIE, "")
    return theme if theme in THEME_ICONS else "system"


@login_not_required
@require_POST
def set_theme(request: HttpRequest) -> HttpResponse:
    response = redirect(get_next_url(request, "/"))
    if (theme := request.POST.get("theme", "")) in THEME_ICONS:
        response.set_cookie(
            _COOKIE, theme, max_age=timedelta(days=365), samesite="Lax", httponly=True
        )
    return response
