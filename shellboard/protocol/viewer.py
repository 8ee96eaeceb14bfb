"""A viewer's end of one connection: the handshake, the ordered stream, and windowed input."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, from_json, to_json, unpack
from shellboard.protocol.frames import Opener, Sealer
from shellboard.protocol.keys import SessionKeys, new_secret
from shellboard.protocol.messages import (
    FOLLOW,
    INPUT_CHUNK,
    INPUT_WINDOW,
    MAX_COUNTER,
    MAX_SNAPSHOT,
    NOTHING_YET,
    OFFSET,
    POSITION,
    SIZE,
    TURN,
    Down,
    Size,
    Up,
)
from shellboard.protocol.packets import CHALLENGE, Goodbye, Packet, ViewerHello, packet, type_of
from shellboard.protocol.window import Receipts, frame_cost


@dataclass(frozen=True)
class State:
    name: str
    viewers: list[str]
    viewer_count: int
    holder: str | None
    mine: bool
    was_mine: bool  # nobody else has held the lease since
    turn: int
    exit_code: int | None
    end_offset: int | None

    @classmethod
    def parse(cls, data: bytes) -> "State":
        fields = from_json(data)
        ended = fields.get("end_offset") is not None
        return cls(
            name=field(fields, "name", str),
            viewers=[str(name) for name in field(fields, "viewers", list)],
            viewer_count=field(fields, "viewer_count", int),
            holder=None if fields.get("holder") is None else field(fields, "holder", str),
            mine=field(fields, "mine", bool),
            was_mine=field(fields, "was_mine", bool),
            turn=field(fields, "turn", int),
            exit_code=field(fields, "exit_code", int) if ended else None,
            end_offset=field(fields, "end_offset", int) if ended else None,
        )


class Display(Protocol):
    """Where a viewer's stream goes."""

    def output(self, size: Size, data: bytes) -> None: ...
    def snapshot(self, size: Size, data: bytes, skipped: int) -> None: ...
    def state_changed(self, state: State) -> None: ...
    def host_offline(self) -> None: ...


