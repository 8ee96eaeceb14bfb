"""Telling open sockets that something changed. A hint carries no truth: its receiver reads the database."""

import asyncio
import json
import queue
import random
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import redis
from django.conf import settings
from django.db import transaction

from accounts.cluster import EVERY_NODE, NODE, blocking_client, channel, link
from shellboard.relay_client import pauses
from shellboard.waiting import at_most

EVERYTHING = "*"
MAX_SOCKETS = 200
_MOST_SUBJECTS = 50  # beyond this, reading everything again is cheaper
_MOST_WAITING = 100_000
_RECHECKS_A_SECOND = 100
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
        await at_most(patience, self._filled.wait())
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


def is_crowded(topic: str) -> bool:
    """Whether a person or a machine already has all the sockets that one node gives it."""
    return len(_inboxes.get(topic, ())) >= MAX_SOCKETS


def send(topic: str, subject: str = EVERYTHING) -> None:
    """After the transaction commits, from any thread, node or worker."""

    def deliver() -> None:
        _deliver(topic, subject)
        if settings.REDIS_URL:
            _publisher().add(topic, subject)

    transaction.on_commit(deliver)


def _deliver(topic: str, subject: str) -> None:
    with _lock:
        inboxes = list(_inboxes.get(topic, ()))
    for inbox in inboxes:
        inbox.loop.call_soon_threadsafe(inbox.put, subject)


class _Publisher:
    """Nobody waits for Redis. What it missed is sent once it is back, up to a bound."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[tuple[str, str]] = queue.Queue(_MOST_WAITING)
        threading.Thread(target=self._run, daemon=True).start()

    def add(self, topic: str, subject: str) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait((topic, subject))

    def _run(self) -> None:
        while batch := [self._waiting.get(), *(self._waiting.get() for _ in range(min(self._waiting.qsize(), 1000)))]:
            for pause in pauses():
                with suppress(redis.RedisError):
                    blocking_client().publish(channel(EVERY_NODE), json.dumps([NODE, batch]))
                    break
                time.sleep(pause)


_publisher = cache(_Publisher)


def start() -> None:
    """Hear the hints of other nodes and of workers."""

    async def receive(data: bytes) -> None:
        node, batch = json.loads(data)
        for topic, subject in batch if node != NODE else ():
            _deliver(topic, subject)

    async def make_up_for_lost_ones() -> None:
        with _lock:
            inboxes = {inbox for listening in _inboxes.values() for inbox in listening} if link.is_up else set()
        for inbox in inboxes:
            inbox.loop.call_later(random.random() * len(inboxes) / _RECHECKS_A_SECOND, inbox.put, EVERYTHING)

    link.handlers[EVERY_NODE] = receive
    link.on_change.append(make_up_for_lost_ones)


def user_topic(user_id: int | None) -> str:
    return f"user.{user_id}"


def machine_topic(machine_id: str) -> str:
    return f"machine.{machine_id}"
