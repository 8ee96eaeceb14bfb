"""The least of a terminal's output that a model needs."""

import re

from shellboard.summaries.gate import is_invisible
from shellboard.summaries.redact import redact
from shellboard.text import without_escapes

MOST_READ = 64 * 1024
MOST_SENT = 12_288
_ERASE = "\x0b"  # stands for "erase to the end of the line" once the escapes are gone


def minimise(output: bytes) -> str:
    """`output` may be longer than is read. Its cut first line goes too, since it may start inside a secret."""
    if len(output) > MOST_READ:
        output = re.sub(rb"\A[^\r\n ]*[^\r\n]{0,4096}", b"", output[-MOST_READ:])
    text = re.sub(r"\x1b\[[02]?K", _ERASE, output.decode(errors="replace").replace(_ERASE, "\n"))
    text = without_escapes(re.sub(r"\x1b\[[01]?G", "\r", text)).replace("\t", " ")
    hidden = {ord(c): None for c in set(text) if is_invisible(c) and c not in f"\n\r\b{_ERASE}"}
    # Redacted before as well as after: text that overwrites a secret's start would hide what the rest is.
    lines = "\n".join(_as_shown(line) for line in redact(text.translate(hidden)).split("\n"))
    return redact(lines).strip("\n").encode()[-MOST_SENT:].decode(errors="ignore")


def _as_shown(line: str) -> str:
    cells: list[str] = []
    column = 0
    for piece in re.split(f"([\r\b{_ERASE}])", line):
        if piece in ("\r", "\b"):
            column = max(column - 1, 0) if piece == "\b" else 0
        elif piece == _ERASE:
            del cells[column:]
        else:
            cells[column : column + len(piece)] = piece
            column += len(piece)
    return "".join(cells).rstrip()
