"""Page sizes and rates."""

from typing import Any

from rest_framework import pagination, throttling
from rest_framework.request import Request

from accounts import rates
from accounts.models import Machine


class Pages(pagination.LimitOffsetPagination):
    default_limit = 100
    max_limit = 1000

    def get_offset(self, request: Request) -> int:
        return min(super().get_offset(request), 2**31)


class Throttle(throttling.ScopedRateThrottle):
    """Per machine, per person, or else per address."""

    def allow_request(self, request: Request, view: Any) -> bool:
        """DRF's own reads a list and writes it back, which loses the counts of requests that come together."""
        if not (scope := getattr(view, "throttle_scope", None)):
            return True
        most, self.duration = self.parse_rate(self.THROTTLE_RATES[scope])
        who = request.auth.pk if isinstance(request.auth, Machine) else request.user.pk or self.get_ident(request)
        return rates.is_within(f"{scope}.{who}", most or 0, self.duration or 0)

    def wait(self) -> float | None:
        return self.duration
