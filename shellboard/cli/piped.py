"""`run --foreground` away from a terminal: standard input in, all output out, then the exit status."""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from shellboard.broker.client import request
from shellboard.errors import UserError

_CTRL_C, _CTRL_D = b"\x03", b"\x04"


def stream(session_id: str, connection: socket.socket) -> int:
    signal.signal(signal.SIGINT, lambda *_: connection.send(_CTRL_C))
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
    for session in request("list")["sessions"]:
        if session["session_id"] == session_id and session["exit_code"] is not None:
            return int(session["exit_code"])
    raise UserError("The session was interrupted: its broker stopped.")


def _pass_input(connection: socket.socket) -> None:
    last = b""
    with suppress(OSError):
        while data := os.read(0, 65536):
            connection.sendall(last := data)
        # Input that was empty from the start, as under cron, must not end a shell meant for its link.
        if last:
            connection.sendall(_CTRL_D if last.endswith(b"\n") else _CTRL_D * 2)
