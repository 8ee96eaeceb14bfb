"""This process's rooms, and the sockets in them. No frame waits for a thread or a database here."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from accounts.sockets import Send
from shellboard.protocol.room import Room

_rooms: dict[str, Room] = {}
_occupants: Counter[str] = Counter()
_unflushed: deque["Socket"] = deque()


class Socket:
    """A room's calls cannot wait, so what they send is held until `flush`."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._outbox: deque[bytes | None] = deque()
        self.closed = False

    def send(self, data: bytes | None) -> None:
        if not self.closed:
            if not self._outbox:
                _unflushed.append(self)
            self._outbox.append(data)

    def close(self) -> None:
        self.send(None)
        self.closed = True

    async def flush(self) -> None:
        while self._outbox:
            data = self._outbox[0]
            try:
                await self._send({"type": "websocket.send", "bytes": data} if data else {"type": "websocket.close"})
            except Exception:  # noqa: BLE001 - whatever one dead socket raises, the others must be served
                self.closed = True
                self._outbox.clear()
            else:
                self._outbox.popleft()


async def flush() -> None:
    while _unflushed:
        await _unflushed.popleft().flush()


@contextmanager
def room_of(session_id: str) -> Iterator[Room]:
    room = _rooms.setdefault(session_id, Room())
    _occupants[session_id] += 1
    try:
        yield room
    finally:
        _occupants[session_id] -= 1
        if not _occupants[session_id]:
            del _rooms[session_id], _occupants[session_id]


def hosted_room(session_id: str) -> Room | None:
    room = _rooms.get(session_id)
    return room if room and room.host else None


def census() -> tuple[int, int]:
    hosted = [room for room in list(_rooms.values()) if room.host]
    return len(hosted), sum(len(room.seats) for room in hosted)
