"""Talking to the broker, and starting it on demand. Every command imports this, so it stays light."""

import json
import os
import pwd
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from shellboard.errors import UserError
from shellboard.home import home, private_folder

CONTROL_VERSION = 1
LOG_NAME = "broker.log"
_START_SECONDS = 30
_REPLY_SECONDS = 30
_MAX_SOCKET_PATH = 100  # 104 on macOS, 108 on Linux
# Sessions get their caller's environment. The broker keeps only what it needs to run and to reach a server.
_BROKER_VARIABLES = {"PATH", "HOME", "LANG", "PYTHONPATH", "PYTHONHOME", "SSL_CERT_FILE", "SSL_CERT_DIR"}


class BrokerNotRunningError(Exception):
    pass


@contextmanager
def socket_address() -> Iterator[str]:
    path = home() / "broker" / "socket"
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        yield str(path)
    else:
        with chdir(path.parent):
            yield path.name


def request(operation: str, *, start: bool = True, **fields: object) -> dict[str, Any]:
    reply, connection = open_request(operation, start=start, **fields)
    connection.close()
    return reply


def open_request(operation: str, *, start: bool = True, **fields: object) -> tuple[dict[str, Any], socket.socket]:
    """The reply, and the connection with whatever follows it unread."""
    connection = _try_connect()
    if not connection and not start:
        raise BrokerNotRunningError
    connection = connection or _start_broker()
    try:
        connection.settimeout(_REPLY_SECONDS)
        connection.sendall(json.dumps({"op": operation, "version": CONTROL_VERSION, **fields}).encode() + b"\n")
        reply: dict[str, Any] = json.loads(_read_line(connection))
        if "error" in reply:
            raise UserError(reply["error"], reply["exit_code"])
    except OSError as error:
        connection.close()
        raise UserError(f"The broker did not answer ({error}). Its log is {log_path()}.") from error
    except UserError:
        connection.close()
        raise
    connection.settimeout(None)
    return reply, connection


def surroundings() -> dict[str, Any]:
    """What a program that this process asks for should be started in."""
    return {"directory": _directory(), "environment": dict(os.environ), "umask": _umask()}


def _directory() -> str:
    try:
        real = Path.cwd()
    except FileNotFoundError as error:
        raise UserError("The current directory has been deleted. Change to another one.") from error
    logical = Path(os.environ.get("PWD", real))  # keeps the symbolic links that the shell came through
    return str(logical if logical.is_absolute() and logical.exists() and logical.samefile(real) else real)


def _umask() -> int:
    os.umask(umask := os.umask(0o077))
    return umask


def log_path() -> str:
    return str(home() / "broker" / LOG_NAME)


def _read_line(connection: socket.socket) -> bytes:
    line = b""
    while not line.endswith(b"\n"):
        if not (waiting := connection.recv(65536, socket.MSG_PEEK)):
            raise ConnectionResetError("it closed the connection")
        line += connection.recv(waiting.find(b"\n") + 1 or len(waiting))
    return line


def _try_connect() -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with socket_address() as address:
            connection.connect(address)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise UserError(f"Cannot reach the broker in {home()}: {error.strerror}.") from error
    return connection


def _start_broker() -> socket.socket:
    import subprocess

    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _BROKER_VARIABLES or name.startswith("LC_") or name.lower().endswith("_proxy")
    }
    deadline = time.monotonic() + _START_SECONDS
    errors = private_folder("broker") / "stderr.log"
    while time.monotonic() < deadline:
        with errors.open("wb") as stderr:
            broker = subprocess.Popen(
                [sys.executable, "-P", "-m", "shellboard.broker"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd="/",
                env=environment | {"SHELLBOARD_HOME": str(home())},
                start_new_session=True,
            )
        # It exits with 0 when another holds the lock: one that is starting too, or one that is stopping.
        while broker.poll() is None and time.monotonic() < deadline:
            if connection := _try_connect():
                return connection
            time.sleep(0.01)
        if connection := _try_connect():
            return connection
        if broker.returncode:
            raise UserError(f"The broker could not start:\n{errors.read_text(errors='replace')[-2000:]}")
    raise UserError(f"The broker did not start in {_START_SECONDS} seconds. Its log is {log_path()}.")


def shell_of(environment: Mapping[str, str]) -> str:
    return environment.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
