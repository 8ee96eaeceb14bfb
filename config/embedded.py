"""One node: daphne and the hub. Without Redis it is the whole server, and keeps the schedule itself."""

import asyncio
import fcntl
import os
import resource
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import django
import uvloop
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, connections

from shellboard.errors import UserError
from shellboard.protocol.packets import MAX_PACKET
from shellboard.text import one_line

_PING_SECONDS = 5
_SILENCE_SECONDS = 10
_held: list[object] = []


def _migrate() -> None:
    """Nodes that start together take turns."""
    if is_shared := connection.vendor == "postgresql":
        connection.cursor().execute("SET lock_timeout = 0; SELECT pg_advisory_lock(hashtext('shellboard migrations'))")
    call_command("migrate", interactive=False, verbosity=0)
    if is_shared:
        connection.cursor().execute("RESET lock_timeout; SELECT pg_advisory_unlock_all()")


def _be_the_only_node() -> None:
    """Without Redis, two would take each other's sessions for lost. The lock lasts as long as the process."""
    try:
        if settings.DATABASE_URL:
            import psycopg

            with connection.wrap_database_errors:
                _held.append(own := psycopg.connect(settings.DATABASE_URL, autocommit=True, connect_timeout=10))
            if not next(own.execute("SELECT pg_try_advisory_lock(hashtext('shellboard node'))"))[0]:
                raise BlockingIOError
        else:
            fcntl.flock(os.open(settings.STATE_DIR / "lock", os.O_CREAT, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError("Another server uses this database. Stop it, or see REDIS_URL for several nodes.") from None


def serve(listener: socket.socket, ready: Callable[[str | None], None]) -> None:
    """`ready` runs in a thread of its own, with the set-up token if the server has no operator yet."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())  # daphne makes its loop when it is imported
    with suppress(ValueError, OSError):  # each socket is a file
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    django.setup()
    from daphne.server import Server
    from daphne.ws_protocol import WebSocketFactory

    from accounts.actions.users import issue_setup_token
    from config.asgi import application
    from config.bundle_tags import manifest
    from config.celery import run_schedule_forever
    from config.quick_socket import QuickSocket
    from sessions_app.actions.hosting import mark_all_offline

    manifest()
    try:
        if not settings.REDIS_URL:
            _be_the_only_node()  # first, or a newer server would migrate the database under a running one
        _migrate()
    except OperationalError as error:
        raise UserError(f"Cannot use the database. Check DATABASE_URL: {one_line(str(error), 400)}") from error
    setup_token = None  # a node's output goes to a log, so there `setup_link` gives it
    if not settings.REDIS_URL:
        mark_all_offline()
        threading.Thread(target=run_schedule_forever, daemon=True).start()
        setup_token = issue_setup_token()
    connections.close_all()
    listener.setblocking(False)
    WebSocketFactory.protocol = QuickSocket
    Server(
        application,
        endpoints=[f"fd:fileno={listener.detach()}"],
        ping_interval=_PING_SECONDS,
        ping_timeout=_SILENCE_SECONDS,
        websocket_timeout=-1,
        websocket_max_message_size=MAX_PACKET,
        websocket_max_frame_size=MAX_PACKET,
        ready_callable=threading.Thread(target=ready, args=(setup_token,), daemon=True).start,
    ).run()
