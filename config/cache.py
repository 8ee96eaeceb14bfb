"""The cache that rate limits count in."""

import time
from collections.abc import Callable
from typing import Any

import redis
from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache

_REST_SECONDS = 5.0
_fallback = LocMemCache("fallback", settings.LOCAL_CACHE)
_clients: dict[str, Any] = {}
_down = {"until": 0.0}


def _forgiving(name: str) -> Callable[..., Any]:
    def method(self: "SharedCache", *arguments: Any, **options: Any) -> Any:
        if time.monotonic() >= _down["until"]:
            try:
                return getattr(RedisCache, name)(self, *arguments, **options)
            except redis.RedisError:
                _down["until"] = time.monotonic() + _REST_SECONDS
        return getattr(_fallback, name)(*arguments, **options)

    return method


class SharedCache(RedisCache):
    """Redis. While that is away, each node counts for itself, and requests go on."""

    add, get, set, touch, delete, incr = map(_forgiving, ("add", "get", "set", "touch", "delete", "incr"))

    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params)
        # Django makes a cache for each request, and each would have a pool of its own.
        vars(self)["_cache"] = _clients.setdefault(server, vars(self).get("_cache") or getattr(self, "_cache"))  # noqa: B009
