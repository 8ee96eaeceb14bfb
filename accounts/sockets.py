"""What all socket endpoints share."""

import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from channels.db import DatabaseSyncToAsync
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, parse_cookie

from accounts.hints import EVERYTHING, Inbox
from accounts.models import User

RECHECK_SECONDS = 60  # for changes that send no hint: an expired sign-in, or `manage.py` in another process

_threads = ThreadPoolExecutor(4, "socket")

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]


def in_database(job: Callable[_Arguments, _Result]) -> Callable[_Arguments, Awaitable[_Result]]:
    """By default all sockets would share one thread, and one query that waits for a lock would hold up the rest."""
    return DatabaseSyncToAsync(job, thread_sensitive=False, executor=_threads)


async def refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


def user_of_socket(scope: Scope) -> User | None:
    """Read afresh each time, so that a sign-out or a new password ends the socket."""
    request = HttpRequest()
    cookies = parse_cookie(dict(scope["headers"]).get(b"cookie", b"").decode("latin-1"))
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user if isinstance(user, User) else None


async def rechecks(inbox: Inbox) -> AsyncIterator[set[str]]:
    """Each hint, and an empty one about once a minute: spread out, so that sockets which came together part."""
    while True:
        yield await inbox.take(RECHECK_SECONDS * random.uniform(0.8, 1.1))


@contextmanager
def unless_database_is_away(inbox: Inbox) -> Iterator[None]:
    """Then the socket stays, and is checked again soon."""
    try:
        yield
    except (OperationalError, InterfaceError):
        inbox.loop.call_later(random.uniform(1, 3), inbox.put, EVERYTHING)
