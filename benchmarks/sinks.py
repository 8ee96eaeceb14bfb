"""What a viewer does with terminal bytes: look for a marker in them, or check every one."""

import time

from benchmarks import BenchmarkError

_DRAW_RATE = 1e6
_DRAW_SIZE = 4096
_CATCH_UP_SECONDS = 0.002  # makes up for sleeps that overran, but not for idle time


class Sink:
    """Ignores everything."""

    done = False
    has_gap = False
    received = 0

    def output(self, data: bytes) -> None:
        pass

    def snapshot(self, data: bytes) -> None:
        """A picture of the screen came in place of some output."""
        self.has_gap = True
        self.output(data)


class Finder(Sink):
    """Done once the marker has passed, even if it was split between messages."""

    def __init__(self, marker: bytes) -> None:
        self._marker = marker
        self._tail = b""

    def output(self, data: bytes) -> None:
        self.received += len(data)
        keep = len(self._marker)
        if self._marker in self._tail + data[:keep] or self._marker in data:
            self.done = True
        self._tail = (self._tail + data[-keep:])[-keep:]


class SlowScreen(Finder):
    """Draws 1 MB a second, snapshots included."""

    done_at: float | None = None
    _drawn_at = 0.0

    def output(self, data: bytes) -> None:
        for start in range(0, len(data), _DRAW_SIZE):
            piece = data[start : start + _DRAW_SIZE]
            self._drawn_at = max(self._drawn_at, time.monotonic() - _CATCH_UP_SECONDS) + len(piece) / _DRAW_RATE
            time.sleep(max(self._drawn_at - time.monotonic(), 0))
            super().output(piece)
            if self.done and not self.done_at:
                self.done_at = time.monotonic()
            self.piece_drawn()

    def piece_drawn(self) -> None:
        pass


class Checker(Sink):
    """Done once exactly the expected bytes have come. Only a gap that the peer announces is not an error."""

    def __init__(self, expected: bytes, ending: bytes) -> None:
        """After a gap nothing can be compared, and `ending` shows when the output is over."""
        self._expected = expected
        self._after_gap = Finder(ending)

    def output(self, data: bytes) -> None:
        if self.has_gap:
            self._after_gap.output(data)
            self.done = self._after_gap.done
        elif self._expected.startswith(data, self.received):
            self.received += len(data)
            self.done = self.received == len(self._expected)
        else:
            raise BenchmarkError(self._describe(data))

    def _describe(self, data: bytes) -> str:
        due = self._expected[self.received : self.received + len(data)]
        at = next(index for index in range(len(data)) if data[index] != (due[index] if index < len(due) else None))
        return f"byte {self.received + at} is wrong: got {data[at : at + 20]!r}, expected {due[at : at + 20]!r}"
