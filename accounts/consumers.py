"""The socket that tells a signed-in page, or a machine, what to read again."""

import json
from typing import Any

from channels.consumer import AsyncConsumer

from accounts import hints
from accounts.access import machine_with_header
from accounts.sockets import (
    Receive,
    Scope,
    Send,
    in_database,
    rechecks,
    refuse_socket,
    unless_database_is_away,
    user_of_socket,
)
from shellboard.waiting import until_one_ends

SIGNED_OUT, TOO_MANY = 4401, 4429


class HintConsumer(AsyncConsumer):
    def topic_for(self, scope: Scope) -> str | None:
        user = user_of_socket(scope)
        return hints.user_topic(user.pk) if user else None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not (topic := await in_database(self.topic_for)(scope)):
            await refuse_socket(scope, receive, send)
            return
        await receive()
        if hints.is_crowded(topic):
            await send({"type": "websocket.accept"})
            await send({"type": "websocket.close", "code": TOO_MANY})
            return
        with hints.listening(topic) as inbox:
            await send({"type": "websocket.accept"})
            await until_one_ends(self._pass_on(scope, inbox, send), self._wait_for_close(receive, send))

    async def _pass_on(self, scope: Scope, inbox: hints.Inbox, send: Send) -> None:
        async for subjects in rechecks(inbox):
            with unless_database_is_away(inbox):
                if not await in_database(self.topic_for)(scope):
                    await send({"type": "websocket.close", "code": SIGNED_OUT})
                    return
                await send({"type": "websocket.send", "text": json.dumps(sorted(subjects))})

    async def _wait_for_close(self, receive: Receive, send: Send) -> None:
        if (await receive())["type"] == "websocket.receive":  # a page has nothing to say here
            await send({"type": "websocket.close"})


class MachineHintConsumer(HintConsumer):
    def topic_for(self, scope: Scope) -> str | None:
        machine = machine_with_header(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        return hints.machine_topic(machine.pk) if machine else None
