"""One terminal: a PTY, its emulated screen, its recent output and its lease, joined up."""

import asyncio
import time
from pathlib import Path
from typing import Protocol

from shellboard.broker.input_queue import Done, InputQueue
from shellboard.broker.launch import Launch
from shellboard.broker.lease import Kind, Lease, Participant
from shellboard.broker.process_tree import end_tree
from shellboard.broker.pty import Pty
from shellboard.broker.ring import Ring
from shellboard.broker.shell_filter import ShellFilter
from shellboard.errors import UserError
from shellboard.protocol.messages import Size
from shellboard.screen.emulator import Emulator
from shellboard.screen.replies import honest_reply
from shellboard.screen.status import ANSWER, QUERY, ProgramStatus

SCROLLBACK = 1000
CTRL_C = b"\x03"
_GATHER_SECONDS = 0.016  # fuller frames compress better, and a screen is drawn no more often
_GATHER_BYTES = 60 * 1024
_ECHO_SECONDS = 0.05  # output this soon after a key is sent without gathering
_ECHO_FRAMES = 3  # an echo, then what the line printed, then a prompt
_WHOLE_ANSWER = 256  # after a longer piece, the rest of this turn's reading is waited for
_INTERRUPT_FRAMES = 16  # the end of a flood comes before the prompt


class Listener(Protocol):
    def output_ready(self) -> None: ...
    def state_changed(self) -> None: ...


