"""Reading text from a window of bytes, by cursor."""

import codecs
import re
from typing import Any

from shellboard.text import without_escapes

_UNFINISHED_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)\Z")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain_text(text: str) -> str:
    return _CONTROLS.sub("", re.sub("\r+\n?", "\n", without_escapes(text)))


def read_window(
    start: int, data: bytes | bytearray, cursor: int, most: int, *, plain: bool, is_final: bool
) -> dict[str, Any]:
    """`data` begins at offset `start`. A read never ends inside a character, nor a plain one inside an escape."""
    end = start + len(data)
    truncated = not start <= cursor <= end
    if truncated:
        cursor = start + next((index for index, byte in enumerate(data[:4]) if byte & 0xC0 != 0x80), 0)
    piece = bytes(data[cursor - start : cursor - start + most])
    is_cut = cursor + len(piece) < end
    is_last = is_final and not is_cut
    unfinished = _UNFINISHED_ESCAPE.search(piece) if plain and not is_last else None
    if unfinished and (unfinished.start() or not is_cut):
        piece = piece[: unfinished.start()]
    text, length = codecs.utf_8_decode(piece, "replace", is_last)
    cursors = {"cursor": cursor, "next_cursor": cursor + length, "oldest_cursor": start, "available_cursor": end}
    return {"text": plain_text(text) if plain else text, **cursors, "truncated": truncated, "has_more": is_cut}
