"""The tools for credentials, drafts and runs, for one connection."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from shellboard.broker.agents.terminals import TerminalTools
from shellboard.broker.agents.window import read_window
from shellboard.broker.approvals.catalog import Catalog
from shellboard.broker.approvals.command import Command
from shellboard.broker.approvals.draft import Draft
from shellboard.broker.approvals.drafting import Request
from shellboard.broker.approvals.run import Run
from shellboard.broker.registry import Registry
from shellboard.broker.session import Session
from shellboard.errors import UserError
from shellboard.text import one_line

_READ_BYTES = 16 * 1024


class CommandTools:
    def __init__(self, registry: Registry, terminals: TerminalTools, callers_session: str) -> None:
        self._registry = registry
        self._office = registry.office
        self._terminals = terminals
        self._callers_session = callers_session
        self._streamed: list[Draft] = []

    async def close(self) -> None:
        """Nobody is left to take the output of what `shellboard request` asked for."""
        for draft in self._streamed:
            for run in draft.runs:
                run.hold_from(None)
                await run.cancel()
            await draft.void()

    async def list_catalog(self) -> dict[str, Any]:
        shown = ("id", "name", "kind", "address", "username", "programs")
        return {
            "resources": [{name: getattr(each, name) for name in shown} for each in (await self._catalog()).policies]
        }

    async def list_action_templates(self) -> dict[str, Any]:
        programs = (await self._catalog()).programs
        commands = ({"program": each.command.program, "arguments": each.command.arguments} for each in programs)
        named = ({"id": each.id, "name": each.name, "parameters": each.parameters} for each in programs)
        return {"items": [about | command for about, command in zip(named, commands, strict=True)]}

    async def request_command(
        self, name: str, terminal_id: str, command: dict[str, Any], **terms: Any
    ) -> dict[str, Any]:
        session = self._terminals.session(terminal_id)
        return (await self._submit(name, Command.parse(command), await self._catalog(), session, **terms)).describe()

    async def request_approval(
        self, action_template_id: str, parameters: dict[str, Any] | None, **terms: Any
    ) -> dict[str, Any]:
        program = (catalog := await self._catalog()).program(action_template_id)
        return (await self._submit(program.name, program.filled(parameters or {}), catalog, None, **terms)).describe()

    async def request_streamed(
        self, name: str, command: dict[str, Any], verbatim: bool, reason: str, expires_in: int
    ) -> dict[str, Any]:
        def prepare(run: Run, secrets: list[bytes]) -> Callable[[bytes], None]:
            with suppress(UserError):
                (terminal := self._registry.find(self._callers_session).live_terminal()).mask(secrets)
                run.also_masked = [*terminal.secrets]
            run.hold_from(0)
            return lambda _: None

        request = Request(name, reason, Command.parse(command), expires_in, False, prepare, verbatim)
        self._streamed.append(draft := await self._office.submit(request, await self._catalog()))
        return draft.describe()

    async def read_streamed(self, id: str, cursor: int) -> dict[str, Any]:
        """All that follows the cursor, byte for byte, as Latin-1."""
        (run := self._office.run(id)).hold_from(cursor)
        await run.changes.until(lambda: run.is_over or _end_of(run) > cursor, 30)
        start, data = run.output()
        return {"data": data[cursor - start :].decode("latin-1"), **run.describe()}

    async def get_approval(self, id: str, wait_ms: int) -> dict[str, Any]:
        draft = self._office.draft(id)
        await draft.changes.until(lambda: draft.entry.state != "pending", wait_ms / 1000)
        return draft.describe()

    async def create_run(self, approval_id: str, idempotency_key: str) -> dict[str, Any]:
        run, replayed = await self._office.draft(approval_id).create_run(idempotency_key)
        return {"run": run.describe(), "replayed": replayed}

    async def get_run(self, id: str) -> dict[str, Any]:
        return self._office.run(id).describe()

    async def cancel_run(self, run_id: str) -> dict[str, Any]:
        await (run := self._office.run(run_id)).cancel()
        return run.describe()

    async def read_run_output(self, id: str, cursor: int, wait_ms: int, plain: bool) -> dict[str, Any]:
        run = self._office.run(id)
        await run.changes.until(lambda: run.is_over or _end_of(run) != cursor, wait_ms / 1000)
        read = read_window(*run.output(), cursor, _READ_BYTES, plain=plain, is_final=run.is_over)
        items = [{"sequence": read["cursor"], "text": read["text"]}] if read["text"] else []
        more = {name: read[name] for name in ("next_cursor", "truncated", "has_more")}
        return {
            "items": items,
            **more,
            "state": run.entry.state,
            "exit_code": run.entry.exit_code if run.is_over else None,
        }

    async def _catalog(self) -> Catalog:
        await self._registry.read_account()
        return await Catalog.fetch(self._office.team)

    async def _submit(
        self,
        name: str,
        command: Command,
        catalog: Catalog,
        session: Session | None,
        reason: str,
        expires_in: int,
        window: bool,
    ) -> Draft:
        def prepare(run: Run, secrets: list[bytes]) -> Callable[[bytes], None]:
            if not session or not session.terminal:
                return lambda _: None
            session.terminal.mask(secrets)
            run.also_masked = [*session.terminal.secrets]
            (aside := session.aside).add(f"── Approved: {one_line(name)}\n".encode())
            run.when_over = lambda: aside.add(f"\n── Run {run.entry.state}\n".encode()[not aside.is_inside_a_line :])
            return aside.add

        return await self._office.submit(Request(name, reason, command, expires_in, window, prepare), catalog)


def _end_of(run: Run) -> int:
    start, data = run.output()
    return start + len(data)