class Viewer:
    def __init__(
        self,
        keys: SessionKeys,
        send: Callable[[bytes], object],
        display: Display,
        name: str,
        size: Size,
        offset: int | None = None,
    ) -> None:
        """`offset` is where an earlier connection stopped."""
        self._keys = keys
        self._send = send
        self._display = display
        self._name = name
        self._size = size
        self._nonce = new_secret()
        self._receipts = Receipts()
        self._epoch = 0
        self._upstream: Sealer | None = None
        self._direct: Opener | None = None
        self._broadcast: Opener | None = None
        self._snapshot = bytearray()
        self._queued_input = bytearray()
        self._input_sent = self._keys_end = self.input_done = 0
        self._took_at_turn: int | None = None
        self._left_at: int | None = None  # the offset before pictures were drawn
        self.offset = offset
        self.state: State | None = None
        self.latency: float | None = None
        send(ViewerHello(keys.relay_token(), self._nonce).packet())

    @property
    def may_type(self) -> bool:
        return self._keys.write_secret is not None and self.state is not None and self.state.end_offset is None

    @property
    def other_holder(self) -> str | None:
        """Nobody once this viewer has asked to take the lease, since its keys follow that request."""
        state = self.state
        return state.holder if state and not state.mine and state.turn != self._took_at_turn else None

    @property
    def finished(self) -> bool:
        """The process has ended and all of its output is here."""
        end = self.state.end_offset if self.state else None
        return end is not None and self.offset == end

    @property
    def queued_input(self) -> int:
        return len(self._queued_input)

    @property
    def keys_in_doubt(self) -> bool:
        """If the link broke now, some of what was typed might never arrive."""
        return min(self._keys_end, self._input_sent + self.queued_input) > self.input_done

    def receive(self, data: bytes) -> None:
        """Take one packet. Call it only as fast as the display keeps up: it acknowledges what it is given."""
        kind = type_of(data)
        if kind in (Packet.BROADCAST, Packet.DIRECT):
            opener = self._broadcast if kind == Packet.BROADCAST else self._direct
            if not opener:
                raise ProtocolError("a frame came before its key")
            self._handle(opener.open(data), direct=kind == Packet.DIRECT)
            if tag := self._receipts.consumed(data, frame_cost(data)):
                self._send(packet(Packet.ACK, tag))
        elif kind == Packet.CHALLENGE and not self._upstream:
            self._introduce(*unpack(CHALLENGE, data))
        elif kind == Packet.BEHIND:
            self._sync()
        elif kind == Packet.WAITING:
            self._display.host_offline()
        elif kind == Packet.GOODBYE:
            raise Goodbye.parse(data)
        else:
            raise ProtocolError("the relay sent an unexpected packet")

    def type(self, data: bytes, *, is_report: bool = False) -> None:
        """Nobody misses a lost report of the focus or the mouse."""
        if not self.may_type:
            return
        if data == b"\x03" and self._queued_input:
            # Ctrl-C must not wait behind a paste that the program is not reading.
            self._queued_input.clear()
            self.command(Up.INTERRUPT)
        else:
            self._queued_input += data
            if not is_report:
                self._keys_end = self._input_sent + self.queued_input
            self._send_input()

    def resize(self, size: Size) -> None:
        self._size = size
        if self.may_type:
            self._seal(Up.RESIZE, SIZE.pack(*size))

    def command(self, kind: Up) -> None:
        if self.may_type and self.state:
            if kind == Up.TAKE:
                self._took_at_turn = self.state.turn
            self._seal(kind)

    def ping(self) -> None:
        self._seal(Up.PING, OFFSET.pack(time.monotonic_ns()))

    def _introduce(self, epoch: int, challenge: bytes) -> None:
        kind = Packet.CONTROL if self._keys.write_secret else Packet.WATCH
        self._epoch = epoch
        self._direct = Opener(self._keys.direct_key(epoch, self._nonce, challenge))
        self._upstream = Sealer(kind, self._keys.upstream_key(epoch, self._nonce, challenge), compress=False)
        self._seal(Up.INTRODUCE, to_json(name=self._name, rows=self._size.rows, cols=self._size.cols))
        self._sync()
        self.ping()

    def _sync(self) -> None:
        self._broadcast = None
        self._snapshot.clear()
        self._seal(Up.SYNC, OFFSET.pack(NOTHING_YET if self.offset is None else self.offset))

    def _handle(self, message: bytes, *, direct: bool) -> None:
        kind = message[0]
        if kind == Down.OUTPUT:
            self._output(message)
        elif kind in (Down.SNAPSHOT_PART, Down.SNAPSHOT):
            self._snapshot_part(message)
        elif not direct:
            raise ProtocolError("a private message was broadcast")
        elif kind == Down.FOLLOW:
            stream, counter = unpack(FOLLOW, message)
            self._broadcast = Opener(self._keys.broadcast_key(self._epoch, stream), counter)
        elif kind == Down.PICTURE:
            self._picture(message)
        elif kind == Down.ASK_AGAIN:
            self._sync()
        elif kind == Down.STATE:
            self.state = State.parse(message[1:])
            if self.other_holder:
                self._queued_input.clear()
            self._display.state_changed(self.state)
        elif kind == Down.PONG:
            self.latency = (time.monotonic_ns() - unpack(OFFSET, message)[0]) / 1e9
        elif kind == Down.INPUT_DONE:
            (self.input_done,) = unpack(OFFSET, message)
            self._send_input()
        else:
            raise ProtocolError("the host sent an unknown message")

    def _output(self, message: bytes) -> None:
        offset, rows, cols = unpack(POSITION, message)
        if self.offset is None or offset > self.offset:
            raise ProtocolError("output is missing")
        # The broadcast may start before this viewer's snapshot was cut.
        data = message[1 + POSITION.size + self.offset - offset :]
        if data or offset == self.offset:
            self.offset += len(data)
            self._display.output(Size.checked(rows, cols), data)

    def _picture(self, message: bytes) -> None:
        """The screen then matches no offset, so only a snapshot can follow."""
        _, rows, cols = unpack(POSITION, message)
        if self.offset is not None:
            self._left_at, self.offset = self.offset, None
        self._display.output(Size.checked(rows, cols), message[1 + POSITION.size :])

    def _snapshot_part(self, message: bytes) -> None:
        offset, rows, cols = unpack(POSITION, message)
        self._snapshot += message[1 + POSITION.size :]
        if len(self._snapshot) > MAX_SNAPSHOT:
            raise ProtocolError("a snapshot is too large")
        if not 0 <= offset <= MAX_COUNTER:
            raise ProtocolError("a snapshot's offset is out of range")
        if message[0] == Down.SNAPSHOT:
            before = self._left_at if self.offset is None else self.offset
            skipped = 0 if before is None else offset - before
            data, self.offset = bytes(self._snapshot), offset
            self._snapshot.clear()
            self._display.snapshot(Size.checked(rows, cols), data, skipped)

    def _send_input(self) -> None:
        while self._queued_input and self.state and self._input_sent - self.input_done < INPUT_WINDOW:
            chunk = bytes(self._queued_input[:INPUT_CHUNK])
            del self._queued_input[:INPUT_CHUNK]
            self._input_sent += len(chunk)
            self._seal(Up.INPUT, TURN.pack(self.state.turn), chunk)

    def _seal(self, kind: Up, *parts: bytes) -> None:
        if self._upstream:
            self._send(self._upstream.seal(packet(kind, *parts)))
