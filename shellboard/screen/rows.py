"""Rows of cells as text and colour codes. Nothing else that a program wrote can come out of here."""

import re
from itertools import groupby
from typing import NamedTuple

from shellboard.protocol.messages import MAX_COLS
from shellboard.screen.emulator import Emulator, RawRow, colour_sgr
from shellboard.text import without_escapes

# A cell is 64 bits: 2 of kind, 24 of content, 16 of style id, 2 of width, 1 protected, 1 link.
_KIND, _GRAPHEME, _PALETTE_FILL, _RGB_FILL = 0b11, 1, 2, 3
_STYLE_ID = 0xFFFF << 26
_WIDE_BIT, _SPACER_BIT = 42, 43
_LINK = 1 << 45
# A row is read as one integer, so that a mask is applied to all of its cells at once.
_EACH = sum(1 << 64 * column for column in range(MAX_COLS))
_CODEPOINTS = _EACH * 0x1FFFFF
_ATTRIBUTES = _EACH * (_KIND | _STYLE_ID | _LINK)
_SPACER = "\x01"  # the second half of a wide character
_CONTROLS = re.compile("[\x01-\x1f\x7f-\x9f]")
_SAFE_LINK = re.compile(r"(?:https?|file|mailto):[!-~]{1,2000}")
_END_LINK = "\x1b]8;;\x1b\\"


class Row(NamedTuple):
    text: str  # starts and ends with the default style
    cells: int  # how many columns it fills
    joins_previous: bool  # the line wrapped from the row above


def paint_rows(emulator: Emulator, history: int = 0, columns: range | None = None) -> list[Row]:
    """The screen, after at most `history` rows of scrollback, cut to `columns` if given."""
    painter = _Painter(emulator)
    rows: list[Row] = []
    above: RawRow | None = None
    for raw in emulator.raw_rows(history):
        row = painter.paint(raw, columns)
        if above and above.wraps and raw.continues and row.cells and not columns:
            rows[-1] = _filled(rows[-1], emulator.size.cols - _ends_before_wide(above))
            row = row._replace(joins_previous=True)
        rows.append(row)
        above = raw
    return rows


def plain_lines(emulator: Emulator, history: int) -> tuple[list[str], str]:
    """Lines as the program wrote them, whatever the width, and the one that has the cursor."""
    rows = paint_rows(emulator, history)
    cursor_row = len(rows) - emulator.size.rows + emulator.cursor[0]
    lines: list[str] = []
    cursor_index = 0
    for index, row in enumerate(rows):
        lines.append((lines.pop() if row.joins_previous else "") + without_escapes(row.text))
        cursor_index = len(lines) - 1 if index == cursor_row else cursor_index
    return lines, lines[cursor_index]


def draw(rows: list[Row], width: int) -> str:
    """Write rows downwards from the cursor's line, over whatever is there."""
    parts = []
    for index, row in enumerate(rows):
        wraps = index + 1 < len(rows) and rows[index + 1].joins_previous
        parts.append(row.text)
        if row.cells < width:
            parts.append("\x1b[X" if wraps else "\x1b[K")
        if not wraps and index + 1 < len(rows):
            parts.append("\r\n")
    return "".join(parts)


def _filled(row: Row, width: int) -> Row:
    return Row(row.text + " " * (width - row.cells), width, row.joins_previous)


def _ends_before_wide(raw: RawRow) -> bool:
    """A wide character that did not fit left the last cell unused."""
    return int.from_bytes(raw.cells[-8:], "little") >> _WIDE_BIT & 0b11 == 0b11


class _Painter:
    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator
        self._styles: dict[tuple[int, int], str] = {}

    def paint(self, raw: RawRow, columns: range | None) -> Row:
        first = columns.start if columns else 0
        data = raw.cells[:-8] if _ends_before_wide(raw) else raw.cells
        if columns:
            data = _without_half_characters(data[first * 8 : columns.stop * 8])
        cells = int.from_bytes(data, "little")
        count = (cells.bit_length() + 63) // 64
        codepoints = (cells >> 2 & _CODEPOINTS) | (cells >> _SPACER_BIT & _EACH)
        text = codepoints.to_bytes(count * 8, "little").decode("utf-32-le", "replace")[::2].replace("\0", " ")
        if attributes := cells & _ATTRIBUTES:
            per_cell = memoryview(attributes.to_bytes(count * 8, "little")).cast("Q")
            return Row(self._styled(raw, first, text, per_cell), count, False)
        return Row(_CONTROLS.sub("", text), count, False)

    def _styled(self, raw: RawRow, first: int, text: str, attributes: memoryview) -> str:
        page = self._emulator.page_of(raw.number)
        parts = []
        sgr = link = ""
        start = 0
        for attribute, run in groupby(attributes):
            end = start + len(list(run))
            # Only cells with nothing but a style can be written as one run.
            step = 1 if attribute & (_KIND | _LINK) else end - start
            for index in range(start, end, step):
                content = text[index : index + step]
                new_sgr, new_link, content = self._cell(raw, page, first + index, attribute, content)
                if new_link != link:
                    parts.append(f"\x1b]8;;{new_link}\x1b\\")
                if new_sgr != sgr:
                    parts.append(f"\x1b[0;{new_sgr}m" if new_sgr else "\x1b[m")
                sgr, link = new_sgr, new_link
                parts.append(_CONTROLS.sub("", content))
            start = end
        return "".join(parts) + ("\x1b[m" if sgr else "") + (_END_LINK if link else "")

    def _cell(self, raw: RawRow, page: int, column: int, attribute: int, text: str) -> tuple[str, str, str]:
        kind = attribute & _KIND
        if kind in (_PALETTE_FILL, _RGB_FILL):
            colour = int.from_bytes(raw.cells[column * 8 : column * 8 + 4], "little") >> 2
            red, green, blue = (colour & 0xFFFFFF).to_bytes(3, "little")
            return (colour_sgr(40, red) if kind == _PALETTE_FILL else f"48;2;{red};{green};{blue}"), "", " "
        key = (page, attribute & _STYLE_ID)
        if key not in self._styles:
            self._styles[key] = self._emulator.sgr_at(raw.number, column)
        link = self._emulator.link_at(raw.number, column) if attribute & _LINK else ""
        if kind == _GRAPHEME and text != _SPACER:
            text = self._emulator.grapheme_at(raw.number, column)
        return self._styles[key], link if link and _SAFE_LINK.fullmatch(link) else "", text


def _without_half_characters(data: bytes) -> bytes:
    if int.from_bytes(data[:8], "little") >> _SPACER_BIT & 1:
        data = bytes(8) + data[8:]
    if int.from_bytes(data[-8:], "little") >> _WIDE_BIT & 1:
        data = data[:-8]
    return data
