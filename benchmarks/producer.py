"""The program in the terminal: on Enter it writes a file some number of times, at a set pace."""

import signal
import sys
import termios
import time
from pathlib import Path

READY = b"<ready>"
END = b"<end>"
_WRITE_SIZE = 32 * 1024


def produce(text: bytes, copies: int, unit: str, rate: float) -> None:
    """`rate` is in lines or bytes a second. At 0 it writes as fast as the terminal takes it."""
    if unit == "lines":
        pieces = text.splitlines(keepends=True)
    else:
        pieces = [text[start : start + _WRITE_SIZE] for start in range(0, len(text), _WRITE_SIZE)]
    settings = termios.tcgetattr(0)
    settings[3] &= ~termios.ECHO
    termios.tcsetattr(0, termios.TCSANOW, settings)
    _write(READY)
    sys.stdin.readline()
    due = time.monotonic()
    for piece in pieces * copies:
        if rate:
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            due += (1 if unit == "lines" else len(piece)) / rate
        _write(piece)
    _write(END)
    signal.pause()  # some peers drop unsent output when the program exits


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    produce(Path(sys.argv[1]).read_bytes(), int(sys.argv[2]), sys.argv[3], float(sys.argv[4]))
