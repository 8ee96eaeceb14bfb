"""terminado, the terminal behind Jupyter. A message is a JSON array: its type, then its data."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.client import SocketClient
from benchmarks.peers.base import SIZE, Peer, Session
from tests.rig.stack import free_port

_SERVER = Path(__file__).with_name("terminado_server.py")


class TerminadoClient(SocketClient):
    def __init__(self, port: int, command: Sequence[str]) -> None:
        super().__init__(f"ws://127.0.0.1:{port}/{json.dumps(command).encode().hex()}")
        self.send(json.dumps(["set_size", *SIZE]))

    def handle(self, message: bytes) -> None:
        kind, data = json.loads(message.decode())
        if kind == "stdout":
            self.sink.output(data.encode())

    def type(self, keys: bytes) -> None:
        self.send(json.dumps(["stdin", keys.decode()]))


class Terminado(Peer):
    name = "terminado"
    _running: tuple[int, psutil.Process] | None = None

    def version(self) -> str:
        return version("terminado")

    @contextmanager
    def session(self, command: Sequence[str]) -> Iterator[Session]:
        """Sessions that overlap share a server, as they do in Jupyter."""
        with ExitStack() as stack:
            if not self._running:
                # -I, or this file would be imported in place of the real terminado.
                start = [sys.executable, "-I", str(_SERVER), str(port := free_port())]
                self._running = port, stack.enter_context(self.server(start, port))
                stack.callback(setattr, self, "_running", None)
            port, server = self._running
            yield Session(lambda: TerminadoClient(port, command), lambda: [server])
