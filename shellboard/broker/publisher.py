"""A terminal's output, sealed once for all the viewers in one room. It trusts the room with nothing."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from shellboard.broker.guest import Guest
from shellboard.broker.lease import Kind
from shellboard.broker.skimming import Skimming, picture_of
from shellboard.broker.terminal import SCROLLBACK, Terminal
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import unpack
from shellboard.protocol.frames import Sealer
from shellboard.protocol.keys import SessionKeys, new_secret
from shellboard.protocol.messages import CHUNK, FOLLOW, PICTURE_FIRST, POSITION, Down
from shellboard.protocol.packets import CHALLENGE, JOIN, VIEWER, Packet, packet, type_of
from shellboard.protocol.room import MAX_VIEWERS
from shellboard.protocol.window import Window, frame_cost
from shellboard.screen.snapshot import take_snapshot

UPLINK_WINDOW = 128 * 1024
RESUME_BYTES = 1024 * 1024  # a viewer that reconnects is sent what it missed, up to this
CATCH_UP_BYTES = 128 * 1024  # less for one that fell behind, since it is known to be slow
_CATCH_UP_SCROLLBACK = 200  # in a flood, more would be out of date before it was drawn
_QUICK_SCROLLBACK = 100  # with more, a joiner would wait for it before seeing the screen
_FLOOD_SECONDS = 0.05
_UPLINK_PATIENCE = 0.25  # seconds that output may wait for the uplink before it is skipped
_SNAPSHOT_SHARE = 0.2  # the most of the broker's time that one room's snapshots may take
_MAX_OVERDRAFT = 16 * 1024 * 1024  # sent beyond the window, to a relay that asks and never reads

log = logging.getLogger(__name__)


class Publisher:
    def __init__(
        self, terminal: Terminal, keys: SessionKeys, epoch: int, kind: Kind, send: Callable[[bytes], None]
    ) -> None:
        self._terminal = terminal
        self._keys = keys
        self._epoch = epoch
        self._kind = kind
        self._send = send
        self._stream = new_secret()
        self._broadcast = Sealer(Packet.BROADCAST, keys.broadcast_key(epoch, self._stream))
        self._window = Window(UPLINK_WINDOW)
        self._guests: dict[int, Guest] = {}
        self._following: set[Guest] = set()
        self._skimming = Skimming(terminal, lambda: self._window.is_open, self._serve_syncs)
        self._offset, self._size = terminal.ring.end, terminal.screen.size
        self._sync_timer: asyncio.TimerHandle | None = None
        self._next_snapshot_at = 0.0
        terminal.listeners.append(self)

    def close(self) -> None:
        self._terminal.listeners.remove(self)
        self._skimming.close()
        if self._sync_timer:
            self._sync_timer.cancel()
        for number in list(self._guests):
            self._remove(number)

    def receive(self, data: bytes) -> None:
        kind = type_of(data)
        if self._window.used > _MAX_OVERDRAFT:
            raise ProtocolError("the relay has stopped reading")
        if kind == Packet.FROM:
            self._from_guest(unpack(VIEWER, data)[0], data[1 + VIEWER.size :])
        elif kind == Packet.ACK:
            self._window.acknowledge(data[1:])
            self._serve_syncs()
            self.output_ready()
        elif kind == Packet.JOIN:
            self._join(*unpack(JOIN, data))
        elif kind == Packet.LEAVE:
            self._remove(*unpack(VIEWER, data))
        else:
            raise ProtocolError("the relay sent an unexpected packet")

    def output_ready(self) -> None:
        ring, size = self._terminal.ring, self._terminal.screen.size
        if self._skimming.guests and self._terminal.is_answering:
            self._skimming.show()
        if not self._following:
            self._offset, self._size = ring.end, size
        while self._window.is_open and (self._offset, self._size) != (ring.end, size):
            if self._offset < ring.start or (
                ring.end - self._offset > CATCH_UP_BYTES and ring.age(self._offset) > _UPLINK_PATIENCE
            ):
                messages = self._snapshot(_CATCH_UP_SCROLLBACK)
                self._offset, self._size = ring.end, size
            else:
                data, self._size = ring.read(self._offset) if self._offset < ring.end else (b"", size)
                messages = [packet(Down.OUTPUT, POSITION.pack(self._offset, *self._size), data)]
                self._offset += len(data)
            for message in messages:
                frame = self._broadcast.seal(message)
                self._window.sent(frame, len(frame))
                self._send(frame)

    def state_changed(self) -> None:
        for guest in list(self._guests.values()):
            guest.tell_state()

    def _join(self, number: int, may_type: bool, nonce: bytes) -> None:
        if number in self._guests or len(self._guests) >= MAX_VIEWERS:
            raise ProtocolError("the relay seated a viewer twice, or too many")
        keys = self._keys if may_type else self._keys.view_only()
        guest = Guest(self._terminal, keys, self._epoch, nonce, self._kind, partial(self._send_direct, number))
        self._guests[number] = guest
        challenge = packet(Packet.CHALLENGE, CHALLENGE.pack(self._epoch, guest.challenge))
        self._send(packet(Packet.TO, VIEWER.pack(number), challenge))

    def _remove(self, number: int) -> None:
        if guest := self._guests.pop(number, None):
            self._following.discard(guest)
            self._skimming.guests.discard(guest)
            guest.leave()

    def _from_guest(self, number: int, frame: bytes) -> None:
        if not (guest := self._guests.get(number)):
            return
        had_asked = guest.wants_sync_from is not None
        try:
            tag = guest.receipts.consumed(frame, frame_cost(frame))
            guest.receive(frame)
        except ProtocolError as error:
            log.warning("Dropped a viewer of %s: %s", self._keys.session_id, error)
            self._remove(number)
            self._send(packet(Packet.DISMISS, VIEWER.pack(number)))
            return
        if tag:
            self._send(packet(Packet.VIEWER_ACK, VIEWER.pack(number), tag))
        if guest in self._skimming.guests:
            if not had_asked and self._terminal.is_answering:
                self._skimming.show()  # the answer may have come while this viewer was drawing
        elif guest.wants_sync_from is not None:
            self._serve_syncs()

    def _send_direct(self, number: int, frame: bytes, then_follow: bool) -> None:
        self._window.sent(frame, len(frame))
        self._send(packet(Packet.TO_AND_FOLLOW if then_follow else Packet.TO, VIEWER.pack(number), frame))

    def _serve_syncs(self) -> None:
        """Bring waiting viewers up to date, then have them follow the broadcast."""
        waiting = [guest for guest in self._guests.values() if guest.wants_sync_from is not None]
        waiting = [guest for guest in waiting if guest not in self._skimming.guests]
        if not waiting or self._sync_timer:
            return
        started = time.monotonic()
        if started < self._next_snapshot_at:
            self._sync_timer = asyncio.get_running_loop().call_later(self._next_snapshot_at - started, self._retry)
            return
        snapshots: dict[int, list[bytes]] = {}
        for guest in waiting:
            if not self._window.is_open:
                break
            is_flooded = self._is_flooded(guest)
            for message in self._catch_up(guest, snapshots, 0 if is_flooded else SCROLLBACK):
                guest.tell(message)
            if is_flooded:
                self._following.discard(guest)
                self._skimming.add(guest)
                continue
            guest.tell(packet(Down.FOLLOW, FOLLOW.pack(self._stream, self._broadcast.counter)), then_follow=True)
            guest.wants_sync_from = None
            self._following.add(guest)
        self._next_snapshot_at = started + (time.monotonic() - started) / _SNAPSHOT_SHARE

    def _retry(self) -> None:
        self._sync_timer = None
        self._serve_syncs()

    def _can_resume(self, guest: Guest) -> bool:
        ring, most = self._terminal.ring, CATCH_UP_BYTES if guest in self._following else RESUME_BYTES
        return max(ring.start, ring.end - most) <= (guest.wants_sync_from or 0) <= ring.end

    def _is_flooded(self, guest: Guest) -> bool:
        ring = self._terminal.ring
        fell_far_behind = guest in self._following and not self._can_resume(guest)
        return fell_far_behind and ring.end > 0 and ring.age(ring.end - 1) < _FLOOD_SECONDS

    def _catch_up(self, guest: Guest, snapshots: dict[int, list[bytes]], history: int) -> Iterator[bytes]:
        ring, offset = self._terminal.ring, guest.wants_sync_from or 0
        if self._can_resume(guest):
            while offset < ring.end:
                data, size = ring.read(offset)
                yield packet(Down.OUTPUT, POSITION.pack(offset, *size), data)
                offset += len(data)
            yield packet(Down.OUTPUT, POSITION.pack(offset, *self._terminal.screen.size))
        else:
            if offset == PICTURE_FIRST and self._terminal.screen.history_rows > _QUICK_SCROLLBACK:
                yield picture_of(self._terminal)
            if history not in snapshots:
                snapshots[history] = self._snapshot(history)
            yield from snapshots[history]

    def _snapshot(self, history: int) -> list[bytes]:
        data = take_snapshot(self._terminal.screen, history)
        position = POSITION.pack(self._terminal.ring.end, *self._terminal.screen.size)
        *parts, last = (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
        return [
            *(packet(Down.SNAPSHOT_PART, position, part) for part in parts),
            packet(Down.SNAPSHOT, position, last),
        ]
