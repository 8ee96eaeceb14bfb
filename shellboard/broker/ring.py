"""A terminal's recent output, numbered by offset."""

import time
from bisect import bisect_right
from dataclasses import dataclass

from shellboard.protocol.messages import CHUNK, Size

CAPACITY = 4 * 1024 * 1024  # rides out a stall of the uplink in a flood
_MERGE_BELOW = 4096  # bounds the number of pieces when output comes a byte at a time
_MAX_PIECES = 4096


@dataclass(slots=True)
class _Piece:
    offset: int
    data: bytes
    size: Size  # what the terminal measured when the program wrote it
    written_at: float


class Ring:
    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._pieces: list[_Piece] = []
        self.end = 0

    @property
    def start(self) -> int:
        return self._pieces[0].offset if self._pieces else self.end

    def append(self, data: bytes, size: Size) -> None:
        last = self._pieces[-1] if self._pieces else None
        if last and last.size == size and len(last.data) + len(data) < _MERGE_BELOW:
            last.data += data
            last.written_at = time.monotonic()
        else:
            self._pieces.append(_Piece(self.end, data, size, time.monotonic()))
        self.end += len(data)
        while self.end - self.start > self._capacity or len(self._pieces) > _MAX_PIECES:
            del self._pieces[0]

    def read(self, offset: int) -> tuple[bytes, Size]:
        """Up to one message of output from `offset`, all of it written at one size."""
        index = self._index(offset)
        first = self._pieces[index]
        parts = [first.data[offset - first.offset :][:CHUNK]]
        length = len(parts[0])
        for later in range(index + 1, len(self._pieces)):
            piece = self._pieces[later]
            length += len(piece.data)
            if piece.size != first.size or length > CHUNK:
                break
            parts.append(piece.data)
        return b"".join(parts), first.size

    def between(self, start: int, end: int) -> bytes:
        data = b""
        while start + len(data) < end:
            data += self.read(start + len(data))[0]
        return data[: end - start]

    def age(self, offset: int) -> float:
        return time.monotonic() - self._pieces[self._index(offset)].written_at

    def _index(self, offset: int) -> int:
        if not self.start <= offset < self.end:
            raise IndexError(f"offset {offset} is not in the ring")
        return bisect_right(self._pieces, offset, key=lambda piece: piece.offset) - 1
