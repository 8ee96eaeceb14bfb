"""ttyd: one process per viewer. A message is one type byte, then its data."""

import json
import select
import subprocess
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmarks.client import SocketClient
from benchmarks.peers.base import SIZE, Peer, Session
from tests.rig.stack import free_port

_DATA, _PAUSE, _RESUME = b"0", b"2", b"3"
# As in ttyd's page: output is counted in blocks, and the marks are numbers of blocks not yet drawn.
_BLOCK, _HIGH_WATER, _LOW_WATER = 100_000, 10, 4
_MOST_READS_AHEAD = 64  # at one go, so that drawing is never starved


class TtydClient(SocketClient):
    def __init__(self, port: int) -> None:
        super().__init__(f"ws://127.0.0.1:{port}/ws", "tty")
        self.send(json.dumps({"AuthToken": "", "columns": SIZE.cols, "rows": SIZE.rows}).encode())

    def handle(self, message: bytes) -> None:
        if message.startswith(_DATA):
            self.show(message[1:])

    def show(self, data: bytes) -> None:
        self.sink.output(data)

    def type(self, keys: bytes) -> None:
        self.send(_DATA + keys)


class PausingClient(TtydClient):
    """Like ttyd's page, it takes all that the socket offers, and asks for a pause when too much is not yet drawn."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self._undrawn: deque[tuple[bytes, bool]] = deque()
        self._in_block = self._blocks = 0

    @property
    def has_backlog(self) -> bool:
        return bool(self._undrawn)

    def read(self) -> None:
        for _ in range(_MOST_READS_AHEAD):
            if not select.select([self], [], [], 0)[0]:
                break
            super().read()
        if self._undrawn:
            data, ends_block = self._undrawn.popleft()
            self.sink.output(data)
            self._blocks -= ends_block
            if ends_block and self._blocks < _LOW_WATER:
                self.send(_RESUME)

    def show(self, data: bytes) -> None:
        self._in_block += len(data)
        self._undrawn.append((data, ends_block := self._in_block > _BLOCK))
        if ends_block:
            self._in_block = 0
            self._blocks += 1
            if self._blocks > _HIGH_WATER:
                self.send(_PAUSE)


class Ttyd(Peer):
    name = "ttyd"
    shares = False
    can_pause = True
    has_page = True

    def version(self) -> str:
        return subprocess.check_output(["ttyd", "--version"], text=True).split()[-1].partition("-")[0]

    @contextmanager
    def session(self, command: Sequence[str]) -> Iterator[Session]:
        port = free_port()
        with self.server(["ttyd", "--writable", "-i", "127.0.0.1", "-p", str(port), *command], port) as ttyd:
            yield Session(
                lambda: TtydClient(port), lambda: [ttyd], lambda: PausingClient(port), f"http://localhost:{port}/"
            )
