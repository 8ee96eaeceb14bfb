"""Flow control for one hop: a sender's window, and the receipts that open it."""

from collections import deque

from shellboard.protocol import ProtocolError
from shellboard.protocol.frames import TAG_SIZE

ACK_EVERY = 32 * 1024  # keystrokes then cost no acknowledgement of their own
_LEAST_COST = 512  # bounds how many tags a window remembers


def frame_cost(frame: bytes) -> int:
    """A frame counts as what it unpacks to, since drawing it is what takes a viewer time."""
    if len(frame) < 2 + TAG_SIZE:
        raise ProtocolError("a frame is cut short")
    return max(frame[1] << 10, len(frame), _LEAST_COST)


class Window:
    def __init__(self, size: int) -> None:
        self._size = size
        self._unacknowledged: deque[tuple[bytes, int]] = deque()
        self.used = 0

    @property
    def is_open(self) -> bool:
        return self.used < self._size

    def sent(self, frame: bytes, cost: int) -> None:
        self._unacknowledged.append((frame[-TAG_SIZE:], cost))
        self.used += cost

    def acknowledge(self, tag: bytes) -> None:
        """Release every frame up to the one with this tag, which only a reader of it can know."""
        while self._unacknowledged:
            sent_tag, cost = self._unacknowledged.popleft()
            self.used -= cost
            if sent_tag == tag:
                return
        raise ProtocolError("an acknowledgement names no frame that was sent")


class Receipts:
    def __init__(self) -> None:
        self._owed = 0

    def consumed(self, frame: bytes, cost: int) -> bytes | None:
        """The tag to acknowledge, when one is due."""
        self._owed += cost
        if self._owed < ACK_EVERY:
            return None
        self._owed = 0
        return frame[-TAG_SIZE:]
