"""The relay's two sockets. They read in a plain loop: Channels' own dispatch hops to a thread per message."""

import asyncio
from typing import Any

from channels.consumer import AsyncConsumer
from channels.db import database_sync_to_async

from accounts.sockets import Receive, Send
from sessions_app import actions, hub
from sessions_app.access import session_for_link
from sessions_app.models import LIVE, Presence
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import from_json
from shellboard.protocol.packets import (
    Goodbye,
    HostHello,
    Packet,
    Reason,
    Status,
    ViewerHello,
    packet,
    type_of,
)
from shellboard.protocol.room import Room

_HELLO_SECONDS = 10


class DisconnectedError(Exception):
    pass


class RelayConsumer(AsyncConsumer):
    session_id: str
    socket: hub.Socket

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scope = scope
        self.session_id = scope["url_route"]["kwargs"]["session_id"]
        await self._serve(receive, send)

    async def converse(self, room: Room, hello: bytes) -> None:
        raise NotImplementedError

    async def next_packet(self) -> bytes:
        await hub.flush()
        event = await self._receive()
        if event["type"] != "websocket.receive" or self.socket.closed:
            raise DisconnectedError
        data: bytes | None = event.get("bytes")
        if data is None:
            raise ProtocolError("packets are binary")
        return data

    async def _serve(self, receive: Receive, send: Send) -> None:
        self._receive, self.socket = receive, hub.Socket(send)
        await receive()
        await send({"type": "websocket.accept"})
        try:
            async with asyncio.timeout(_HELLO_SECONDS):
                hello = await self.next_packet()
            with hub.room_of(self.session_id) as room:
                await self.converse(room, hello)
        except Goodbye as goodbye:
            self.socket.send(goodbye.packet())
        except ProtocolError as error:
            self.socket.send(Goodbye(Reason.PROTOCOL, str(error)).packet())
        except (DisconnectedError, TimeoutError):
            pass
        self.socket.close()
        await hub.flush()


class HostConsumer(RelayConsumer):
    async def converse(self, room: Room, hello: bytes) -> None:
        if any(name == b"origin" for name, _ in self.scope["headers"]):
            raise Goodbye(Reason.REFUSED, "A browser cannot be a host.")
        host = HostHello.parse(hello)
        await database_sync_to_async(actions.register_session)(self.session_id, host)
        self.socket.send(packet(Packet.RECORDED))
        if not host.access.view_hash:  # it has only an outcome to report
            room.dismiss_all(Goodbye(Reason.HOST_LEFT))
            await self.next_packet()
            return
        room.host_arrived(self.socket, host.access)
        try:
            while True:
                if type_of(data := await self.next_packet()) == Packet.STATUS:
                    await self._record(Status.parse(from_json(data[1:])))
                    self.socket.send(packet(Packet.RECORDED))
                else:
                    room.from_host(self.socket, data)
        finally:
            if room.host is self.socket:
                room.host_left(self.socket)
                await hub.flush()
                await self._record(Status(Presence.OFFLINE))
                if room.host:  # it came back meanwhile, and its word may have been recorded first
                    await self._record(Status(Presence.ONLINE))

    async def _record(self, status: Status) -> None:
        await database_sync_to_async(actions.record_status)(self.session_id, status)


class ViewerConsumer(RelayConsumer):
    async def converse(self, room: Room, hello: bytes) -> None:
        viewer = ViewerHello.parse(hello)
        if not (access := room.access):
            session = await database_sync_to_async(session_for_link)(self.session_id, viewer.token)
            if session.presence not in LIVE and not room.host:
                raise Goodbye(session.presence, exit_code=session.exit_code)
            access = session.access
        seat = room.admit(self.socket, viewer, access)
        try:
            while True:
                room.from_viewer(seat, await self.next_packet())
        finally:
            room.leave(seat)
