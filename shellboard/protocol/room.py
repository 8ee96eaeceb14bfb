"""The relay's whole job for one session: admit viewers, pass frames on, and keep every queue bounded."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import unpack
from shellboard.protocol.packets import (
    JOIN,
    VIEWER,
    Access,
    Goodbye,
    Packet,
    Reason,
    ViewerHello,
    packet,
    type_of,
)
from shellboard.protocol.window import Receipts, Window, frame_cost

MAX_VIEWERS = 200
VIEWER_WINDOW = 128 * 1024  # all that stands between a slow viewer and the answer to its Ctrl-C
UPSTREAM_WINDOW = 1024 * 1024  # far above what an honest viewer's input window lets it send
BACKLOG_PATIENCE = 0.1  # seconds that a frame may wait for a viewer before the viewer counts as behind
MAX_BACKLOG = 8 * 1024 * 1024
MAX_PRIVATE_BYTES = 32 * 1024 * 1024  # waiting in one room. Its viewers share broadcast frames, but not these


class Peer(Protocol):
    """A socket. Neither call waits, and neither calls back into the room."""

    def send(self, data: bytes, /) -> None: ...
    def close(self) -> None: ...


class Seat:
    """One viewer's place in a room."""

    def __init__(self, number: int, peer: Peer, hello: ViewerHello) -> None:
        self.number = number
        self.peer = peer
        self.hello = hello
        self.may_type = False
        self.challenged = False
        self.following = False
        self.upstream = Window(UPSTREAM_WINDOW)
        self._window = Window(VIEWER_WINDOW)
        self._backlog: deque[tuple[bytes, int, float]] = deque()
        self.backlog_cost = 0
        self.private_bytes = 0

    def offer(self, frame: bytes, cost: int, now: float) -> None:
        if self._window.is_open and not self._backlog:
            self._window.sent(frame, cost)
            self.peer.send(frame)
        else:
            self._backlog.append((frame, cost, now))
            self.backlog_cost += cost
            self.private_bytes += cost * (frame[0] == Packet.DIRECT)
            self._skip_if_behind(now)

    def acknowledge(self, tag: bytes, now: float) -> None:
        self._window.acknowledge(tag)
        self._skip_if_behind(now)
        while self._backlog and self._window.is_open:
            frame, cost, _ = self._backlog.popleft()
            self.backlog_cost -= cost
            self.private_bytes -= cost * (frame[0] == Packet.DIRECT)
            if cost:
                self._window.sent(frame, cost)
            self.peer.send(frame)

    def _skip_if_behind(self, now: float) -> None:
        if not self.following or self.backlog_cost <= VIEWER_WINDOW:
            return
        if now - self._backlog[0][2] > BACKLOG_PATIENCE or self.backlog_cost > MAX_BACKLOG:
            self.following = False
            self._backlog = deque(entry for entry in self._backlog if entry[0][0] != Packet.BROADCAST)
            # The notice keeps its place in line, so the viewer has seen all else when it asks to catch up.
            self._backlog.append((packet(Packet.BEHIND), 0, now))
            self.backlog_cost = sum(cost for _, cost, _ in self._backlog)


