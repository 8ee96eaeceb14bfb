"""The shape that every peer has."""

import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import BenchmarkError
from benchmarks.client import Audience, Client
from benchmarks.sinks import Finder
from shellboard.protocol.messages import Size
from tests.rig.stack import environment, wait_for

SIZE = Size(30, 100)
_SETTLE_SECONDS = 0.15  # for the redraws and notices that follow a join


@dataclass(frozen=True)
class Session:
    """A command running in a peer's terminal."""

    connect: Callable[[], Client]
    processes: Callable[[], list[psutil.Process]]  # the peer's own, without the command
    connect_pausing: Callable[[], Client] | None = None  # if the peer `can_pause`
    page: str = ""  # its URL, if the peer `has_page`

    @contextmanager
    def watch(self, viewers: int, marker: bytes) -> Iterator[Audience]:
        """Viewers that have all been shown `marker`."""
        with closing(Audience([self.connect() for _ in range(viewers)])) as audience:
            for client in audience.clients:
                client.sink = Finder(marker)
            audience.expect(lambda: all(c.sink.done and c.may_type for c in audience.clients), "the first screen")
            audience.read_until(lambda: False, _SETTLE_SECONDS)
            yield audience

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def memory(self) -> int:
        return sum(process.memory_info().rss for process in self.processes())


class Peer(ABC):
    name: str
    shares = True  # many viewers can watch one terminal
    redraws = False  # it sends pictures of the screen, not the program's bytes
    can_pause = False  # its page reads ahead, and asks the server to pause
    has_page = False
    is_networked = True

    def __init__(self, home: Path) -> None:
        self.home = home
        self.environment = environment(home)

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def session(self, command: Sequence[str]) -> AbstractContextManager[Session]: ...

    def close(self) -> None:  # noqa: B027 - most peers keep nothing between sessions
        pass

    @contextmanager
    def server(self, command: Sequence[str], port: int) -> Iterator[psutil.Process]:
        """Run `command` while the block lasts, which starts once it listens."""
        log = self.home / f"{port}.log"
        with log.open("wb") as file:
            child = subprocess.Popen(
                command, env=self.environment, cwd=self.home, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

        def listens() -> bool:
            if child.poll() is not None:
                raise BenchmarkError(f"the server did not start:\n{log.read_text()}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_for(listens, log.read_text)
            yield psutil.Process(child.pid)
        finally:
            end(child)


def end(child: "subprocess.Popen[bytes]") -> None:
    """Kill a process and all below it."""
    if child.poll() is None:
        for process in [parent := psutil.Process(child.pid), *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    child.wait()
