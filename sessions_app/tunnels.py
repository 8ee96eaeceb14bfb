"""Viewers on another node than their session's host. The room stays with the host, and their sockets reach into it.

So windows hold from end to end, and Redis never queues more than they allow. A lost message breaks a viewer's frame
count, and it reconnects and resumes.
"""

import asyncio
import itertools
import struct
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from accounts.cluster import NODE, link
from sessions_app import hub
from shellboard.protocol import ProtocolError
from shellboard.protocol.packets import Goodbye, Reason, ViewerHello
from shellboard.protocol.room import Room, Seat

_HEADER = struct.Struct("!B8sH")  # kind, sending node, how many tunnel numbers follow
_SESSION_ID_LENGTH = 20
_BEAT_SECONDS, _SILENCE_SECONDS = 4.0, 14.0
_numbers = itertools.count(1)


class Kind(IntEnum):
    OPEN = 1
    UP = 2
    LEAVE = 3
    DOWN = 4
    CLOSE = 5
    VIEWERS_ALIVE = 6
    SEATS_ALIVE = 7


class _Message:
    def __init__(self, kind: Kind, numbers: list[int], payload: bytes) -> None:
        self.kind, self.numbers, self.payload = kind, numbers, payload

    def __call__(self) -> bytes:
        header = _HEADER.pack(self.kind, NODE.encode(), len(self.numbers))
        return header + struct.pack(f"!{len(self.numbers)}Q", *self.numbers) + self.payload


_latest: dict[str, _Message] = {}


def _send(node: str, kind: Kind, number: int, payload: bytes = b"") -> None:
    """A frame goes to a node once, however many of its viewers get it."""
    last = _latest.get(node) if link.outbox else None
    if last and kind == last.kind == Kind.DOWN and last.payload is payload and number not in last.numbers:
        last.numbers.append(number)
        return
    if not link.outbox:
        _latest.clear()
    link.send(node, message := _Message(kind, [number], payload))
    _latest[node] = message


class Tunnel:
    """The end at the viewer's node."""

    def __init__(self, node: str, socket: hub.Socket) -> None:
        self.node, self.socket, self.number = node, socket, next(_numbers)
        self.heard_at = time.monotonic()

    def send(self, data: bytes) -> None:
        _send(self.node, Kind.UP, self.number, data)

    def end(self) -> None:
        self.socket.send(Goodbye(Reason.HOST_LEFT).packet())
        self.socket.close()


class _FarViewer:
    """The end at the host's node: a room's peer."""

    def __init__(self, node: str, number: int, room: Room) -> None:
        self.node, self.number, self.room = node, number, room
        self.heard_at = time.monotonic()
        self.seat: Seat | None = None

    def send(self, data: bytes, /) -> None:
        _send(self.node, Kind.DOWN, self.number, data)

    def close(self) -> None:
        _far.pop((self.node, self.number), None)
        _send(self.node, Kind.CLOSE, self.number)

    def end(self) -> None:
        if self.seat:
            self.room.leave(self.seat)
        self.close()


_near: dict[int, Tunnel] = {}
_far: dict[tuple[str, int], _FarViewer] = {}
_beating: set[asyncio.Task[None]] = set()


@contextmanager
def tunnel_to(node: str, session_id: str, hello: bytes, socket: hub.Socket) -> Iterator[Tunnel]:
    if not link.is_up:
        raise Goodbye(Reason.HOST_LEFT)
    tunnel = Tunnel(node, socket)
    _near[tunnel.number] = tunnel
    _send(node, Kind.OPEN, tunnel.number, session_id.encode() + hello)
    try:
        yield tunnel
    finally:
        del _near[tunnel.number]
        _send(node, Kind.LEAVE, tunnel.number)


def start() -> None:
    link.handlers[NODE] = _receive
    link.on_change.append(_end_all)
    _beating.add(asyncio.create_task(_beat()))


async def _receive(data: bytes) -> None:
    kind, sender, count = _HEADER.unpack_from(data)
    node, payload, now = sender.decode(), data[_HEADER.size + 8 * count :], time.monotonic()
    for number in struct.unpack_from(f"!{count}Q", data, _HEADER.size):
        if kind in (Kind.DOWN, Kind.CLOSE, Kind.SEATS_ALIVE):
            if tunnel := _near.get(number):
                tunnel.heard_at = now
                if kind != Kind.SEATS_ALIVE:
                    tunnel.socket.send(payload) if kind == Kind.DOWN else tunnel.end()
        elif kind == Kind.OPEN:
            _open(node, number, payload)
        elif viewer := _far.get((node, number)):
            viewer.heard_at = now
            if kind != Kind.VIEWERS_ALIVE:
                _pass_on(viewer, payload) if kind == Kind.UP else viewer.end()
        elif kind != Kind.LEAVE:
            _send(node, Kind.CLOSE, number)
    await hub.flush()


def _open(node: str, number: int, payload: bytes) -> None:
    room = hub.hosted_room(payload[:_SESSION_ID_LENGTH].decode())
    if not room or not room.access:
        _send(node, Kind.CLOSE, number)
        return
    viewer = _far[node, number] = _FarViewer(node, number, room)
    try:
        viewer.seat = room.admit(viewer, ViewerHello.parse(payload[_SESSION_ID_LENGTH:]), room.access)
    except Goodbye as goodbye:
        viewer.send(goodbye.packet())
        viewer.close()


def _pass_on(viewer: _FarViewer, data: bytes) -> None:
    try:
        assert viewer.seat
        viewer.room.from_viewer(viewer.seat, data)
    except ProtocolError as error:
        viewer.send(Goodbye(Reason.PROTOCOL, str(error)).packet())
        viewer.end()


def _ends() -> list[Tunnel | _FarViewer]:
    return [*_near.values(), *_far.values()]


async def _end_all() -> None:
    for end in _ends():
        end.end()
    await hub.flush()


async def _beat() -> None:
    """Each end tells the other that it is there, so a node that vanished leaves no seat or socket behind."""
    while True:
        await asyncio.sleep(_BEAT_SECONDS)
        alive: defaultdict[tuple[str, Kind], list[int]] = defaultdict(list)
        for end in _ends():
            if time.monotonic() - end.heard_at > _SILENCE_SECONDS:
                end.end()
            else:
                alive[end.node, Kind.VIEWERS_ALIVE if isinstance(end, Tunnel) else Kind.SEATS_ALIVE].append(end.number)
        for (node, kind), numbers in alive.items():
            for first in range(0, len(numbers), 10_000):
                link.send(node, _Message(kind, numbers[first : first + 10_000], b""))
        await hub.flush()
