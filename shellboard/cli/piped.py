"""`run --foreground` away from a terminal: standard input in, all output out, then the exit status."""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from shellboard.broker.client import request
from shellboard.cli.sessions import exit_status_of
from shellboard.errors import UserError


def stream(session_id: str, connection: socket.socket) -> int:
    signal.signal(signal.SIGINT, lambda *_: request("interrupt", id=session_id))
    signal.signal(signal.SIGTERM, lambda *_: request("kill", id=session_id))
    threading.Thread(target=_pass_input, args=(connection,), daemon=True).start()
    try:
        with suppress(ConnectionResetError):  # the program ended with input unread
            while data := connection.recv(256 * 1024):
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
    except BrokenPipeError:
        connection.close()
        request("kill", id=session_id)  # as SIGPIPE would have
        os._exit(128 + signal.SIGPIPE)
    if (status := exit_status_of(session_id)) is None:
        raise UserError("The session was interrupted: its broker stopped.")
    return status


def _pass_input(connection: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, 65536):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
