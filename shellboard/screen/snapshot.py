"""Escape sequences that bring a freshly reset terminal to an emulator's state."""

import re
from contextlib import closing

from shellboard.protocol.messages import MAX_SNAPSHOT
from shellboard.screen import modes
from shellboard.screen.emulator import Emulator
from shellboard.screen.rows import Row, draw, paint_rows
from shellboard.text import one_line

_DEFAULT_PEN = "\x1b[m\x1b]8;;\x1b\\\x1b(B\x1b)B\x1b*B\x1b+B\x0f"
_HOLD_DRAWING = "\x1b[?2026"  # so that scrollback does not rush past
_SCREEN_BUDGET = MAX_SNAPSHOT // 10  # in characters: two screens, four bytes each, and room for the rest
_DECORATION = re.compile(r"\x1b\[[\d;:]*m|\x1b\]8;;[^\x1b]*\x1b\\")


def take_snapshot(emulator: Emulator, history: int) -> bytes:
    """Both screens, `history` rows of scrollback, cursors, margins, tab stops and modes.

    It may end inside a sequence, which the output that follows completes.
    """
    unfinished = emulator.unfinished()
    parts = []
    if emulator.on_alternate_screen:
        with closing(emulator.copy()) as primary:
            primary.feed(b"\x1b[?47l")
            parts += [_screen(primary, history), _saved_cursor(primary)]
        parts.append("\x1b[?1049h" if emulator.mode(1049) else "\x1b[?47h")
        parts += [_DEFAULT_PEN, "\x1b[H"]
    rows = _within_budget(paint_rows(emulator, history), emulator.size.rows)
    parts.append(draw(rows, emulator.size.cols))
    with closing(emulator.copy()) as probe:
        parts += [_saved_cursor(probe), _DEFAULT_PEN]
    with closing(emulator.copy()) as probe:
        pen = probe.pen()
        top, bottom = _margins(probe)
        parts.append(_tab_stops(probe))
    if (top, bottom) != (0, emulator.size.rows - 1):
        parts.append(f"\x1b[{top + 1};{bottom + 1}r")
    parts += [_cursor(emulator, rows, top), pen, _modes(emulator)]
    if title := one_line(emulator.title, 200):
        parts.append(f"\x1b]2;{title}\x1b\\")
    return f"{_HOLD_DRAWING}h{''.join(parts)}{_HOLD_DRAWING}l".encode() + unfinished


def take_picture(emulator: Emulator, most: int) -> bytes:
    """Just what is on the screen, in `most` bytes, to draw over any state. No output can follow it."""
    rows = paint_rows(emulator)
    start, place = f"\x18\x1b[?6l\x1b[r\x1b[4l\x1b[?7h{_DEFAULT_PEN}\x1b[H", "\x1b[{};{}H"
    end = place.format(*(index + 1 for index in emulator.cursor))
    picture = (start + draw(rows, emulator.size.cols) + end).encode()
    if len(picture) > most:
        width = (most - len(start + end)) // len(rows) // 4 - 2  # four bytes a character, and a line's end
        lines = (_DECORATION.sub("", row.text)[:width] for row in rows)
        picture = (start + "\x1b[K\r\n".join(lines) + end).encode()
    return picture


def _screen(emulator: Emulator, history: int) -> str:
    return draw(_within_budget(paint_rows(emulator, history), emulator.size.rows), emulator.size.cols)


def _within_budget(rows: list[Row], screen_rows: int) -> list[Row]:
    """Give up the oldest scrollback first, then colours and links, then combining marks."""
    first, length = 0, sum(len(row.text) for row in rows)
    while length > _SCREEN_BUDGET and first < len(rows) - screen_rows:
        length -= len(rows[first].text)
        first += 1
    if length <= _SCREEN_BUDGET:
        return rows[first:]
    most = _SCREEN_BUDGET // screen_rows
    return [row._replace(text=_DECORATION.sub("", row.text)[:most]) for row in rows[first:]]


def _saved_cursor(probe: Emulator) -> str:
    probe.feed(b"\x1b8")
    row, column = probe.cursor
    return f"\x1b[{row + 1};{column + 1}H{probe.pen()}\x1b7"


def _margins(probe: Emulator) -> tuple[int, int]:
    probe.feed(b"\x1b[?6h")
    top = probe.cursor[0]
    probe.feed(b"\x1b[9999;1H")
    return top, probe.cursor[0]


def _tab_stops(probe: Emulator) -> str:
    last = probe.size.cols - 1
    stops: list[int] = []
    probe.feed(b"\r\t")
    while (column := probe.cursor[1]) < last and column not in stops:
        stops.append(column)
        probe.feed(b"\t")
    if stops == list(range(8, last, 8)):
        return ""
    return "\x1b[3g" + "".join(f"\x1b[{stop + 1}G\x1bH" for stop in stops)


def _cursor(emulator: Emulator, rows: list[Row], top: int) -> str:
    row, column = emulator.cursor
    origin = ""
    if emulator.mode(modes.ORIGIN):
        origin = "\x1b[?6h"
    else:
        top = 0
    if emulator.wrap_pending:
        # Only printing in the last column leaves a cursor waiting to wrap.
        line = rows[row - emulator.size.rows]
        return f"{origin}\x1b[{row - top + 1};1H{line.text}{' ' * (column + 1 - line.cells)}"
    return f"{origin}\x1b[{row - top + 1};{column + 1}H"


def _modes(emulator: Emulator) -> str:
    defaults = modes.KEYBOARD | modes.POINTER | modes.DRAWING
    ansi = "".join(f"\x1b[{number}h" for number in modes.SUPPORTED_ANSI if emulator.mode(number, ansi=True))
    shape = f"\x1b[{shape_number} q" if (shape_number := emulator.cursor_shape) else ""
    return modes.change_modes(defaults, modes.read_modes(emulator, defaults)) + ansi + shape
