"""Holds output back while it may be a secret, and writes a marker in place of each one."""

import heapq
from collections.abc import Iterable

from shellboard.broker.masking.finder import Finder
from shellboard.broker.masking.forms import SHORTEST_SECRET
from shellboard.broker.masking.reader import Span

REDACTED = b"[REDACTED]"

# Noise after the beginning of a secret can be endless. What is held beyond this is released, as by a flush.
_MOST_HELD = 64 * 1024
_MOST_HELD_PER_MATCHED_BYTE = 32  # room for a colour of its own


class Masker:
    """Filters one stream. Whatever is no secret comes out byte for byte, however the stream is cut."""

    def __init__(self, secrets: Iterable[bytes]) -> None:
        self._secrets: set[bytes] = set()
        self._finder = Finder()
        self._spans: list[Span] = []  # a heap of those not yet written
        self._held = bytearray()
        self._written = 0  # the offset of what is held
        self._masked = -1  # where the last marker's span ends
        self._flushed = 0
        self.add(secrets)

    def add(self, secrets: Iterable[bytes]) -> None:
        """Mask these too, from here on. A secret of under four bytes is ignored."""
        if new := {secret for secret in secrets if len(secret) >= SHORTEST_SECRET} - self._secrets:
            self._finder.add(new)
            self._secrets |= new

    def feed(self, data: bytes) -> bytes:
        """Return what is settled, and hold back what may begin or continue a secret."""
        for span in self._finder.find(data, self._flushed):
            heapq.heappush(self._spans, span)
        self._held += data
        output = self._release(self._finder.undecided)
        if len(self._held) > _MOST_HELD + _MOST_HELD_PER_MATCHED_BYTE * self._finder.matched:
            output += self.flush()
        return output

    def flush(self) -> bytes:
        """Release all that is held. If it turns out to have begun a secret, the rest of that is still masked."""
        self._flushed = self._written + len(self._held)
        return self._release(self._flushed) if self._held else b""

    def finish(self) -> bytes:
        """End the stream: what is held was no whole secret."""
        return self.flush()

    def _release(self, until: int) -> bytes:
        output: list[bytes | bytearray] = []
        while self._spans and self._spans[0][0] <= until:
            start, end = heapq.heappop(self._spans)
            if end > self._written:
                shares_marker = start < self._written == self._masked
                if not shares_marker:
                    output += [self._take(start), REDACTED]
                self._take(end)
                self._masked = end
        output.append(self._take(until))
        return b"".join(output)

    def _take(self, until: int) -> bytearray:
        count = max(until - self._written, 0)
        taken = self._held[:count]
        del self._held[:count]
        self._written += count
        return taken
