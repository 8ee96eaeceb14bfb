"""One connection to the broker, made when it is first needed and again after a restart."""

import asyncio
import itertools
import json
from contextlib import suppress
from typing import Any

from shellboard.broker.client import open_request, surroundings
from shellboard.errors import CodedError, UserError

_LONGEST_LINE = 16 * 1024 * 1024


class BrokerLink:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._writer: asyncio.StreamWriter | None = None
        self._connecting = asyncio.Lock()

    async def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        async with self._connecting:
            writer = self._writer or await self._connect()
        number = next(self._numbers)
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        writer.write(json.dumps({"number": number, "tool": tool, "arguments": arguments}).encode() + b"\n")
        reply = await answer
        if "error" in reply:
            raise UserError(reply["error"], reply["exit_code"])
        return dict(reply["result"])

    async def _connect(self) -> asyncio.StreamWriter:
        try:
            _, connection = await asyncio.to_thread(open_request, "agent", caller={"command": [], **surroundings()})
        except UserError as error:
            raise CodedError("broker_unavailable", str(error)) from error
        reader, self._writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_LINE)
        self._reading = asyncio.create_task(self._read(reader))
        return self._writer

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with suppress(OSError, ValueError):
            async for line in reader:
                if not (answer := self._waiting.pop((reply := json.loads(line))["number"])).done():
                    answer.set_result(reply)
        self._writer, waiting, self._waiting = None, self._waiting, {}
        for answer in waiting.values():
            if not answer.done():
                answer.set_exception(
                    CodedError("broker_unavailable", "The broker stopped. Look before you send anything again.")
                )
