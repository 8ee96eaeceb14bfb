"""ttyd with a tmux client for each viewer: the usual way to share one terminal with it."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import psutil

from benchmarks.peers.base import SIZE, Session
from benchmarks.peers.ttyd import Ttyd
from tests.rig.stack import is_running, wait_for


class TtydTmux(Ttyd):
    name = "ttyd + tmux"
    shares = True
    redraws = True
    has_page = False  # it is ttyd's

    def version(self) -> str:
        return f"{super().version()} + {subprocess.check_output(['tmux', '-V'], text=True).split()[-1]}"

    @contextmanager
    def session(self, command: Sequence[str]) -> Iterator[Session]:
        settings = self.home / "tmux.conf"
        settings.write_text("set -g status off\n")  # so the program gets the same rows as elsewhere
        tmux = ["tmux", "-S", str(self.home / "socket"), "-f", str(settings)]
        start = [*tmux, "new-session", "-dP", "-F", "#{pid}", "-x", str(SIZE.cols), "-y", str(SIZE.rows), *command]
        server = psutil.Process(int(subprocess.check_output(start, env=self.environment, cwd=self.home)))
        try:
            with super().session([*tmux, "attach"]) as session:
                (ttyd,) = session.processes()
                yield replace(session, processes=lambda: [server, ttyd, *ttyd.children()])
        finally:
            server.kill()
            wait_for(lambda: not is_running(server.pid))
