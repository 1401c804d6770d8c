"""Finds the user's time zone: the one they chose, or else the one their browser reports."""

from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest

TIME_ZONE_COOKIE = "zone"


@cache
def time_zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def get_time_zone(request: HttpRequest) -> ZoneInfo:
    names = (request.GET.get(TIME_ZONE_COOKIE), unquote(request.COOKIES.get(TIME_ZONE_COOKIE, "")))
    return ZoneInfo(next((name for name in names if name and name in time_zone_names()), "UTC"))