class Room:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._numbers = itertools.count(1)
        self._receipts = Receipts()
        self._is_shut = False
        self.seats: dict[int, Seat] = {}
        self.host: Peer | None = None
        self.access: Access | None = None

    def host_arrived(self, host: Peer, access: Access) -> None:
        if self.host:
            self.host.close()
            self.host_left(self.host)
        self.host, self.access, self._receipts, self._is_shut = host, access, Receipts(), False
        for seat in list(self.seats.values()):
            try:
                seat.may_type = access.may_type(seat.hello.token)
            except Goodbye as goodbye:
                self._dismiss(seat, goodbye)
            else:
                self._announce(host, seat)

    def host_left(self, host: Peer) -> None:
        """Viewers go too: their keys were agreed with that connection."""
        if host is self.host:
            self.host = self.access = None
            self.dismiss_all(Goodbye(Reason.HOST_LEFT))

    def shut(self) -> None:
        """Someone's access was revoked. They hold the keys, so nobody is let in until the host brings new ones."""
        self._is_shut = True
        self.dismiss_all(Goodbye(Reason.ROTATING))

    def dismiss_all(self, goodbye: Goodbye) -> None:
        for seat in list(self.seats.values()):
            self._dismiss(seat, goodbye)

    def admit(self, peer: Peer, hello: ViewerHello, last_known: Access) -> Seat:
        may_type = (self.access or last_known).may_type(hello.token)
        if self._is_shut:
            raise Goodbye(Reason.ROTATING)
        if len(self.seats) >= MAX_VIEWERS:
            raise Goodbye(Reason.FULL, f"This session already has {MAX_VIEWERS} viewers.")
        seat = Seat(next(self._numbers), peer, hello)
        seat.may_type = may_type
        self.seats[seat.number] = seat
        if self.host:
            self._announce(self.host, seat)
        else:
            peer.send(packet(Packet.WAITING))
        return seat

    def leave(self, seat: Seat) -> None:
        if self.seats.pop(seat.number, None) and self.host:
            self.host.send(packet(Packet.LEAVE, VIEWER.pack(seat.number)))

    def from_viewer(self, seat: Seat, data: bytes) -> None:
        kind = type_of(data)
        if seat.number not in self.seats:
            return
        if kind == Packet.ACK:
            seat.acknowledge(data[1:], self._clock())
        elif self.host and kind == (Packet.CONTROL if seat.may_type else Packet.WATCH):
            if not seat.upstream.is_open:
                raise ProtocolError("a viewer sent more than the host has read")
            seat.upstream.sent(data, frame_cost(data))
            self.host.send(packet(Packet.FROM, VIEWER.pack(seat.number), data))
        else:
            raise ProtocolError("this link may not send that packet now")

    def from_host(self, host: Peer, data: bytes) -> None:
        kind = type_of(data)
        if host is not self.host:
            return
        if kind == Packet.BROADCAST:
            cost, now = frame_cost(data), self._clock()
            for follower in self.seats.values():
                if follower.following:
                    follower.offer(data, cost, now)
            self._consumed(host, data)
            return
        seat = self.seats.get(unpack(VIEWER, data)[0])
        rest = data[1 + VIEWER.size :]
        if kind in (Packet.TO, Packet.TO_AND_FOLLOW):
            if type_of(rest) == Packet.DIRECT:
                self._consumed(host, rest)
            if seat:
                self._pass_on(seat, rest, follow=kind == Packet.TO_AND_FOLLOW)
        elif kind == Packet.VIEWER_ACK:
            if seat:
                seat.upstream.acknowledge(rest)
        elif kind == Packet.DISMISS:
            if seat:
                self._dismiss(seat, Goodbye(Reason.PROTOCOL, "The host refused a frame."))
        else:
            raise ProtocolError("a host may not send that packet")

    def _pass_on(self, seat: Seat, data: bytes, *, follow: bool) -> None:
        if data[0] == Packet.CHALLENGE and not seat.challenged:
            seat.challenged = True
            seat.peer.send(data)
        elif data[0] != Packet.DIRECT:
            raise ProtocolError("a host may not send a viewer that packet")
        else:
            seat.following |= follow
            seat.offer(data, frame_cost(data), self._clock())
            if seat.private_bytes and sum(each.private_bytes for each in self.seats.values()) > MAX_PRIVATE_BYTES:
                slowest = max(self.seats.values(), key=lambda each: each.private_bytes)
                self._dismiss(slowest, Goodbye(Reason.PROTOCOL, "This viewer stopped reading."))

    def _consumed(self, host: Peer, frame: bytes) -> None:
        if tag := self._receipts.consumed(frame, len(frame)):
            host.send(packet(Packet.ACK, tag))

    def _announce(self, host: Peer, seat: Seat) -> None:
        host.send(packet(Packet.JOIN, JOIN.pack(seat.number, seat.may_type, seat.hello.nonce)))

    def _dismiss(self, seat: Seat, goodbye: Goodbye) -> None:
        self.leave(seat)
        seat.peer.send(goodbye.packet())
        seat.peer.close()
