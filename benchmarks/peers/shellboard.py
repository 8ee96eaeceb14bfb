"""Shellboard as installed: `shellboard serve`, a broker started by `shellboard run`, and sealed frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.client import SocketClient
from benchmarks.peers.base import SIZE, Peer, Session
from shellboard import __version__
from shellboard.protocol.links import parse_link
from shellboard.protocol.messages import Size
from shellboard.protocol.viewer import State, Viewer
from shellboard.site import Site
from tests.rig.stack import Machine, Server


class ShellboardClient(SocketClient):
    def __init__(self, link: str) -> None:
        site, keys = parse_link(link)
        super().__init__(Site.parse(site).socket_url(keys.session_id, "viewer"))
        self._viewer = Viewer(keys, self.send, self, "Benchmark", SIZE)

    @property
    def may_type(self) -> bool:
        return self._viewer.may_type

    def handle(self, message: bytes) -> None:
        self._viewer.receive(message)

    def type(self, keys: bytes) -> None:
        self._viewer.type(keys)

    def output(self, size: Size, data: bytes) -> None:
        self.sink.output(data)

    def snapshot(self, size: Size, data: bytes, skipped: int) -> None:
        self.sink.snapshot(data)

    def state_changed(self, state: State) -> None:
        pass

    def host_offline(self) -> None:
        pass


class Shellboard(Peer):
    name = "Shellboard"
    has_page = True

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._server = Server(home / "server")
        self._machine = Machine(home / "machine", self._server.url)

    def version(self) -> str:
        return __version__

    @contextmanager
    def session(self, command: Sequence[str]) -> Iterator[Session]:
        started = self._machine.run(*command)
        try:
            processes = [psutil.Process(self._machine.broker_pid), psutil.Process(self._server.process.pid)]
            yield Session(lambda: ShellboardClient(started["share_url"]), lambda: processes, page=started["share_url"])
        finally:
            self._machine.cli("kill", started["session_id"])

    def close(self) -> None:
        self._machine.stop()
        self._server.kill()
