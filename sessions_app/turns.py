"""Teams take turns at a node. A host sends more only when it is acknowledged, so that is what they queue for."""

import asyncio
from collections import deque
from uuid import UUID

from sessions_app import hub
from shellboard.protocol import ProtocolError
from shellboard.protocol.packets import Packet
from shellboard.protocol.window import ACK_EVERY

MOST_AHEAD = 32 * 1024 * 1024  # twice what an honest host sends beyond its window

_queues: dict[UUID | None, deque[tuple["FairHost", bytes]]] = {}
_tasks: set[asyncio.Task[None]] = set()


class FairHost:
    """A host's socket. However many sessions a team floods, it gets one acknowledgement per pass of the event loop."""

    def __init__(self, socket: hub.Socket, team: UUID | None) -> None:
        self.socket = socket
        self.waiting = 0
        self._team = team

    def send(self, data: bytes) -> None:
        if data[0] != Packet.ACK:
            return self.socket.send(data)
        if self.waiting * ACK_EVERY >= MOST_AHEAD:
            raise ProtocolError(f"a host sent {MOST_AHEAD >> 20} MiB more than its window allows")
        if self._team not in _queues:
            _queues[self._team] = deque()
            _tasks.add(task := asyncio.create_task(_serve(self._team)))
            task.add_done_callback(_tasks.discard)
        self.waiting += 1
        return _queues[self._team].append((self, data))

    def close(self) -> None:
        self.socket.close()


async def _serve(team: UUID | None) -> None:
    while _queues[team]:
        host, acknowledgement = _queues[team].popleft()
        host.waiting -= 1
        host.socket.send(acknowledgement)
        await hub.flush()
        await asyncio.sleep(0)
    del _queues[team]
