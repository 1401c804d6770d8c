"""Limits each account's requests a minute. Counts are in memory, so that refusing is cheap."""

import time

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest
from ninja.throttling import BaseThrottle

_WINDOW_SECONDS = 60
request_counts = LocMemCache("requests", {"OPTIONS": {"MAX_ENTRIES": 50_000}})


class AccountRateThrottle(BaseThrottle):
    """A fixed-window throttle. Ninja's own keep request state on an instance that threads share."""

    clock = staticmethod(time.time)

    def allow_request(self, request: HttpRequest) -> bool:
        key = f"{request.user.pk}/{self.clock() // _WINDOW_SECONDS}"
        request_counts.add(key, 0, 2 * _WINDOW_SECONDS)
        return bool(request_counts.incr(key) <= settings.API_REQUESTS_PER_MINUTE)

    def wait(self) -> float:
        return _WINDOW_SECONDS - self.clock() % _WINDOW_SECONDS
