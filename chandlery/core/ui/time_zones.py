"""The reader's time zone. Their browser tells it, unless they have chosen one."""

from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest

TIME_ZONE_COOKIE = "zone"


@cache
def time_zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def get_time_zone(request: HttpRequest) -> ZoneInfo:
    given = (request.GET.get(TIME_ZONE_COOKIE), unquote(request.COOKIES.get(TIME_ZONE_COOKIE, "")))
    return ZoneInfo(next((each for each in given if each and each in time_zone_names()), "UTC"))
