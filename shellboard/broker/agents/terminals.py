"""The terminal tools, for one connection. Its attachments and its leases end with it."""

import platform
import re
import shutil
from pathlib import Path
from typing import Any

import re2

from shellboard.account import site_for_sessions, summaries_by_default
from shellboard.broker.agents.window import plain_text, read_window
from shellboard.broker.changes import Changes
from shellboard.broker.client import shell_of
from shellboard.broker.launch import Launch
from shellboard.broker.lease import IDLE_SECONDS, Kind, Participant
from shellboard.broker.registry import MAX_SESSIONS, Registry
from shellboard.broker.session import Session
from shellboard.broker.terminal import Terminal
from shellboard.errors import CodedError, UserError
from shellboard.protocol.messages import Size
from shellboard.screen.rows import paint_rows
from shellboard.text import one_line, without_escapes

WINDOW = 64 * 1024
_SHELLS = ("bash", "zsh", "fish", "sh")
_WRITE_SECONDS = 2.0


class Attachment:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.who = Participant("An agent", Kind.AGENT, terminal.screen.size)
        self.wants_input = False
        self.changes = Changes()
        self.output_ready = self.state_changed = self.changes.announce
        terminal.listeners.append(self)
        terminal.join(self.who)

    def close(self) -> None:
        self.terminal.listeners.remove(self)
        self.terminal.leave(self.who)

    def claim(self) -> bool:
        self.who.size = self.terminal.screen.size  # only its resize changes the size
        return self.wants_input and self.terminal.claim(self.who)


def is_open_to_agents(session: Session) -> bool:
    return (session.record.by_agent and not session.permissions.was_handed_over) or session.permissions.consents[
        "agent_access"
    ]


