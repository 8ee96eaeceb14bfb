"""Reading a PTY's output: at once when it trickles, ahead in a thread when it floods, and slowly beside a typist."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from shellboard.protocol.messages import CHUNK

_READ_SIZE = 4096  # the most that one read of a PTY gives on Linux
_TRICKLE = 256  # after a read this short, more is unlikely to be waiting
_TURN_SECONDS = 0.0003  # Linux makes a read wait for output that is on its way, and keys would wait too
_FLOOD_BYTES = 256 * 1024  # with no break
_LULL_SECONDS = 0.0002
_TYPING_SECONDS = 0.5
_REST_SECONDS = 0.001  # between two reads, while someone types in another terminal
_MAX_FINAL_READS = 4096  # a child that outlives the process may never stop writing


class PtyReader:
    _favoured: "tuple[PtyReader | None, float]" = (None, 0.0)

    def __init__(self, master: int, on_output: Callable[[bytes], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._master = master
        self._on_output = on_output
        self._is_paused = self._is_ahead = False
        self._when_done: Callable[[], None] | None = None
        self._unbroken = 0
        self._listen()

    def favour(self) -> None:
        """A person is typing here, so floods in the broker's other terminals make room for the echo."""
        PtyReader._favoured = (self, time.monotonic() + _TYPING_SECONDS)

    def pause(self) -> None:
        """Up to two chunks that were already read may still come."""
        if not self._is_paused and not self._when_done:
            self._is_paused = True
            self._loop.remove_reader(self._master)

    def resume(self) -> None:
        if self._is_paused:
            self._is_paused = False
            self._listen()

    def finish(self, when_done: Callable[[], None]) -> None:
        """Pass on what is left. After that the PTY may be closed."""
        self._when_done = when_done
        self._loop.remove_reader(self._master)
        if not self._is_ahead:
            for _ in range(_MAX_FINAL_READS):
                if not self._pass_on():
                    break
            when_done()

    @property
    def _is_wanted(self) -> bool:
        return not (self._is_paused or self._when_done)

    @property
    def _is_in_the_way(self) -> bool:
        favoured, until = PtyReader._favoured
        return favoured is not self and time.monotonic() < until

    def _listen(self) -> None:
        if self._is_wanted and not self._is_ahead:
            self._loop.add_reader(self._master, self._readable)

    def _readable(self) -> None:
        deadline = time.monotonic() + _TURN_SECONDS
        if self._pass_on() < _TRICKLE:
            self._unbroken = 0
        elif self._is_in_the_way:
            self._loop.remove_reader(self._master)
            self._loop.call_later(_REST_SECONDS, self._listen)
        elif self._unbroken > _FLOOD_BYTES and self._is_wanted:
            self._loop.remove_reader(self._master)
            self._is_ahead, self._unbroken = True, 0
            try:
                threading.Thread(target=self._read_ahead, daemon=True).start()
            except RuntimeError:  # the user has no thread to spare
                self._caught_up()
        else:
            # Each piece is passed on before the next is read, since the kernel refills its buffer meanwhile.
            while self._is_wanted and time.monotonic() < deadline:
                if self._pass_on() < _READ_SIZE // 2:
                    self._unbroken = 0
                    break

    def _pass_on(self) -> int:
        if data := self._read():
            self._unbroken += len(data)
            self._on_output(data)
        elif data is not None:
            self.pause()
        return len(data or b"")

    def _read(self) -> bytes | None:
        """None if nothing is waiting, and no bytes if nothing more can come."""
        try:
            return os.read(self._master, _READ_SIZE)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def _read_ahead(self) -> None:
        """Most of a read is waiting for the kernel. The event loop spends that time on the chunk before."""
        room, is_flooding = threading.Semaphore(), True
        with suppress(RuntimeError):  # the broker has stopped
            while is_flooding and self._is_wanted and not self._is_in_the_way:
                parts = self._read_chunk()
                is_flooding = len(parts) == CHUNK // _READ_SIZE
                room.acquire()
                self._loop.call_soon_threadsafe(self._deliver, b"".join(parts), room)
            self._loop.call_soon_threadsafe(self._caught_up)

    def _read_chunk(self) -> list[bytes]:
        parts: list[bytes] = []
        while len(parts) < CHUNK // _READ_SIZE:
            if (data := self._read()) is None:
                time.sleep(_LULL_SECONDS)
                data = self._read()
            if not data:
                break
            parts.append(data)
        return parts

    def _deliver(self, data: bytes, room: threading.Semaphore) -> None:
        try:
            if data:
                self._on_output(data)
        finally:
            room.release()

    def _caught_up(self) -> None:
        self._is_ahead = False
        if self._when_done:
            self.finish(self._when_done)
        else:
            self._listen()
