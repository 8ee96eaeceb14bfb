"""Reading files that another program writes, and that an agent could replace with anything."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

_BLOCK = 64 * 1024
_MOST_SCANNED = 16 * 1024 * 1024


@contextmanager
def regular_file(root: Path, *names: str) -> Iterator[int]:
    """No link is followed below `root`, and what is checked is the open file, so nothing can be swapped in."""
    with ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(root, os.O_RDONLY | os.O_DIRECTORY))
        for name in names:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=descriptor)
            stack.callback(os.close, descriptor)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(0, "Not a regular file")
        yield descriptor


def first_bytes(path: Path) -> bytes:
    """Nothing, if it cannot be read."""
    with suppress(OSError), regular_file(path.parent, path.name) as file:
        return os.read(file, _BLOCK)
    return b""


def lines_backwards(file: int) -> Iterator[bytes]:
    """From the end, within a bound, so that the size of the file does not matter."""
    end = position = os.fstat(file).st_size
    later: list[bytes] = []
    while position and end - position < _MOST_SCANNED:
        size = min(_BLOCK, position)
        position -= size
        first, *whole = os.pread(file, size, position).split(b"\n")
        if whole:
            whole[-1] += b"".join(reversed(later))
            later.clear()
            yield from reversed(whole)
        later.append(first)
    if not position:
        yield b"".join(reversed(later))


def record_of(line: bytes) -> dict[str, Any]:
    """Empty for a torn or foreign line."""
    with suppress(ValueError, RecursionError):
        return mapping(json.loads(line))
    return {}


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [mapping(item) for item in value] if isinstance(value, list) else []


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""
