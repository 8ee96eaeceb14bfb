"""The cache that rate limits count in."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import redis
from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache, RedisCacheClient

_REST_SECONDS = 5.0
_fallback = LocMemCache("fallback", settings.LOCAL_CACHE)
_down = {"until": 0.0}


@cache
def _client() -> RedisCacheClient:
    return RedisCacheClient([settings.REDIS_URL], socket_timeout=1, socket_connect_timeout=1)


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

    @property
    def _cache(self) -> Any:
        """Django makes a cache for each request, and each would have a pool of its own."""
        return _client()
