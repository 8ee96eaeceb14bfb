"""Viewers that a flood has left behind. They get pictures of the screen, one at a time, so nothing queues."""

import asyncio
from collections.abc import Callable

from shellboard.broker.guest import Guest
from shellboard.broker.terminal import Terminal
from shellboard.protocol.messages import CHUNK, POSITION, Down
from shellboard.protocol.packets import packet
from shellboard.screen.snapshot import take_picture

_PICTURE_SECONDS = 0.05
_FLOOD_BYTES = 16 * 1024  # between two pictures; with less, the flood is over


def picture_of(terminal: Terminal) -> bytes:
    position = POSITION.pack(terminal.ring.end, *terminal.screen.size)
    return packet(Down.PICTURE, position, take_picture(terminal.screen, CHUNK))


class Skimming:
    def __init__(self, terminal: Terminal, may_send: Callable[[], bool], ended: Callable[[], None]) -> None:
        self._terminal = terminal
        self._may_send = may_send
        self._ended = ended
        self._timer: asyncio.TimerHandle | None = None
        self.guests: set[Guest] = set()

    def add(self, guest: Guest) -> None:
        self.guests.add(guest)
        self._ask_again(guest)
        if not self._timer:
            self._wait()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def show(self) -> list[Guest]:
        """Only to those who have drawn their last picture and asked again."""
        ready = [guest for guest in self.guests if guest.wants_sync_from is not None]
        if not ready or not self._may_send():
            return []
        picture = picture_of(self._terminal)
        for guest in ready:
            guest.tell(picture)
        return ready

    def _wait(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_PICTURE_SECONDS, self._next, self._terminal.ring.end)

    def _next(self, offset_before: int) -> None:
        self._timer = None
        if not self.guests or self._terminal.ring.end - offset_before < _FLOOD_BYTES:
            self.guests.clear()
            self._ended()
            return
        for guest in self.show():
            self._ask_again(guest)
        self._wait()

    def _ask_again(self, guest: Guest) -> None:
        guest.wants_sync_from = None
        guest.tell(packet(Down.ASK_AGAIN))
