"""`run --foreground` into a pipe or a file. That is the caller's output, not a viewer, so none is skipped."""

import asyncio
import re

from shellboard.broker.lease import Kind, Participant
from shellboard.broker.terminal import Terminal
from shellboard.waiting import until_one_ends

_HIGH_WATER = 256 * 1024
_PIECE = 500  # well within the longest line that any kernel keeps
_END_OF_FILE = b"\x04"
_CONTROL = re.compile(rb"[\x00-\x09\x0b-\x1f\x7f]")


class Pipe:
    def __init__(self, terminal: Terminal) -> None:
        """Made before the process starts, which then waits until `serve` has somewhere to put its output."""
        self._terminal = terminal
        self._caller = Participant("Standard input", Kind.DESK, terminal.screen.size)
        self._offset = 0
        self._writer: asyncio.StreamWriter | None = None
        self._backed_up = asyncio.Event()
        terminal.listeners.append(self)

    def output_ready(self) -> None:
        ring = self._terminal.ring
        while self._writer and self._offset < ring.end and not self._writer.is_closing():
            data, _ = ring.read(self._offset)
            self._offset += len(data)
            self._writer.write(data)
        waiting = self._writer.transport.get_write_buffer_size() if self._writer else ring.end
        if waiting > _HIGH_WATER and self._terminal.pty:
            self._terminal.pty.reader.pause()
            self._backed_up.set()

    def state_changed(self) -> None:
        pass

    def close(self) -> None:
        self._terminal.listeners.remove(self)
        self._resume()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self.output_ready()
        await until_one_ends(self._terminal.exited.wait(), self._pass_input(reader), self._resume_when_drained(writer))

    async def _resume_when_drained(self, writer: asyncio.StreamWriter) -> None:
        while await self._backed_up.wait():
            await writer.drain()
            self._backed_up.clear()
            self._resume()

    async def _pass_input(self, reader: asyncio.StreamReader) -> None:
        sent = False
        while data := await reader.read(_PIECE):
            sent = True
            await self._type(data, quoted=True)
        # Input that was empty from the start, as under cron, must not end a shell meant for its link.
        if sent:
            await self._type(_END_OF_FILE, quoted=False)
        await asyncio.Future()  # output goes on

    async def _type(self, data: bytes, *, quoted: bool) -> None:
        if quoted and self._terminal.pty and self._terminal.pty.silence_line_editing():
            # The kernel would act on control characters, and cut a long line short unless it is pushed on.
            data = _CONTROL.sub(b"\x16\\g<0>", data) + (b"" if data.endswith(b"\n") else _END_OF_FILE)
        caller = self._caller
        taken: asyncio.Queue[int] = asyncio.Queue()
        self._terminal.write(caller, data, taken.put_nowait)
        left = len(data)
        while left:
            left -= await taken.get()
        self._terminal.release(caller)

    def _resume(self) -> None:
        if self._terminal.pty:
            self._terminal.pty.reader.resume()
