"""No server at all: Python reading a PTY, which shows what the kernel allows."""

import os
import platform
import subprocess
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmarks.client import READ_SIZE, Client
from benchmarks.peers.base import SIZE, Peer, Session, end


class PtyClient(Client):
    def __init__(self, master: int) -> None:
        super().__init__()
        self._master = os.dup(master)

    def fileno(self) -> int:
        return self._master

    def read(self) -> None:
        self.sink.output(os.read(self._master, READ_SIZE))

    def type(self, keys: bytes) -> None:
        os.write(self._master, keys)

    def close(self) -> None:
        os.close(self._master)


class BarePty(Peer):
    name = "bare PTY"
    shares = False
    is_networked = False

    def version(self) -> str:
        return platform.system()

    @contextmanager
    def session(self, command: Sequence[str]) -> Iterator[Session]:
        master, slave = os.openpty()
        termios.tcsetwinsize(master, SIZE)
        child = subprocess.Popen(command, env=self.environment, stdin=slave, preexec_fn=lambda: os.login_tty(0))
        try:
            yield Session(lambda: PtyClient(master), list)
        finally:
            end(child)
            os.close(master)
            os.close(slave)
