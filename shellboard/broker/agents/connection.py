"""An agent's connection: JSON lines, each a call with a number that its answer repeats."""

import asyncio
import json
import logging
from typing import Any

from shellboard.broker.agents.commands import CommandTools
from shellboard.broker.agents.terminals import TerminalTools
from shellboard.broker.launch import Launch
from shellboard.broker.process_tree import SESSION_VARIABLE
from shellboard.broker.registry import Registry
from shellboard.errors import CodedError, UserError

log = logging.getLogger(__name__)


async def serve_agent(
    registry: Registry, caller: Launch, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    terminals = TerminalTools(registry, caller)
    commands = CommandTools(registry, terminals, caller.environment.get(SESSION_VARIABLE, ""))
    calls: set[asyncio.Task[None]] = set()

    async def answer(number: int, tool: str, arguments: dict[str, Any]) -> None:
        try:
            reply = {
                "result": await getattr(terminals if tool.startswith("terminal_") else commands, tool)(**arguments)
            }
        except UserError as error:
            coded = error if isinstance(error, CodedError) else CodedError("failed", str(error), error.exit_code)
            reply = {"error": str(coded), "exit_code": coded.exit_code}
        except Exception:
            log.exception("The tool %s failed", tool)
            reply = {
                "error": "internal_error: Look before you try again. `shellboard doctor` names the log.",
                "exit_code": 1,
            }
        if not writer.is_closing():
            writer.write(json.dumps({"number": number, **reply}).encode() + b"\n")

    try:
        while line := await reader.readline():
            calls.add(call := asyncio.create_task(answer(**json.loads(line))))
            call.add_done_callback(calls.discard)
    finally:
        terminals.close()
        await asyncio.gather(commands.close(), *calls)  # what was begun is finished, never cut in half
        terminals.close()
        await commands.close()
