"""Terminals on this machine. They get a room inside the broker, so they work with the server down."""

import asyncio

from shellboard.broker.lease import Kind
from shellboard.broker.local_stream import LocalStream
from shellboard.broker.publisher import Publisher
from shellboard.broker.terminal import Terminal
from shellboard.protocol import ProtocolError
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.packets import Access, Goodbye, ViewerHello
from shellboard.protocol.room import Room


class Desk:
    def __init__(self, terminal: Terminal, session_id: str) -> None:
        # Keys of its own: the owner can type in a read-only session, and stays when links rotate.
        self.keys = SessionKeys.generate(session_id, writable=True)
        self._access = Access.of(self.keys)
        self._loop = asyncio.get_running_loop()
        self._room = Room()
        self._publisher = Publisher(terminal, self.keys, 0, Kind.DESK, self._to_room)
        self._room.host_arrived(self, self._access)

    def send(self, data: bytes) -> None:
        self._loop.call_soon(self._to_publisher, data)

    def close(self) -> None:
        if self._room.host:
            self._room.host_left(self)
            self._publisher.close()

    async def serve(self, stream: LocalStream) -> None:
        seat = None
        try:
            async for data in stream.packets():
                if seat:
                    self._room.from_viewer(seat, data)
                else:
                    seat = self._room.admit(stream, ViewerHello.parse(data), self._access)
        except Goodbye as goodbye:
            stream.send(goodbye.packet())
        except ProtocolError:
            pass
        finally:
            if seat:
                self._room.leave(seat)

    def _to_room(self, data: bytes) -> None:
        self._room.from_host(self, data)

    def _to_publisher(self, data: bytes) -> None:
        if self._room.host:
            self._publisher.receive(data)
