"""The filter in front of an interactive terminal.

Where its output pauses never depends on whether something looks like the start of a secret, or an agent could guess one
piece by piece. So it lets go of everything at once, or in a flood stays a fixed distance behind.
"""

import asyncio
from collections.abc import Callable

from shellboard.broker.masking import Masker

_ECHO_BYTES = 256
_QUIET_SECONDS = 0.004
_TRICKLE_SECONDS = 0.1  # output that is never quiet, and no flood, is let go this often
_DISTANCE = 128 * 1024  # more than the masker holds back


class ShellFilter:
    def __init__(self, show: Callable[[bytes], None]) -> None:
        self.masker = Masker(())
        self._show = show
        self._loop = asyncio.get_running_loop()
        self._filtered = bytearray()
        self._behind = 0  # in the program's bytes
        self._shown_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def feed(self, data: bytes) -> None:
        now = self._loop.time()
        is_echo = not self._timer and len(data) < _ECHO_BYTES and b"\n" not in data
        if self._timer:
            self._timer.cancel()
        else:
            self._shown_at = now
        self._filtered += self.masker.feed(data)
        self._behind += len(data)
        if (count := self._behind - _DISTANCE) > 0:
            self._show(bytes(self._filtered[:count]))
            del self._filtered[:count]
            self._behind, self._shown_at = _DISTANCE, now
        waited = now - self._shown_at
        if is_echo or waited > _TRICKLE_SECONDS * (1 if data.endswith(b"\n") else 5):
            self.flush()
        else:
            self._timer = self._loop.call_later(_QUIET_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        data, self._filtered, self._behind, self._timer = bytes(self._filtered), bytearray(), 0, None
        self._show(data + self.masker.flush())
