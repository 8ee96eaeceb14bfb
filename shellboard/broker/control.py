"""The broker's side of its socket: one JSON request, one JSON reply, then for some a stream."""

import asyncio
import json
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from shellboard import __version__
from shellboard.broker.agents.connection import serve_agent
from shellboard.broker.client import CONTROL_VERSION
from shellboard.broker.launch import Launch
from shellboard.broker.lease import Kind, Participant
from shellboard.broker.local_stream import LocalStream
from shellboard.broker.pipe import Pipe
from shellboard.broker.registry import Registry
from shellboard.errors import UserError
from shellboard.protocol.links import fragment_of
from shellboard.protocol.messages import Size
from shellboard.site import Site

MAX_REQUEST = 16 * 1024 * 1024  # above any command line and environment that the OS allows

log = logging.getLogger(__name__)


@dataclass
class Call:
    request: dict[str, Any]
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def reply(self, **fields: object) -> None:
        if not self.writer.is_closing():
            self.writer.write(json.dumps(fields).encode() + b"\n")


class Control:
    def __init__(self, registry: Registry, stopping: asyncio.Event) -> None:
        self._registry = registry
        self._stopping = stopping
        self._operations: dict[str, Callable[[Call], Awaitable[None]]] = {
            "status": self._status,
            "run": self._run,
            "list": self._list,
            "link": self._link,
            "attach": self._attach,
            "interrupt": self._interrupt,
            "permissions": self._permissions,
            "preview": self._preview,
            "agent": self._agent,
            "account": self._account,
            "kill": self._kill,
            "stop": self._stop,
        }

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        call = Call({}, reader, writer)
        try:
            if line := await reader.readline():
                call.request = json.loads(line)
                await self._dispatch(call)
        except UserError as error:
            call.reply(error=str(error), exit_code=error.exit_code)
        except ConnectionError:
            pass
        except Exception:
            log.exception("A request failed")
            call.reply(error="The broker could not handle that. `shellboard doctor` names its log.", exit_code=1)
        finally:
            writer.close()

    async def _dispatch(self, call: Call) -> None:
        operation = call.request["op"]
        if operation not in ("status", "stop"):
            if call.request["version"] != CONTROL_VERSION:
                raise UserError(
                    f"The running broker is Shellboard {__version__}, which this command cannot talk to. "
                    "`shellboard broker stop` ends it, and its sessions."
                )
            if self._stopping.is_set():
                raise UserError("The broker is stopping. Try again in a moment.")
        await self._operations[operation](call)

    async def _status(self, call: Call) -> None:
        running = sum(not session.record.outcome for session in self._registry.sessions)
        call.reply(pid=os.getpid(), release=__version__, running=running)

    async def _run(self, call: Call) -> None:
        request = call.request
        size, site = Size.clamped(*request["size"]), Site.parse(request["site"])
        options = {name: request[name] for name in ("read_only", "summaries")}
        session = await self._registry.create(request["name"], site, size, **options)
        terminal = session.live_terminal()
        pipe = Pipe(terminal) if request["pipe"] else None
        await self._registry.start(session, Launch(**request["launch"]), request["auto_close"])
        links = session.links()
        await asyncio.gather(session.settle(), session.in_step())
        if session.record.outcome:
            call.reply(**session.describe(), output=terminal.screen.text())
        else:
            call.reply(**session.describe(), **links)
        if pipe:
            try:
                await pipe.serve(call.reader, call.writer)
            finally:
                pipe.close()

    async def _list(self, call: Call) -> None:
        await self._registry.tidy()
        call.reply(sessions=[session.describe() for session in self._registry.sessions])

    async def _link(self, call: Call) -> None:
        session = self._registry.find(call.request["id"])
        if call.request["rotate"]:
            await session.rotate()
        call.reply(**session.describe(), **session.links())

    async def _attach(self, call: Call) -> None:
        session = self._registry.find(call.request["id"])
        call.reply(**session.describe(), **session.links(), desk_keys=fragment_of(session.desk.keys))
        await session.desk.serve(LocalStream(call.reader, call.writer))

    async def _interrupt(self, call: Call) -> None:
        terminal = self._registry.find(call.request["id"]).live_terminal()
        terminal.interrupt(caller := Participant("Standard input", Kind.DESK, terminal.screen.size))
        terminal.release(caller)
        call.reply()

    async def _permissions(self, call: Call) -> None:
        session = self._registry.find(call.request["id"])
        await session.set_consents(call.request["consents"])
        call.reply(**session.describe())

    async def _preview(self, call: Call) -> None:
        session = self._registry.find(call.request["id"])
        session.live_terminal()
        call.reply(**(await session.cards.current()).content)

    async def _agent(self, call: Call) -> None:
        call.reply()
        await serve_agent(self._registry, Launch(**call.request["caller"]), call.reader, call.writer)

    async def _account(self, call: Call) -> None:
        await self._registry.read_account()
        await asyncio.gather(*(session.in_step() for session in self._registry.sessions))
        call.reply()

    async def _kill(self, call: Call) -> None:
        session = self._registry.find(call.request["id"])
        was_running = not session.record.outcome
        await session.kill()
        if not was_running:
            await self._registry.forget(session)
        call.reply(**session.describe(), was_running=was_running)

    async def _stop(self, call: Call) -> None:
        await self._status(call)
        self._stopping.set()
        await asyncio.Future()  # the socket closes with the process, which tells the caller that it is gone
