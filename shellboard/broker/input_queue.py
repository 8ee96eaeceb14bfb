"""Input on its way into a PTY, which takes it only as fast as the program reads."""

from collections import deque
from collections.abc import Callable

from shellboard.broker.pty import Pty
from shellboard.screen.modes import PASTE_END, PASTE_START

_MAX_WAITING_REPLIES = 256  # a program that asks and never reads must not grow the queue

Done = Callable[[int], None]


class InputQueue:
    def __init__(self, pty: Pty) -> None:
        self._pty = pty
        self._waiting: deque[tuple[bytes, Done | None]] = deque()
        self._tail = b""
        self._in_paste = False

    @property
    def is_backed_up(self) -> bool:
        return bool(self._waiting)

    def put(self, data: bytes, done: Done) -> None:
        """`done` is told of every byte, when it has been written or dropped."""
        self._add(data, done)

    def reply(self, data: bytes) -> None:
        if data and len(self._waiting) < _MAX_WAITING_REPLIES:
            self._add(data, None)

    def end_paste(self) -> None:
        """Its sender has gone. A program shows nothing of a paste until it ends."""
        if self._is_in_paste_after(b"".join(data for data, _ in self._waiting)):
            self._add(PASTE_END, None)

    def drop(self) -> None:
        """Forget what the program has not read, here and in the kernel."""
        dropped, self._waiting = self._waiting, deque()
        self._pty.when_writable(None)
        self._pty.discard_unread_input()
        for data, done in dropped:
            if done:
                done(len(data))
        if self._in_paste:
            self.reply(PASTE_END)  # or the program would take all later typing for pasted text

    def _add(self, data: bytes, done: Done | None) -> None:
        self._waiting.append((data, done))
        if len(self._waiting) == 1 and not self._write():
            self._pty.when_writable(self._writable)

    def _writable(self) -> None:
        if self._write():
            self._pty.when_writable(None)

    def _write(self) -> bool:
        while self._waiting:
            data, done = self._waiting.popleft()
            taken = self._pty.write(data)
            if taken < len(data):
                self._waiting.appendleft((data[taken:], done))
            self._follow_paste(data[:taken])
            if done:
                done(taken)
            if taken < len(data):
                return False
        return True

    def _follow_paste(self, written: bytes) -> None:
        self._in_paste = self._is_in_paste_after(written)
        self._tail = (self._tail + written)[1 - len(PASTE_END) :]

    def _is_in_paste_after(self, data: bytes) -> bool:
        recent = self._tail + data
        start, end = recent.rfind(PASTE_START), recent.rfind(PASTE_END)
        return self._in_paste if start == end else start > end
