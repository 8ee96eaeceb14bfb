"""Counting events in the cache, which all nodes share."""

from django.core.cache import cache


def is_within(name: str, most: int, seconds: int) -> bool:
    """Count one more. The period starts with its first event."""
    key = f"rate.{name}"
    try:
        count = cache.incr(key)
    except ValueError:
        count = 1 if cache.add(key, 1, seconds) else cache.incr(key)
    else:
        if count == 1:  # it expired during `incr`, which made it anew with no end
            cache.touch(key, seconds)
    return count <= most
