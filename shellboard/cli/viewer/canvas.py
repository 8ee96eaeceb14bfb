"""A session drawn on the local terminal, above a status line.

The program's bytes never reach that terminal. They go into an emulator, whose cells are drawn. So no
output can query it, write its clipboard or leave it in a strange mode.
"""

import re

from shellboard.protocol.messages import Size
from shellboard.screen import modes
from shellboard.screen.emulator import Emulator, character_width
from shellboard.screen.rows import Row, draw, paint_rows
from shellboard.text import one_line

_HISTORY = 5000  # the most lines that one paint adds to the local scrollback
_MIRRORED = modes.KEYBOARD | modes.POINTER
_BLANK = Row("", 0, False)
_SGR = re.compile(r"\x1b\[[\d;]*m")


class Canvas:
    def __init__(self, local: Size) -> None:
        self.local = local
        self._emulator: Emulator | None = None
        self._painted: list[Row] = []
        self._top = 0  # the local row of the session's first row; above it is the banner
        self._used = 0
        self._modes = dict(_MIRRORED)
        self._alternate = False
        self._title, self._shape = "", 0
        self._unpainted: list[Row] = []
        self._rang = self._skipped = self._resizing = False

    @property
    def session_size(self) -> Size:
        return Size.clamped(self.local.rows - 1, self.local.cols)

    @property
    def mid_frame(self) -> bool:
        return self._emulator is not None and self._emulator.mode(modes.SYNCHRONIZED_OUTPUT)

    @property
    def is_cropped(self) -> bool:
        return self._emulator is not None and any(map(int.__gt__, self._emulator.size, self.session_size))

    def open(self, banner: list[str]) -> str:
        """Scroll what was on the terminal into its scrollback, and start below the banner."""
        height = sum(max(-(-len(_SGR.sub("", line)) // self.local.cols), 1) for line in banner)
        self._top = min(height, self.local.rows - 1)
        return (
            "\x1b[22;0t\r" + "\n" * (self.local.rows - 1) + "\x1b[H\x1b[J" + "".join(f"{line}\r\n" for line in banner)
        )

    def close(self) -> str:
        leave = "\x1b[?1049l" if self._alternate else ""
        below = min(self._top + self._used, self.local.rows - 1)
        return (
            f"{leave}{modes.change_modes(self._modes, _MIRRORED)}\x1b[m\x1b[0 q\x1b[?25h\x1b[23;0t"
            f"\x1b[{below + 1};1H\x1b[J"
        )

    def output(self, size: Size, data: bytes) -> None:
        if not self._emulator:
            self.restart(size, skipped=False)
        assert self._emulator
        if size != self._emulator.size:
            self._resize(self._emulator, size)
        self._emulator.feed(data)

    def restart(self, size: Size, *, skipped: bool) -> None:
        if self._emulator:
            self._emulator.close()
        self._emulator = Emulator(size, _HISTORY)
        self._emulator.on_bell(self._ring)
        self._skipped = skipped

    def resized(self, local: Size) -> None:
        self.local, self._painted, self._top, self._resizing = local, [], 0, True

    def cover(self, lines: list[str]) -> str:
        """Show other text in place of the session, until the next paint."""
        self._painted = []
        if not self._alternate:
            self._alternate = True
            return "\x1b[?1049h" + self.cover(lines)
        return "\x1b[?25l\x1b[H\x1b[J" + "\r\n".join(lines)

    def paint(self, status: str, *, in_control: bool) -> str:
        status_row = _fitted(status, self.local.cols - 1)
        if not (emulator := self._emulator):
            return f"\x1b[{self.local.rows};1H{status_row.text}\x1b[K"
        # The pointer is mirrored only for the holder, so that moving a mouse takes it from nobody.
        wanted = _MIRRORED | modes.read_modes(emulator, _MIRRORED if in_control else modes.KEYBOARD)
        parts = ["\x1b[?2026h\x1b[?25l", modes.change_modes(self._modes, wanted), self._extras(emulator)]
        self._modes = wanted
        if emulator.on_alternate_screen != self._alternate:
            self._alternate, self._painted = not self._alternate, []
            parts.append("\x1b[?1049h" if self._alternate else "\x1b[?1049l")
        parts += [self._draw(emulator, status_row), "\x1b[?25h" * emulator.mode(25), "\x1b[?2026l"]
        return "".join(parts)

    def _resize(self, emulator: Emulator, size: Size) -> None:
        if self._resizing and size == self.session_size and not emulator.on_alternate_screen:
            # The local terminal has moved the same lines in or out of its own scrollback.
            self._unpainted = self._rows(emulator, range(self.local.cols))[0]
            emulator.resize(size)
            emulator.mark_history()
        else:
            emulator.resize(size)
        self._resizing &= size != self.session_size

    def _draw(self, emulator: Emulator, status_row: Row) -> str:
        height, width = self.local.rows - 1, self.local.cols
        row, column = emulator.cursor
        left = max(column - width + 1, 0)
        scrolled, screen = self._rows(emulator, None if emulator.size.cols == width else range(left, left + width))
        used = max((index + 1 for index, line in enumerate(screen) if line.cells), default=0)
        first = max(min(row, max(used, row + 1) - height), 0)
        old_top = 0 if self._alternate else self._top
        points = any(self._modes[number] for number in modes.POINTER if number != 1004)
        top = 0 if points or scrolled else max(min(old_top, height - max(used, row + 1)), 0)
        lines = [*(screen[first:] + [_BLANK] * height)[: height - top], status_row]
        if scrolled or top != old_top or len(lines) != len(self._painted):
            # Writing past the bottom is what moves lines into the terminal's own scrollback.
            drawing = f"\x1b[{old_top + 1};1H{draw(scrolled + lines, width)}"
        else:
            drawing = "".join(
                f"\x1b[{top + start + 1};1H{draw(lines[start:end], width)}"
                for start, end in _logical_lines(lines)
                if lines[start:end] != self._painted[start:end]
            )
        self._painted = lines
        if not self._alternate:
            self._top, self._used = top, max(used - first, 0)
        return f"{drawing}\x1b[{top + row - first + 1};{column - left + 1}H"

    def _rows(self, emulator: Emulator, columns: range | None) -> tuple[list[Row], list[Row]]:
        """The lines that scrolled off since the last paint, and the screen."""
        if emulator.on_alternate_screen:
            return [], paint_rows(emulator, 0, columns)
        count = emulator.history_since_mark()
        rows = paint_rows(emulator, min(count, _HISTORY), columns)
        emulator.mark_history()
        scrolled, screen = rows[: -emulator.size.rows], rows[-emulator.size.rows :]
        if self._skipped or count > _HISTORY:
            scrolled.insert(0, _fitted(" Shellboard: output was skipped here to keep up ", self.local.cols - 1))
        scrolled, self._unpainted, self._skipped = self._unpainted + scrolled, [], False
        return scrolled, screen

    def _extras(self, emulator: Emulator) -> str:
        title, shape = one_line(emulator.title, 200), emulator.cursor_shape
        extras = "\a" * self._rang
        extras += f"\x1b]2;{title}\x1b\\" * (title != self._title) + f"\x1b[{shape} q" * (shape != self._shape)
        self._title, self._shape, self._rang = title, shape, False
        return extras

    def _ring(self) -> None:
        self._rang = True


def _logical_lines(rows: list[Row]) -> list[tuple[int, int]]:
    """A wrapped line is redrawn whole, so that the terminal still copies it as one."""
    starts = [index for index, row in enumerate(rows) if index == 0 or not row.joins_previous]
    return list(zip(starts, [*starts[1:], len(rows)], strict=True))


def _fitted(text: str, width: int) -> Row:
    cells = length = 0
    for character in text:
        if (wider := cells + character_width(ord(character))) > width:
            break
        cells, length = wider, length + 1
    return Row(f"\x1b[7m{text[:length]}\x1b[m", cells, False)
