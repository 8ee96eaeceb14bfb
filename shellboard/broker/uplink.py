"""A session's connection to the relay, kept up for as long as the session is there."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import Protocol

from websockets.asyncio.client import ClientConnection

from shellboard.broker.publisher import Publisher
from shellboard.protocol.packets import Goodbye, HostHello, Packet, Reason, Status, type_of
from shellboard.relay_client import LINK_ERRORS, as_packet, connect_to_relay, describe, pauses, send_now
from shellboard.site import Site
from shellboard.text import one_line

log = logging.getLogger(__name__)


class Host(Protocol):
    def hello(self) -> HostHello: ...
    def publish(self, send: Callable[[bytes], None]) -> Publisher | None: ...
    def recorded(self, status: Status) -> None: ...
    def policy_changed(self) -> None: ...
    def was_refused(self) -> None: ...


class Uplink:
    def __init__(self, site: Site, session_id: str, host: Host) -> None:
        self._site = site
        self._session_id = session_id
        self._host = host
        self._socket: ClientConnection | None = None
        self._unconfirmed: list[Status] = []
        self.problem: str | None = "it has not answered yet"
        self.refused = False
        self.tried = asyncio.Event()
        self._task = asyncio.create_task(self._keep_connected())

    def report(self, status: Status) -> None:
        """When there is no connection, the next hello carries it."""
        if self._socket:
            self._unconfirmed.append(status)
            send_now(self._socket, status.packet())

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_connected(self) -> None:
        waits = pauses()
        while True:
            try:
                async with connect_to_relay(self._site, self._session_id, "host") as socket:
                    await self._converse(socket)
                problem = "it closed the connection"
            except Goodbye as goodbye:
                if goodbye.reason == Reason.UNKNOWN_SESSION and self._host.hello().status.presence != "online":
                    self.problem = "it was removed from the board"  # connecting again would put it back
                    return
                self.refused = goodbye.reason in (Reason.REFUSED, Reason.VERSION)
                if goodbye.reason == Reason.REFUSED:
                    self._host.was_refused()
                problem = one_line(str(goodbye), 400)
            except LINK_ERRORS as error:
                problem = one_line(describe(error), 400)
            except Exception:
                log.exception("The uplink of %s failed", self._session_id)
                problem = "the broker met an error; see its log"
            if self.problem is None:
                waits = pauses()
            if problem != self.problem:
                log.info("Session %s is not connected to %s: %s", self._session_id, self._site.url, problem)
            self.problem = problem
            self.tried.set()
            await asyncio.sleep(next(waits))

    async def _converse(self, socket: ClientConnection) -> None:
        hello = self._host.hello()
        self._socket, self._unconfirmed = socket, [hello.status]
        publisher = self._host.publish(partial(send_now, socket))
        try:
            send_now(socket, hello.packet())
            async for message in socket:
                kind = type_of(data := as_packet(message))
                if kind == Packet.GOODBYE:
                    raise Goodbye.parse(data)
                if kind == Packet.RECORDED and self._unconfirmed:
                    self.problem, self.refused = None, False
                    self.tried.set()
                    self._host.recorded(self._unconfirmed.pop(0))
                elif kind == Packet.CHANGED:
                    self._host.policy_changed()
                elif publisher:
                    publisher.receive(data)
        finally:
            self._socket = None
            if publisher:
                publisher.close()
