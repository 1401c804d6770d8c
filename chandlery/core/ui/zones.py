"""The reader's time zone. Their browser tells it, unless they have chosen one."""

from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest

COOKIE = "zone"


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_of(request: HttpRequest) -> ZoneInfo:
    given = (request.GET.get(COOKIE), unquote(request.COOKIES.get(COOKIE, "")))
    return ZoneInfo(next((each for each in given if each and each in zone_names()), "UTC"))
