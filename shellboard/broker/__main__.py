"""The broker process. The lock decides who is the broker; only its holder touches the socket file."""

import asyncio
import fcntl
import logging
import os
import signal
import socket
import sys
from logging.handlers import RotatingFileHandler

import uvloop

from shellboard.broker.client import LOG_NAME, socket_address
from shellboard.broker.control import MAX_REQUEST, Control
from shellboard.broker.registry import Registry
from shellboard.home import private_folder

_LOG_BYTES = 1024 * 1024


async def serve(listener: socket.socket) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    registry = Registry()
    await registry.recover()
    async with await asyncio.start_unix_server(Control(registry, stopping).serve, sock=listener, limit=MAX_REQUEST):
        await stopping.wait()
        await registry.interrupt_all()
        logging.info("Stopped")
        os._exit(0)  # in one step with closing the sockets and the lock


def main() -> None:
    folder = private_folder("broker")
    lock = os.open(folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(0)
    os.umask(0o077)
    handler = RotatingFileHandler(folder / LOG_NAME, maxBytes=_LOG_BYTES, backupCount=1)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    (folder / "socket").unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with socket_address() as address:
        listener.bind(address)
    listener.listen(128)
    logging.info("Started as process %d", os.getpid())
    uvloop.run(serve(listener))


if __name__ == "__main__":
    main()
