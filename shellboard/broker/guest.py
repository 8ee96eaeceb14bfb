"""The host's end of one viewer's connection: its keys, and what each of its messages may do."""

import asyncio
from collections.abc import Callable
from enum import Enum, auto

from shellboard.broker.lease import Kind, Participant
from shellboard.broker.terminal import Terminal
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, from_json, to_json, unpack
from shellboard.protocol.frames import Opener, Sealer
from shellboard.protocol.keys import SessionKeys, new_secret
from shellboard.protocol.messages import INPUT_CHUNK, INPUT_WINDOW, OFFSET, SIZE, TURN, Down, Size, Up
from shellboard.protocol.packets import Packet, packet
from shellboard.protocol.window import Receipts
from shellboard.text import one_line

_NAMES_SHOWN = 20
_REPORT_SECONDS = 0.5  # a report for each key would double the frames of an echo


class Right(Enum):
    WATCH = auto()
    TYPE = auto()


class Guest:
    def __init__(
        self,
        terminal: Terminal,
        keys: SessionKeys,
        epoch: int,
        nonce: bytes,
        kind: Kind,
        send: Callable[[bytes, bool], None],
    ) -> None:
        """`keys` are those that the viewer claims to hold. If it does not, none of its frames opens."""
        self._terminal = terminal
        self._kind = kind
        self._send = send
        self._rights = {Right.WATCH, Right.TYPE} if keys.write_secret else {Right.WATCH}
        self.challenge = new_secret()
        self._direct = Sealer(Packet.DIRECT, keys.direct_key(epoch, nonce, self.challenge))
        self._upstream = Opener(keys.upstream_key(epoch, nonce, self.challenge))
        self._input_received = self._input_done = self._input_reported = 0
        self._report_timer: asyncio.TimerHandle | None = None
        self._gone = False
        self.receipts = Receipts()
        self.participant: Participant | None = None
        self.wants_sync_from: int | None = None

    def receive(self, frame: bytes) -> None:
        message = self._upstream.open(frame)
        if not self.participant:
            self._introduce(message)
            return
        right, handle = _MESSAGES.get(message[0], (None, None))
        if not handle or right not in self._rights:
            raise ProtocolError("this link may not send that message")
        handle(self, self.participant, message)

    def leave(self) -> None:
        self._gone = True
        if self.participant:
            self._terminal.leave(self.participant)

    def tell(self, message: bytes, *, then_follow: bool = False) -> None:
        if not self._gone:
            self._send(self._direct.seal(message), then_follow)

    def tell_state(self) -> None:
        if not self.participant:
            return
        terminal, holder = self._terminal, self._terminal.lease.holder
        exit_code = None if terminal.interrupted else terminal.exit_code
        others = [other.name for other in terminal.participants if other is not self.participant]
        state = to_json(
            name=terminal.name,
            viewers=others[:_NAMES_SHOWN],
            viewer_count=len(terminal.participants),
            holder=holder.name if holder else None,
            mine=holder is self.participant,
            turn=terminal.lease.turn,
            was_mine=terminal.lease.last_holder is self.participant,
            exit_code=exit_code,
            end_offset=None if exit_code is None else terminal.ring.end,
        )
        self.tell(packet(Down.STATE, state))

    def _introduce(self, message: bytes) -> None:
        if message[0] != Up.INTRODUCE:
            raise ProtocolError("a viewer must introduce itself first")
        fields = from_json(message[1:])
        name = one_line(field(fields, "name", str), 40) or "Someone"
        size = Size.clamped(field(fields, "rows", int), field(fields, "cols", int))
        self.participant = Participant(name, self._kind, size)
        self._terminal.join(self.participant)

    def _sync(self, _: Participant, message: bytes) -> None:
        (self.wants_sync_from,) = unpack(OFFSET, message)

    def _ping(self, _: Participant, message: bytes) -> None:
        self.tell(packet(Down.PONG, OFFSET.pack(*unpack(OFFSET, message))))

    def _input(self, who: Participant, message: bytes) -> None:
        (turn,) = unpack(TURN, message)
        data = message[1 + TURN.size :]
        self._input_received += len(data)
        if not data or self._input_received - self._input_done > INPUT_WINDOW + INPUT_CHUNK:
            raise ProtocolError("input is empty or beyond its window")
        self._terminal.write(who, data, self._count_done, turn)
        if self._terminal.pty:
            self._terminal.pty.reader.favour()

    def _count_done(self, count: int) -> None:
        self._input_done += count
        if self._input_done - self._input_reported >= INPUT_CHUNK:
            self._report_done()
        elif not self._report_timer:
            self._report_timer = asyncio.get_running_loop().call_later(_REPORT_SECONDS, self._report_done)

    def _report_done(self) -> None:
        if self._report_timer:
            self._report_timer.cancel()
        self._report_timer, self._input_reported = None, self._input_done
        self.tell(packet(Down.INPUT_DONE, OFFSET.pack(self._input_done)))

    def _resize(self, who: Participant, message: bytes) -> None:
        self._terminal.resize(who, Size.clamped(*unpack(SIZE, message)))

    def _take(self, who: Participant, _: bytes) -> None:
        self._terminal.take(who)

    def _release(self, who: Participant, _: bytes) -> None:
        self._terminal.release(who)

    def _interrupt(self, who: Participant, _: bytes) -> None:
        self._terminal.interrupt(who)

    def _kill(self, who: Participant, _: bytes) -> None:
        if self._terminal.claim(who):
            self._terminal.close()


_MESSAGES: dict[int, tuple[Right, Callable[[Guest, Participant, bytes], None]]] = {
    Up.SYNC: (Right.WATCH, Guest._sync),
    Up.PING: (Right.WATCH, Guest._ping),
    Up.INPUT: (Right.TYPE, Guest._input),
    Up.RESIZE: (Right.TYPE, Guest._resize),
    Up.TAKE: (Right.TYPE, Guest._take),
    Up.RELEASE: (Right.TYPE, Guest._release),
    Up.INTERRUPT: (Right.TYPE, Guest._interrupt),
    Up.KILL: (Right.TYPE, Guest._kill),
}
