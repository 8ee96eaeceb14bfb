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
        recent = self._tail + written
        start, end = recent.rfind(PASTE_START), recent.rfind(PASTE_END)
        if start != end:
            self._in_paste = start > end
        self._tail = recent[1 - len(PASTE_END) :]