class TerminalTools:
    def __init__(self, registry: Registry, caller: Launch) -> None:
        self._registry = registry
        self._caller = caller
        self._attachments: dict[Session, Attachment] = {}

    def close(self) -> None:
        while self._attachments:
            self._attachments.popitem()[1].close()

    def session(self, id: str) -> Session:
        try:
            session = self._registry.find(id)
        except UserError:
            raise CodedError("terminal_not_found", "No terminal has that id. Call terminal_list.") from None
        if not is_open_to_agents(session):
            if attachment := self._attachments.pop(session, None):
                attachment.close()
            advice = (
                f"Its owner can allow it: shellboard permissions {session.record.session_id[:8]} --agent-access=true"
            )
            raise CodedError("terminal_consent_required", f"A person started this terminal. {advice}")
        return session

    async def terminal_capabilities(self) -> dict[str, Any]:
        path = self._caller.environment.get("PATH")
        shells = [{"shell": shell, "display_name": shell} for shell in _SHELLS if shutil.which(shell, path=path)]
        system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
        return {
            "platform": system,
            "default_shell": Path(shell_of(self._caller.environment)).name,
            "shells": shells,
            "max_sessions": MAX_SESSIONS,
        }

    async def terminal_list(self) -> dict[str, Any]:
        return {"items": [_describe(session) for session in self._registry.sessions if is_open_to_agents(session)]}

    async def terminal_create(
        self,
        rows: int,
        cols: int,
        shell: str | None,
        name: str | None,
        working_directory: str | None,
        environment: dict[str, str] | None,
    ) -> dict[str, Any]:
        caller, shell = self._caller, (shell or "").strip() or shell_of(self._caller.environment)
        shell = shell.lower() if shell.lower() in _SHELLS else shell
        directory = str(
            Path(caller.directory, re.sub("^~(?=/|$)", lambda _: str(Path.home()), working_directory or "."))
        )
        launch = Launch([shell], directory, caller.environment | (environment or {}), caller.umask)
        session = await self._registry.create(
            one_line(name or "") or one_line(Path(shell).name),
            site_for_sessions(),
            Size.clamped(rows, cols),
            read_only=False,
            summaries=summaries_by_default(),
        )
        session.record.by_agent = True
        try:
            await self._registry.start(session, launch, None)
        except UserError as error:
            raise CodedError("terminal_start_failed", str(error)) from error
        return {"terminal": _describe(session)}

    async def terminal_attach(self, id: str, request_input: bool) -> dict[str, Any]:
        session = self.session(id)
        if not session.terminal:
            raise CodedError(
                "terminal_closed", "It is over, and its output is gone. Do not run its work again unasked."
            )
        attachment = self._attachments[session] = self._attachments.get(session) or Attachment(session.terminal)
        attachment.wants_input = request_input
        if not (granted := attachment.claim()):
            session.terminal.release(attachment.who)
        start, data = _window(session.terminal)
        cursors = {"oldest_cursor": start, "next_cursor": start + len(data)}
        return {
            "terminal": _describe(session),
            "input_granted": granted,
            **cursors,
            "idle_timeout_seconds": IDLE_SECONDS,
        }

    async def terminal_read(
        self, id: str, cursor: int, max_bytes: int, wait_ms: int | None, until: str | None, plain: bool
    ) -> dict[str, Any]:
        session, attachment = self._attached(id)
        terminal, pattern = attachment.terminal, _pattern(until) if until else None

        def read(most: int, as_plain: bool) -> dict[str, Any]:
            window = _window(terminal, cursor)
            return read_window(*window, cursor, most, plain=as_plain, is_final=terminal.exit_code is not None)

        def has_news() -> bool:
            result = read(WINDOW, plain)
            return bool(
                pattern.search(plain_text(result["text"])) if pattern else result["text"] or result["truncated"]
            )

        seconds = (10_000 * bool(pattern) if wait_ms is None else wait_ms) / 1000
        if seconds:
            await attachment.changes.until(lambda: terminal.exit_code is not None or has_news(), seconds)
        self.session(id)  # the consent may have ended meanwhile
        oldest = {"oldest_cursor": _oldest(terminal)}
        return {
            "terminal": _describe(session),
            **read(max_bytes, plain),
            **oldest,
            **({"matched": has_news()} if pattern else {}),
        }

    async def terminal_screen(self, id: str) -> dict[str, Any]:
        session, attachment = self._attached(id)
        screen = attachment.terminal.screen
        text = "\n".join(without_escapes(row.text).rstrip() for row in paint_rows(screen)).rstrip("\n")
        place = {"cursor": dict(zip(("row", "column"), screen.cursor, strict=True)), **screen.size._asdict()}
        return {"terminal": _describe(session), "text": text, **place, "next_cursor": attachment.terminal.ring.end}

    async def terminal_write(self, id: str, data: str) -> dict[str, Any]:
        session, attachment = self._holding(id)
        terminal, encoded, taken = attachment.terminal, data.encode(errors="replace"), []
        if terminal.input_is_backed_up:
            raise CodedError("terminal_busy", "Nothing was written: earlier input is still unread. Wait, or interrupt.")

        def done(count: int) -> None:
            taken.append(count)
            attachment.changes.announce()

        terminal.write(attachment.who, encoded, done)
        await attachment.changes.until(lambda: sum(taken) >= len(encoded), _WRITE_SECONDS)
        return {"terminal": _describe(session), "input_written": True}

    async def terminal_resize(self, id: str, rows: int, cols: int) -> dict[str, Any]:
        session, attachment = self._holding(id)
        attachment.terminal.resize(attachment.who, Size.clamped(rows, cols))
        return {"terminal": _describe(session)}

    async def terminal_interrupt(self, id: str) -> dict[str, Any]:
        session, attachment = self._holding(id)
        attachment.terminal.interrupt(attachment.who)
        return {"terminal": _describe(session), "interrupt_sent": True}

    async def terminal_detach(self, id: str) -> dict[str, Any]:
        if attachment := self._attachments.pop(session := self.session(id), None):
            attachment.close()
        return {"id": session.record.session_id, "detached": True}

    async def terminal_close(self, id: str) -> dict[str, Any]:
        if not (session := self.session(id)).record.outcome:
            self._holding(id)
        await self.terminal_detach(id)
        await session.kill()
        await self._registry.forget(session)
        return {"id": session.record.session_id, "closed": True}

    def _attached(self, id: str) -> tuple[Session, Attachment]:
        if not (attachment := self._attachments.get(session := self.session(id))):
            raise CodedError("terminal_attach_required", "Call terminal_attach first, then read from your last cursor.")
        return session, attachment

    def _holding(self, id: str) -> tuple[Session, Attachment]:
        session = self.session(id)
        if session.record.outcome:
            raise CodedError("terminal_closed", "Its shell has ended. Create another terminal.")
        if not (attachment := self._attachments.get(session)) or not attachment.wants_input:
            raise CodedError("terminal_input_required", "Call terminal_attach with request_input true.")
        if not attachment.claim():
            raise CodedError(
                "terminal_input_required",
                "Someone else has control. Nothing was sent. Wait, and look before you try again.",
            )
        return session, attachment


def _oldest(terminal: Terminal) -> int:
    return max(terminal.ring.start, terminal.ring.end - WINDOW)


def _window(terminal: Terminal, cursor: int = -1) -> tuple[int, bytes]:
    """From `cursor`, if that is inside it."""
    ring = terminal.ring
    start = cursor if _oldest(terminal) <= cursor <= ring.end else _oldest(terminal)
    return start, ring.between(start, ring.end)


def _pattern(text: str) -> Any:
    (options := re2.Options()).log_errors = False
    try:
        return re2.compile(f"(?m){text}", options)
    except re2.error as error:
        raise CodedError("invalid_arguments", f"until is not an RE2 pattern: {error}") from error


def _describe(session: Session) -> dict[str, Any]:
    record = session.record
    ended = "terminated" if session.was_ended else "exited"
    return {
        "id": record.session_id,
        "name": record.name,
        "shell": record.program,
        "working_directory": record.directory,
        "process_id": record.pid,
        "created_at_unix_ms": int(record.created_at * 1000),
        "status": {None: "running", "interrupted": "failed"}.get(record.outcome, ended),
        "exit_code": record.exit_code,
    }
