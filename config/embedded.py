"""The server as one process: daphne, SQLite and the in-process hub."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable

import django
import uvloop
from django.core.management import call_command

from shellboard.protocol.packets import MAX_PACKET

_PING_SECONDS = 5
_SILENCE_SECONDS = 10


def serve(listener: socket.socket, ready: Callable[[str | None], None]) -> None:
    """`ready` runs in a thread of its own, with the set-up token if the server has no operator yet."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())  # daphne makes its loop when it is imported
    django.setup()
    from daphne.server import Server

    from accounts.actions.users import issue_setup_token
    from config.asgi import application
    from config.bundle_tags import manifest
    from config.celery import run_schedule_forever
    from sessions_app.actions.hosting import mark_all_offline

    manifest()
    call_command("migrate", interactive=False, verbosity=0)
    mark_all_offline()
    threading.Thread(target=run_schedule_forever, daemon=True).start()
    listener.setblocking(False)
    Server(
        application,
        endpoints=[f"fd:fileno={listener.detach()}"],
        ping_interval=_PING_SECONDS,
        ping_timeout=_SILENCE_SECONDS,
        websocket_timeout=-1,
        websocket_max_message_size=MAX_PACKET,
        websocket_max_frame_size=MAX_PACKET,
        ready_callable=threading.Thread(target=ready, args=(issue_setup_token(),), daemon=True).start,
    ).run()
