"""Telling open sockets that something changed. A hint carries no truth: its receiver reads the database."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import transaction

EVERYTHING = "*"
_MOST_SUBJECTS = 50  # beyond this, reading everything again is cheaper
_lock = threading.Lock()
_inboxes: defaultdict[str, set["Inbox"]] = defaultdict(set)


class Inbox:
    """Hints that come faster than they are read are merged, so none is lost and nothing piles up."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._subjects: set[str] = set()
        self._filled = asyncio.Event()

    def put(self, subject: str) -> None:
        self._subjects.add(subject if len(self._subjects) < _MOST_SUBJECTS else EVERYTHING)
        self._filled.set()

    async def take(self, patience: float) -> set[str]:
        """Nothing, if no hint came in that many seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._filled.wait()
        subjects, self._subjects = self._subjects, set()
        self._filled.clear()
        return {EVERYTHING} if EVERYTHING in subjects else subjects


@contextmanager
def listening(*topics: str) -> Iterator[Inbox]:
    inbox = Inbox()
    with _lock:
        for topic in topics:
            _inboxes[topic].add(inbox)
    try:
        yield inbox
    finally:
        with _lock:
            for topic in topics:
                _inboxes[topic].discard(inbox)
                if not _inboxes[topic]:
                    del _inboxes[topic]


def send(topic: str, subject: str = EVERYTHING) -> None:
    """After the transaction commits, from any thread."""

    def deliver() -> None:
        with _lock:
            inboxes = list(_inboxes.get(topic, ()))
        for inbox in inboxes:
            inbox.loop.call_soon_threadsafe(inbox.put, subject)

    transaction.on_commit(deliver)


def user_topic(user_id: int | None) -> str:
    return f"user.{user_id}"


def machine_topic(machine_id: str) -> str:
    return f"machine.{machine_id}"
