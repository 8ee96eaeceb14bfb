"""The two ways to a session: the broker's socket, and the relay."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from shellboard.broker.local_stream import LocalStream
from shellboard.protocol.packets import Goodbye, Reason
from shellboard.relay_client import as_packet, connect_to_relay, send_now
from shellboard.site import Site

Connection = tuple[Callable[[bytes], None], AsyncIterator[bytes]]
Connect = Callable[[], AbstractAsyncContextManager[Connection]]


@asynccontextmanager
async def through_relay(site: Site, session_id: str) -> AsyncIterator[Connection]:
    async with connect_to_relay(site, session_id, "viewer") as websocket:
        yield partial(send_now, websocket), (as_packet(message) async for message in websocket)


@asynccontextmanager
async def through_broker(connection: socket.socket) -> AsyncIterator[Connection]:
    if connection.fileno() < 0:
        raise Goodbye(Reason.INTERRUPTED)  # this socket closes only when the session or its broker is gone
    stream = LocalStream(*await asyncio.open_unix_connection(sock=connection.dup()))
    connection.close()
    try:
        yield stream.send, stream.packets()
    finally:
        stream.close()
