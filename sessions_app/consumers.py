"""The relay's two sockets. They read in a plain loop: Channels' own dispatch hops to a thread per message."""

import asyncio
import itertools
from typing import Any

from channels.consumer import AsyncConsumer
from django.conf import settings
from django.db import InterfaceError, OperationalError

from accounts import hints
from accounts.cluster import NODE, is_listening
from accounts.sockets import (
    Receive,
    Send,
    in_database,
    rechecks,
    unless_database_is_away,
    user_of_socket,
)
from sessions_app import hub
from sessions_app.access import session_for_link, sessions_of
from sessions_app.actions import hosting
from sessions_app.actions.common import host_topic, session_topic
from sessions_app.models import LIVE, Session
from sessions_app.tunnels import tunnel_to
from sessions_app.turns import FairHost
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import from_json
from shellboard.protocol.packets import (
    Access,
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
from shellboard.waiting import until_one_ends

_HELLO_SECONDS = 10
_RETRY_SECONDS = 5
_connections = itertools.count()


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
        except (DisconnectedError, TimeoutError, OperationalError, InterfaceError):  # it will come again
            pass
        self.socket.close()
        await hub.flush()


class HostConsumer(RelayConsumer):
    async def converse(self, room: Room, hello: bytes) -> None:
        if any(name == b"origin" for name, _ in self.scope["headers"]):
            raise Goodbye(Reason.REFUSED, "A browser cannot be a host.")
        host, self._connection = HostHello.parse(hello), f"{NODE}.{next(_connections)}"
        with hints.listening(session_topic(self.session_id), host_topic(self.session_id)) as inbox:
            session, standing = await in_database(self._register)(host)
            self.socket.send(packet(Packet.RECORDED))
            if not host.access.view_hash:  # it has only an outcome to report
                room.dismiss_all(Goodbye(Reason.HOST_LEFT))
                await self.next_packet()
                return
            self._host = FairHost(self.socket, session.team_id)
            room.host_arrived(self._host, host.access)
            if session.rotation_pending:
                room.shut()
            try:
                await until_one_ends(self._relay(room), self._follow_policy(room, host, inbox, standing))
            finally:
                room.host_left(self._host)
                await hub.flush()
                await in_database(hosting.record_departure)(self.session_id, self._connection)

    def _register(self, host: HostHello) -> tuple[Session, hosting.Standing]:
        session = hosting.register_session(self.session_id, host, self._connection)
        return session, hosting.standing_of(session)

    async def _relay(self, room: Room) -> None:
        may_report = True
        while True:
            if type_of(data := await self.next_packet()) == Packet.STATUS and may_report:
                may_report = False  # a session has one outcome
                await self._record(Status.parse(from_json(data[1:])))
                self.socket.send(packet(Packet.RECORDED))
            else:
                room.from_host(self._host, data)

    async def _follow_policy(self, room: Room, host: HostHello, inbox: hints.Inbox, told: hosting.Standing) -> None:
        async for subjects in rechecks(inbox):
            if subjects == {self._connection}:
                continue  # its own arrival
            with unless_database_is_away(inbox):
                now = await in_database(hosting.check_again)(self.session_id, host.machine_token, self._connection)
                if now.must_rotate and room.host is self._host:
                    room.shut()
                if subjects or now.must_rotate or now != told:
                    self.socket.send(packet(Packet.CHANGED))
                told = now
                await hub.flush()

    async def _record(self, status: Status) -> None:
        await in_database(hosting.record_status)(self.session_id, status, self._connection)


class ViewerConsumer(RelayConsumer):
    """For whoever has a link."""

    async def converse(self, room: Room, hello: bytes) -> None:
        viewer = ViewerHello.parse(hello)
        if room.access:
            return await self._sit(room, viewer, room.access)
        with hints.listening(host_topic(self.session_id)) as inbox:
            session = await in_database(session_for_link)(self.session_id, viewer.token)
            node = session.connection.partition(".")[0]
            if session.rotation_pending and session.presence in LIVE:
                raise Goodbye(Reason.ROTATING)
            if not room.host and node not in ("", NODE) and settings.REDIS_URL:
                if await is_listening(node):
                    with tunnel_to(node, self.session_id, hello, self.socket) as tunnel:
                        while True:
                            tunnel.send(await self.next_packet())
                inbox.loop.call_later(_RETRY_SECONDS, inbox.put, hints.EVERYTHING)  # it may only have lost Redis
            if session.presence not in LIVE and not room.host:
                raise Goodbye(session.presence, exit_code=session.exit_code)
            return await until_one_ends(self._sit(room, viewer, session.access), self._wait_for_host(inbox))

    async def _sit(self, room: Room, viewer: ViewerHello, access: Access) -> None:
        seat = room.admit(self.socket, viewer, access)
        try:
            while True:
                room.from_viewer(seat, await self.next_packet())
        finally:
            room.leave(seat)

    async def _wait_for_host(self, inbox: hints.Inbox) -> None:
        """If it comes to this node, the room seats its viewers itself."""
        async for subjects in rechecks(inbox):
            may_be_elsewhere = any(not each.startswith(NODE) for each in subjects) if subjects else settings.REDIS_URL
            if may_be_elsewhere and not hub.hosted_room(self.session_id):
                raise Goodbye(Reason.HOST_LEFT)


class MemberConsumer(ViewerConsumer):
    """For someone who came from their board. It lasts only as long as their sign-in and their access."""

    async def converse(self, room: Room, hello: bytes) -> None:
        user_id = await in_database(self._check)()
        if hints.is_crowded(hints.user_topic(user_id)):
            raise Goodbye(Reason.FULL, f"You have {hints.MAX_SOCKETS} pages and terminals open. Close some.")
        with hints.listening(hints.user_topic(user_id)) as inbox:
            inbox.put(hints.EVERYTHING)  # for a change between the check and now
            await until_one_ends(super().converse(room, hello), self._keep_checking(inbox))

    async def _keep_checking(self, inbox: hints.Inbox) -> None:
        concerns = {hints.EVERYTHING, "sign-in", session_topic(self.session_id)}
        async for subjects in rechecks(inbox):
            if not subjects or subjects & concerns:
                with unless_database_is_away(inbox):
                    await in_database(self._check)()

    def _check(self) -> int:
        user = user_of_socket(dict(self.scope))
        if not user or not sessions_of(user).filter(pk=self.session_id).exists():
            raise Goodbye(Reason.NO_ACCESS)
        return user.pk
