"""Keeping one session's card true. Without the consent it reads nothing and holds nothing."""

import asyncio
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from shellboard.broker.masking import Masker
from shellboard.broker.terminal import Terminal
from shellboard.screen.rows import plain_lines
from shellboard.summaries.agents.base import Agent
from shellboard.summaries.card import Card, Reading, State
from shellboard.summaries.last_lines import asks, last_lines
from shellboard.summaries.place import place_of
from shellboard.waiting import at_most

QUIET_SECONDS = 20.0
_LOOKS = (0.03, 0.1, 0.35, 1.0, 3.0, QUIET_SECONDS)  # after the last output; a transcript may lag behind the screen
_PAUSE_SECONDS = 0.04
_LAG_SECONDS = 0.3  # how long the end of a turn waits for its reply to be in the file
_HISTORY = 200
_SCREEN = "Terminal"
_SIGNALS = {"working": State.WORKING, "idle": State.WAITING, "done": State.WAITING, "error": State.ERROR}

log = logging.getLogger(__name__)


class Observer:
    def __init__(
        self,
        terminal: Terminal,
        agent: Agent | None,
        directory: Path,
        has_consent: Callable[[], bool],
        changed: Callable[[], None],
        *,
        gives_text: bool,
    ) -> None:
        self._terminal = terminal
        self._agent = agent
        self._directory = directory
        self._has_consent = has_consent
        self._changed = changed
        self._gives_text = gives_text
        self._conversation: str | None = None
        self.text_offset = -1
        self._consented_from = 0
        self.on_new_text: Callable[[], None] = lambda: None
        self._wake = asyncio.Event()
        self._looking = asyncio.Lock()
        self.card: Card | None = None
        terminal.listeners.append(self)
        self._task = asyncio.create_task(self._run())

    def close(self) -> None:
        self._task.cancel()

    def output_ready(self) -> None:
        if self.card or self._has_consent():
            self._wake.set()
        if not self._has_consent():
            self._consented_from = self._terminal.ring.end

    state_changed = output_ready

    def consented_output(self, end: int, most: int) -> bytes:
        """What was printed under the consent, if `end` is still where the card's text stops."""
        ring = self._terminal.ring
        if not (self._has_consent() and self._gives_text and end == self.text_offset):
            return b""
        output = ring.between(start := max(ring.start, self._consented_from, end - most), end)
        is_inside_a_word = start == self._consented_from > ring.start and ring.between(start - 1, start).strip()
        return re.sub(rb"\A\S+", b"", output) if is_inside_a_word else output  # it could be the end of a secret

    def improve(self, offset: int, **changes: Any) -> None:
        if self.card and offset == self.text_offset:
            self.card = replace(self.card, **changes)
            self._changed()

    async def look(self) -> None:
        async with self._looking:
            text_offset = self.text_offset
            card = await self._observe() if self._has_consent() else None
            if not card or not self._has_consent():
                card, self._conversation, self.text_offset = None, None, -1
            if card != self.card:
                self.card = card
                self._changed()
            if card and card.summary and self.text_offset != text_offset:
                self.on_new_text()

    async def _run(self) -> None:
        while True:
            self._wake.clear()
            quiet = self._terminal.quiet_seconds
            try:
                await self.look()
            except Exception:
                log.exception("A card could not be made")
            await asyncio.sleep(_PAUSE_SECONDS)
            due = next((look - self._terminal.quiet_seconds for look in _LOOKS if look > quiet), None)
            await at_most(due if self.card else None, self._wake.wait())

    async def _observe(self) -> Card:
        terminal, agent = self._terminal, self._agent
        before = self.card or Card(State.WORKING, agent.label if agent else _SCREEN)
        live = self._live_state()
        card = await self._from_transcript(agent, before, live) if agent else self._from_screen(before, live)
        if terminal.exit_code is not None:
            card = replace(card, state=State.ERROR if terminal.exit_code and not terminal.was_ended else State.FINISHED)
        if card != self.card:
            folder, branch = await asyncio.to_thread(self._place)
            card = replace(card, folder=folder, branch=branch)
        return card

    def _live_state(self) -> State | None:
        if status := self._terminal.program_status():
            state, kind = status
            is_permission = kind not in ("question", "auth")
            return (
                (State.NEEDS_PERMISSION if is_permission else State.WAITING)
                if state == "blocked"
                else _SIGNALS.get(state)
            )
        return self._agent.state_in(self._terminal.screen.title) if self._agent else None

    async def _from_transcript(self, agent: Agent, card: Card, live: State | None) -> Card:
        terminal = self._terminal
        if live == State.WORKING and terminal.exit_code is None:
            return replace(card, state=live)
        conversation, reading = await asyncio.to_thread(self._read, agent, terminal.screen.title)
        if conversation not in (None, self._conversation):
            self._conversation, card = conversation, replace(card, title=None, summary=None)
        if not reading:
            return replace(card, state=live or (State.WAITING if self._is_quiet else State.WORKING))
        is_lagging = reading.state == State.WORKING and live in (State.WAITING, State.ERROR)
        if is_lagging and time.monotonic() - terminal.status.changed_at < _LAG_SECONDS:
            return card
        state = reading.state if not live or (live, reading.state) == (State.WAITING, State.ERROR) else live
        summary = card.summary if state == State.NEEDS_PERMISSION else reading.summary or card.summary
        return replace(card, state=state, title=reading.title or card.title, summary=summary)

    def _read(self, agent: Agent, window_title: str) -> tuple[str | None, Reading | None]:
        conversation = None
        with suppress(OSError):
            if self._terminal.pty and (transcript := agent.locate(self._terminal.pty.leader.pid, window_title)):
                conversation = transcript.conversation
                return conversation, agent.read(transcript, self._mask) if transcript.names else None
        return conversation, None

    def _mask(self, text: str) -> str:
        """A transcript does not pass through the terminal's own filter."""
        if not self._terminal.secrets:
            return text
        masker = Masker([*self._terminal.secrets])
        return (masker.feed(text.encode(errors="replace")) + masker.finish()).decode(errors="replace")

    @property
    def _is_quiet(self) -> bool:
        return self._terminal.quiet_seconds >= QUIET_SECONDS

    def _from_screen(self, card: Card, live: State | None) -> Card:
        terminal = self._terminal
        if terminal.exit_code is None and not self._is_quiet:
            return replace(card, state=live or State.WORKING)
        if self.text_offset == terminal.ring.end:
            return card
        self.text_offset = terminal.ring.end
        lines, cursor_line = plain_lines(terminal.screen, _HISTORY)
        summary = last_lines(lines, cursor_line) if self._gives_text else None
        state = live or (State.WAITING if asks(cursor_line) else State.IDLE)
        return Card(state, _SCREEN, summary=summary, folder=card.folder, branch=card.branch)

    def _place(self) -> tuple[str, str]:
        with suppress(psutil.Error):
            if self._terminal.pty and self._terminal.exit_code is None:
                self._directory = Path(psutil.Process(self._terminal.pty.leader.pid).cwd())
        return place_of(self._directory)
