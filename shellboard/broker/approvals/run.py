"""One run of an approved command: on a PTY of its own, at most once, and only ever seen through the filter."""

import asyncio
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from shellboard.broker.approvals.command import Command
from shellboard.broker.approvals.injection import inject, remove_files
from shellboard.broker.approvals.ledger import RunEntry
from shellboard.broker.changes import Changes
from shellboard.broker.masking import Masker
from shellboard.broker.process_tree import Leader, end_tree
from shellboard.broker.pty import Pty
from shellboard.errors import UserError
from shellboard.protocol.credentials import ACTIVE
from shellboard.protocol.encoding import field, from_base64, to_base64
from shellboard.protocol.lockbox import lock, unlock
from shellboard.protocol.messages import Size
from shellboard.text import now_ms
from shellboard.waiting import at_most

KEPT_OUTPUT = 256 * 1024
_SIZE = Size(50, 200)


class Order(NamedTuple):
    command: Command
    hashes: dict[str, str]  # of its files, when it was drafted
    secrets: dict[str, str]
    show: Callable[[bytes], None]
    verbatim: bool  # line ends stay as the program wrote them, for a pipe


class Run:
    def __init__(self, entry: RunEntry, key: bytes, changed: Callable[[], None]) -> None:
        self.entry = entry
        self.changes = Changes()
        self.when_over: Callable[[], None] = lambda: None
        self.also_masked: list[bytes] = []  # what earlier runs bound to its terminal
        self._key = key
        self._changed = changed
        self._output: bytearray | None = None  # while it runs
        self._dropped = 0
        self._read_up_to: int | None = None  # by a reader who must miss nothing
        self._pty: Pty | None = None
        self._stop = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def is_over(self) -> bool:
        return self.entry.state not in ACTIVE

    def describe(self) -> dict[str, Any]:
        entry = self.entry
        times = {f"{name}_unix_ms": getattr(entry, name) for name in ("created_at", "started_at", "finished_at")}
        outcome = {"state": entry.state, "result_status": entry.result, "exit_code": entry.exit_code}
        return {"id": entry.id, "approval_id": entry.draft, **outcome, **times}

    def output(self) -> tuple[int, bytes | bytearray]:
        """What is kept of it, and the offset at which that starts."""
        if self._output is not None or not self.entry.output:
            return self._dropped, self._output or b""
        kept = unlock(self._key, "output", self.entry.output)
        return field(kept, "start", int), from_base64(field(kept, "data", str))

    def hold_from(self, offset: int | None) -> None:
        """The program waits for this reader. None lets go."""
        self._read_up_to = offset
        if self._pty and not self.is_over:
            self._pty.reader.resume()
        elif offset is None and self.entry.output:
            self._output = None

    def start(self, order: Order) -> None:
        self._output = bytearray()
        self._task = asyncio.create_task(self._run(order))

    async def cancel(self) -> None:
        self._stop.set()
        await self.changes.until(lambda: self.is_over, 10)

    async def interrupt(self) -> None:
        """The broker is stopping, or an earlier one did."""
        if entry := None if self.is_over else self.entry:
            if self._task:
                self._task.cancel()
            await end_tree(entry.id, Leader(entry.pid, entry.pid_started_at or 0) if entry.pid else None)
            self._finish("interrupted", "interrupted")

    async def _run(self, order: Order) -> None:
        command, hashes, secrets, show, verbatim = order
        entry, masker = (
            self.entry,
            await asyncio.to_thread(Masker, [*self.also_masked, *map(str.encode, secrets.values())]),
        )

        def keep(filtered: bytes) -> None:
            self._keep(filtered)
            show(filtered)

        def exited(exit_code: int) -> None:
            entry.exit_code = exit_code
            self._stop.set()

        try:
            if (now := await asyncio.to_thread(command.hashes)) != hashes:
                paths = ", ".join(path for path in now | hashes if now.get(path) != hashes.get(path))
                keep(f"Not run: this changed after it was drafted: {paths}\r\n".encode())
                return self._finish("failed", "files_changed")
            if self._stop.is_set():
                return self._finish("cancelled", "cancelled")
            entry.state, entry.started_at = "running", now_ms()
            entry.save()  # first, so that no start goes unrecorded
            launch, stdin = inject(command, secrets, entry.id)
            try:
                self._pty = Pty(
                    launch,
                    entry.id,
                    _SIZE,
                    lambda data: keep(masker.feed(data)),
                    exited,
                    stdin=stdin,
                    verbatim=verbatim,
                )
            finally:
                os.close(stdin)
        except (UserError, OSError) as error:
            keep(masker.feed(f"Not run: {error}\r\n".encode()) + masker.finish())
            return self._finish("failed", "not_started")
        entry.pid, entry.pid_started_at = self._pty.leader
        self._note_change()
        await at_most(command.timeout, self._stop.wait())
        exit_code, was_stopped = entry.exit_code, self._stop.is_set()
        await end_tree(entry.id, self._pty.leader, recent=True)  # also after an exit: a child may have the secret
        await self._pty.closed(1)
        keep(masker.finish())
        if exit_code is not None:
            return self._finish(*(("failed", "exit_status") if exit_code else ("succeeded", "ok")))
        return self._finish(*(("cancelled", "cancelled") if was_stopped else ("failed", "timeout")))

    def _keep(self, data: bytes) -> None:
        if self._output is None or not data:
            return
        self._output += data
        spare = len(self._output) - KEPT_OUTPUT
        if self._read_up_to is not None:
            spare = min(spare, self._read_up_to - self._dropped)
            if self._pty and len(self._output) - spare > 2 * KEPT_OUTPUT:
                self._pty.reader.pause()
        if spare > 0:
            del self._output[:spare]
            self._dropped += spare
        self.changes.announce()

    def _finish(self, state: str, result: str) -> None:
        entry, (start, output) = self.entry, self.output()
        remove_files(entry.id)
        kept = bytes(output[-KEPT_OUTPUT:])
        entry.output = lock(self._key, "output", start=start + len(output) - len(kept), data=to_base64(kept))
        entry.state, entry.result, entry.finished_at = state, result, now_ms()
        self.hold_from(self._read_up_to)
        self.when_over()
        self._note_change()

    def _note_change(self) -> None:
        self.entry.save_if_possible()
        self.changes.announce()
        self._changed()
