"""A run's output, shown in a terminal as inert lines above the cursor's. Its prompt stays as it was."""

from shellboard.broker.terminal import Terminal
from shellboard.screen.rows import paint_rows
from shellboard.text import inert, without_escapes

_MOST_WAITING = 64 * 1024


class Aside:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._waiting = b""
        terminal.listeners.append(self)

    @property
    def is_inside_a_line(self) -> bool:
        return self._waiting[-1:] not in (b"", b"\n")

    def add(self, data: bytes) -> None:
        """Already filtered."""
        self._waiting = (self._waiting + data)[-_MOST_WAITING:]
        self.output_ready()

    def output_ready(self) -> None:
        """Lines wait while a full-screen program runs, or while the terminal's own output is inside a sequence."""
        screen = self._terminal.screen
        if b"\n" not in self._waiting or screen.on_alternate_screen or screen.unfinished():
            return
        whole, _, self._waiting = self._waiting.rpartition(b"\n")
        lines = (
            without_escapes(line).rstrip("\r").rpartition("\r")[2]
            for line in whole.decode(errors="replace").split("\n")
        )
        text = "".join(f"{inert(line.expandtabs())}\x1b[K\r\n" for line in lines)
        row, column = screen.cursor
        self._terminal.show(f"\r{text}{paint_rows(screen)[row].text}\x1b[K\x1b[{column + 1}G".encode())

    def state_changed(self) -> None:
        pass
