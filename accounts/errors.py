"""How an action says no. Pages, the API and the admin site each show it in their own way."""

from django.core.exceptions import PermissionDenied


class RefusedError(Exception):
    """The request cannot be met as things stand. Its text says why, and what to do."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise RefusedError(message)


def permit(condition: object, message: str) -> None:
    if not condition:
        raise PermissionDenied(message)
