"""Packets over the broker's socket, each after its length."""

import asyncio
from collections.abc import AsyncIterator

from shellboard.protocol import ProtocolError
from shellboard.protocol.packets import MAX_PACKET


class LocalStream:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(len(data).to_bytes(4) + data)

    def close(self) -> None:
        self._writer.close()

    async def packets(self) -> AsyncIterator[bytes]:
        try:
            while True:
                length = int.from_bytes(await self._reader.readexactly(4))
                if length > MAX_PACKET:
                    raise ProtocolError("a packet is too large")
                yield await self._reader.readexactly(length)
        except (asyncio.IncompleteReadError, ConnectionError):
            return
