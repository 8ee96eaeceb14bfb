"""What the host and a viewer say inside sealed frames. The first byte is the message's type."""

import struct
from enum import IntEnum
from typing import NamedTuple

from shellboard.protocol import ProtocolError
from shellboard.protocol.keys import SECRET_SIZE

CHUNK = 64 * 1024  # the most output or snapshot in one message
INPUT_CHUNK = 16 * 1024
INPUT_WINDOW = 64 * 1024  # what a viewer may send beyond what the PTY has taken
MAX_PASTE = 16 * 1024 * 1024
MAX_SNAPSHOT = 4 * 1024 * 1024
MAX_COUNTER = 2**53 - 1  # the most that a browser's numbers hold
MAX_ROWS = 300
MAX_COLS = 600


class Down(IntEnum):
    """Host to viewer."""

    OUTPUT = 1
    SNAPSHOT_PART = 2
    SNAPSHOT = 3
    FOLLOW = 4
    STATE = 5
    PONG = 6
    INPUT_DONE = 7
    PICTURE = 8
    ASK_AGAIN = 9


class Up(IntEnum):
    """Viewer to host."""

    INTRODUCE = 32
    SYNC = 33
    PING = 34
    INPUT = 48
    RESIZE = 49
    TAKE = 50
    RELEASE = 51
    INTERRUPT = 52
    KILL = 53


POSITION = struct.Struct("!QHH")  # offset, rows, columns
FOLLOW = struct.Struct(f"!{SECRET_SIZE}sQ")  # stream, counter
OFFSET = struct.Struct("!q")
NOTHING_YET, PICTURE_FIRST = -1, -2  # in SYNC, in place of an offset
TURN = struct.Struct("!I")
SIZE = struct.Struct("!HH")


class Size(NamedTuple):
    rows: int
    cols: int

    @classmethod
    def clamped(cls, rows: int, cols: int) -> "Size":
        return cls(min(max(rows, 2), MAX_ROWS), min(max(cols, 2), MAX_COLS))

    @classmethod
    def checked(cls, rows: int, cols: int) -> "Size":
        if (size := cls.clamped(rows, cols)) != (rows, cols):
            raise ProtocolError("a terminal size is out of range")
        return size