class Terminal:
    def __init__(self, session_id: str, name: str, size: Size) -> None:
        self._loop = asyncio.get_running_loop()
        self._session_id = session_id
        self._input: InputQueue | None = None
        self._gathering: asyncio.TimerHandle | None = None
        self._answering: asyncio.Handle | None = None
        self._lapse: asyncio.TimerHandle | None = None
        self._closing: asyncio.Task[None] | None = None
        self._announced = (0, 0.0)  # offset, time
        self._echo = (0, 0.0)  # frames, until
        self._state_pending = False
        self._output_at = time.monotonic()
        self._is_shell = False
        self._status_from: int | None = None
        self._filter: ShellFilter | None = None
        self.secrets: set[bytes] = set()
        self.status = ProgramStatus()
        self.name = name
        self.pty: Pty | None = None
        self.screen = Emulator(size, SCROLLBACK)
        self.ring = Ring()
        self.lease = Lease()
        self.participants: list[Participant] = []
        self.listeners: list[Listener] = []
        self.exit_code: int | None = None
        self.interrupted = False  # then its exit status is the broker's doing, not an outcome
        self.exited = asyncio.Event()

    @property
    def is_answering(self) -> bool:
        """A key was pressed a moment ago."""
        return time.monotonic() < self._echo[1]

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._output_at

    @property
    def was_ended(self) -> bool:
        """By a person or the broker, not by itself."""
        return self._closing is not None

    @property
    def input_is_backed_up(self) -> bool:
        return bool(self._input and self._input.is_backed_up)

    def mask(self, secrets: list[bytes]) -> None:
        """From now until it closes."""
        self.secrets |= set(secrets)
        if secrets:
            self._filter = self._filter or ShellFilter(self.show)
            self._filter.masker.add(secrets)

    def program_status(self) -> tuple[str, str] | None:
        """A program that was killed cannot clear its own."""
        if self.pty and self.status.current and self.pty.foreground_group() != self._status_from:
            self.status.clear()
        return self.status.current

    def start(self, launch: Launch) -> Pty:
        if self._closing:
            raise UserError("The session was ended before its command had started.")
        self.pty = Pty(launch, self._session_id, self.screen.size, self._output, self.mark_exited)
        self._is_shell = Path(launch.command[0]).name.endswith("sh") and "-c" not in launch.command
        self._input = queue = InputQueue(self.pty)
        self.screen.on_reply(lambda reply: queue.reply(honest_reply(reply)))
        self.screen.on_unknown_command(self._command)
        return self.pty

    def close(self) -> asyncio.Task[None]:
        """End the whole process tree."""
        if not self._closing or self._closing.done():
            self._closing = asyncio.create_task(
                end_tree(self._session_id, self.pty.leader if self.pty else None, recent=True)
            )
        return self._closing

    def mark_exited(self, exit_code: int) -> None:
        if self._filter:
            self._filter.flush()
        self.exit_code = exit_code
        self.lease.holder = None
        self._announce()
        self._state_changed()
        self.exited.set()

    def rename(self, name: str) -> None:
        self.name = name
        self._state_changed()

    def join(self, who: Participant) -> None:
        self.participants.append(who)
        if who.kind is Kind.DESK and not self.lease.holder:
            self.take(who)
        self._state_changed()

    def leave(self, who: Participant) -> None:
        self.participants.remove(who)
        if self._input and self.lease.last_holder is who:
            self._input.end_paste()
        self.release(who)
        self._state_changed()

    def write(self, who: Participant, data: bytes, done: Done, turn: int | None = None) -> None:
        if self.claim(who, turn) and self._input:
            if data == CTRL_C and self._input.is_backed_up:
                self._input.drop()  # it must not wait behind a paste that the program is not reading
            self._echo = (_INTERRUPT_FRAMES if data == CTRL_C else _ECHO_FRAMES, time.monotonic() + _ECHO_SECONDS)
            self._input.put(data, done)
        else:
            done(len(data))

    def interrupt(self, who: Participant) -> None:
        if self.claim(who) and self._input:
            self._input.drop()
            self.write(who, CTRL_C, lambda _: None)

    def resize(self, who: Participant, size: Size) -> None:
        """Anyone may say what size suits them. Only the holder's is applied."""
        who.size = size
        if self.lease.holder is who or (who.kind is Kind.DESK and not self.lease.holder):
            self._set_size(size)

    def claim(self, who: Participant, turn: int | None = None) -> bool:
        before = (self.lease.holder, self.lease.turn)
        if self.exit_code is not None or not self.lease.claim(who, time.monotonic(), turn):
            return False
        self._after_lease(who, *before)
        return True

    def take(self, who: Participant) -> None:
        if self.exit_code is None:
            before = (self.lease.holder, self.lease.turn)
            self.lease.take(who, time.monotonic())
            self._after_lease(who, *before)

    def release(self, who: Participant) -> None:
        if self.lease.holder is not who:
            return
        self.lease.release(who)
        if desks := [other for other in self.participants if other.kind is Kind.DESK]:
            self._set_size((who if who in desks else desks[-1]).size)
        self._state_changed()

    def _after_lease(self, who: Participant, holder_before: Participant | None, turn_before: int) -> None:
        if holder_before is who:
            return
        if self._input and self.lease.turn != turn_before and (holder_before or self._input.is_backed_up):
            self._input.drop()
        self._set_size(who.size)
        self._state_changed()
        if not self._lapse:
            self._check_lapse()

    def _check_lapse(self) -> None:
        self._lapse = None
        if not (holder := self.lease.holder):
            return
        if (remaining := self.lease.lapses_at - time.monotonic()) > 0:
            self._lapse = self._loop.call_later(remaining + 0.001, self._check_lapse)
        else:
            self.release(holder)

    def _set_size(self, size: Size) -> None:
        if size != self.screen.size and self.exit_code is None:
            self.screen.resize(size)
            if self.pty:
                self.pty.resize(size)
            self._announce()

    def _command(self, command: bytes) -> None:
        if command == QUERY and self._input:
            self._input.reply(ANSWER)
        elif command.startswith(b"7501;") and self.pty:
            self.status.report(command[5:])
            self._status_from = self.pty.foreground_group()
            if self._is_shell and self._status_from == self.pty.leader.pid:
                self.status.clear()  # whoever wrote it has already given way to the prompt

    def _output(self, data: bytes) -> None:
        (self._filter.feed if self._filter else self.show)(data)

    def show(self, data: bytes) -> None:
        """Output that has been filtered."""
        if not data:
            return
        self.screen.feed(data)
        self.ring.append(data, self.screen.size)
        now = self._output_at = time.monotonic()
        offset, announced_at = self._announced
        frames, until = self._echo
        if frames and now < until and len(data) < _WHOLE_ANSWER:
            self._answer()
        elif frames and now < until:
            self._answering = self._answering or self._loop.call_soon(self._answer)
        elif self.ring.end - offset >= _GATHER_BYTES or now - announced_at >= _GATHER_SECONDS:
            self._announce()
        elif not self._gathering:
            self._gathering = self._loop.call_later(_GATHER_SECONDS, self._announce)

    def _answer(self) -> None:
        self._answering, self._echo = None, (max(self._echo[0] - 1, 0), self._echo[1])
        self._announce()

    def _announce(self) -> None:
        if self._gathering:
            self._gathering.cancel()
            self._gathering = None
        self._announced = (self.ring.end, time.monotonic())
        for listener in self.listeners:
            listener.output_ready()

    def _state_changed(self) -> None:
        if not self._state_pending:
            self._state_pending = True
            self._loop.call_soon(self._tell_state)

    def _tell_state(self) -> None:
        self._state_pending = False
        for listener in self.listeners:
            listener.state_changed()
