"""The local terminal: raw while attached, and as it was afterwards."""

import os
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shellboard.protocol.messages import Size


def local_size() -> Size:
    columns, rows = os.get_terminal_size(1)
    return Size(max(rows or 24, 3), max(columns or 80, 2))


def write(text: str) -> None:
    data = memoryview(text.encode())
    with suppress(OSError):  # the window was closed, and SIGHUP is on its way
        while data:
            select.select([], [1], [])  # another program may have left the terminal non-blocking
            data = data[os.write(1, data) :]


@contextmanager
def raw_mode() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)  # keeps what was typed ahead
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, before)
