"""Messages between nodes, over Redis pub/sub. They can be lost, so nothing durable travels here."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache

import redis
import redis.asyncio
from django.conf import settings

from shellboard.relay_client import pauses

NODE = secrets.token_hex(4)
EVERY_NODE = "all"
_SILENCE_SECONDS = 6.0
_BEAT_SECONDS = 2.0

log = logging.getLogger(__name__)


def channel(node: str) -> str:
    return f"shellboard.{settings.CLUSTER_NAME}.{node}"


@cache
def blocking_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)


def _stop_if_cancelled() -> None:
    """redis-py sends under `wait_for`, which in Python 3.11 can swallow a cancellation. Half a link would live on."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


class Link:
    """This node's connection. What was queued is dropped when it breaks, and `on_change` is told."""

    def __init__(self) -> None:
        self.is_up = False
        self.handlers: dict[str, Callable[[bytes], Awaitable[None]]] = {}
        self.on_change: list[Callable[[], Awaitable[None]]] = []
        self.outbox: deque[tuple[str, Callable[[], bytes]]] = deque()
        self._filled = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_up())

    def send(self, node: str, message: Callable[[], bytes]) -> None:
        """The message is made when it leaves, so it can still gain recipients."""
        if self.is_up:
            self.outbox.append((node, message))
            self._filled.set()

    async def _keep_up(self) -> None:
        waits = pauses()
        while True:
            try:
                async with (
                    redis.asyncio.Redis.from_url(settings.REDIS_URL, socket_timeout=_SILENCE_SECONDS) as client,
                    asyncio.TaskGroup() as group,
                ):
                    group.create_task(self._read(client))
                    group.create_task(self._write(client))
            except Exception as error:  # noqa: BLE001 - whatever broke it, the node must come back
                if self.is_up:
                    log.warning("The link to Redis broke: %r", error)
                    waits = pauses()
                    await self._change(is_up=False)
            await asyncio.sleep(next(waits))

    async def _change(self, *, is_up: bool) -> None:
        self.is_up = is_up
        self.outbox.clear()
        for listener in self.on_change:
            await listener()

    async def _read(self, client: redis.asyncio.Redis) -> None:
        names = {channel(node).encode(): node for node in (NODE, EVERY_NODE)}
        async with client.pubsub() as subscription:
            await subscription.subscribe(*names)
            # The library reconnects by itself, which shows here as a second subscription.
            while message := await subscription.get_message(timeout=_SILENCE_SECONDS):
                _stop_if_cancelled()
                if message["type"] == "subscribe" and message["data"] == len(names):
                    await self._change(is_up=True)
                elif message["type"] == "message" and message["data"]:
                    await self.handlers[names[message["channel"]]](message["data"])
        raise TimeoutError("it did not even hear itself")

    async def _write(self, client: redis.asyncio.Redis) -> None:
        loop, beat_at = asyncio.get_running_loop(), 0.0
        while True:
            self._filled.clear()
            pipeline = client.pipeline(transaction=False)
            if loop.time() >= beat_at:
                pipeline.publish(channel(NODE), b"")
                beat_at = loop.time() + _BEAT_SECONDS
            while self.outbox:
                node, message = self.outbox.popleft()
                pipeline.publish(channel(node), message())
            await pipeline.execute()
            _stop_if_cancelled()
            timer = loop.call_at(beat_at + 0.01, self._filled.set)
            await self._filled.wait()
            timer.cancel()


link = Link()


async def is_listening(node: str) -> bool:
    """Whether that node is there. One that was killed is not, though the database still names it."""
    with suppress(redis.RedisError):
        return link.is_up and bool(await asyncio.to_thread(blocking_client().publish, channel(node), b""))
    return False
