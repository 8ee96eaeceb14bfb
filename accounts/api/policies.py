"""Page sizes and rates."""

from typing import Any

from rest_framework import pagination, throttling
from rest_framework.request import Request

from accounts.models import Machine


class Pages(pagination.LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000

    def get_offset(self, request: Request) -> int:
        return min(super().get_offset(request), 2**31)


class Throttle(throttling.ScopedRateThrottle):
    """Per machine, per person, or else per address."""

    def get_cache_key(self, request: Request, view: Any) -> str | None:
        if isinstance(request.auth, Machine):
            return f"throttle_{self.scope}_{request.auth.pk}"
        return super().get_cache_key(request, view)
