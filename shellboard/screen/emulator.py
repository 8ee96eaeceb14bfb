"""The one module that knows libghostty."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pyghostty import Terminal, ffi, lib
from pyghostty._ffi import check, union_fn
from pyghostty.core import init_sized, read_buf

from shellboard.protocol.messages import Size

# The browser's terminal has these colours in both themes, so a program that asks is told the truth.
FOREGROUND = (0xE4, 0xE7, 0xEC)
BACKGROUND = (0x0F, 0x11, 0x15)
_MAX_UNFINISHED = 64 * 1024
_IGNORE_THE_REST = b"\x1b]9999;"  # opens a string that no terminal acts on
_BYTES_PER_CELL = 9
_PAGE_BYTES = 410_000  # scrollback is dropped a page at a time
_SGR_FLAGS = {
    "bold": "1",
    "faint": "2",
    "italic": "3",
    "blink": "5",
    "inverse": "7",
    "invisible": "8",
    "strikethrough": "9",
    "overline": "53",
}
_grid_ref = union_fn("ghostty_terminal_grid_ref", "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)")
_track = union_fn(
    "ghostty_terminal_grid_ref_track",
    "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyTrackedGridRef*)",
)


class RawRow(NamedTuple):
    number: int  # counted from the oldest line of scrollback
    cells: bytes  # eight bytes each, as `rows.py` describes
    wraps: bool
    continues: bool


def character_width(codepoint: int) -> int:
    return int(lib.ghostty_unicode_codepoint_width(codepoint))


def colour_sgr(base: int, index: int) -> str:
    """`base` is 30 for text, 40 for background and 50 for underline."""
    if index < 16 and base != 50:
        return str(base + index if index < 8 else base + 52 + index)
    return f"{base + 8};5;{index}"


class Emulator:
    def __init__(self, size: Size, scrollback: int) -> None:
        self._terminal = Terminal(size.cols, size.rows, 0, fg=FOREGROUND, bg=BACKGROUND)
        self._handle = self._terminal._t[0]
        self._callbacks: list[Any] = []
        self._mark: Any = None
        self._point = ffi.new("GhosttyPointS*", {"tag": lib.GHOSTTY_POINT_TAG_SCREEN})
        self._ref = init_sized("GhosttyGridRef")
        self._style = init_sized("GhosttyStyle")
        self._scrollback = scrollback
        self.size = size
        self._set("SCROLLBACK_MAX_LINES", ffi.NULL)
        self._limit_scrollback()
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))
        self._set("APC_MAX_BYTES", ffi.new("size_t*", _MAX_UNFINISHED))
        self._set("CONTINUATION_MAX_BYTES", ffi.new("size_t*", _MAX_UNFINISHED))

    def feed(self, data: bytes) -> None:
        # Mode 2027 would join emoji into one cell here, while every viewer keeps them apart.
        self._terminal.feed(data.replace(b"\x1b[?2027h", b"\x1b[?2027l") if b"?" in data else data)

    def resize(self, size: Size) -> None:
        self._terminal.resize(size.cols, size.rows)
        self.size = size
        self._limit_scrollback()

    def on_reply(self, reply: Callable[[bytes], None]) -> None:
        def report_size(_terminal: Any, _user: Any, out: Any) -> bool:
            out.rows, out.columns = self.size
            out.cell_width, out.cell_height = 8, 16
            return True

        self._terminal.on_reply(reply)
        self._set_callback("SIZE", "GhosttyTerminalSizeFn", report_size)

    def on_unknown_command(self, handle: Callable[[bytes], None]) -> None:
        """An OSC that libghostty does not implement, from its number on."""
        self._terminal.on_unknown_sequence(
            lambda sequence: handle(sequence.content) if sequence.kind == "osc" else None
        )

    def on_bell(self, bell: Callable[[], None]) -> None:
        self._set_callback("BELL", "GhosttyTerminalBellFn", lambda _terminal, _user: bell())

    def close(self) -> None:
        self._forget_mark()
        self._terminal.close()

    def mode(self, number: int, *, ansi: bool = False) -> bool:
        return bool(self._terminal.mode(number, ansi))

    def text(self) -> str:
        return str(self._terminal.text())

    @property
    def cursor(self) -> tuple[int, int]:
        """Row and column, from 0."""
        return self._terminal.get("cursor_y"), self._terminal.get("cursor_x")

    @property
    def wrap_pending(self) -> bool:
        return bool(self._terminal.get("cursor_pending_wrap", "bool"))

    @property
    def on_alternate_screen(self) -> bool:
        return bool(self._terminal.get("active_screen", "GhosttyTerminalScreen"))

    @property
    def history_rows(self) -> int:
        return int(self._terminal.get("scrollback_rows", "size_t"))

    @property
    def title(self) -> str:
        title = ffi.new("GhosttyString*")
        check(lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_TITLE, title), "title")
        return bytes(ffi.buffer(title.ptr, title.len)).decode(errors="replace") if title.len else ""

    @property
    def cursor_shape(self) -> int:
        """As the parameter of DECSCUSR; 0 is the viewer's default."""
        state = self._render_state(0)
        shape = ffi.new("GhosttyRenderStateCursorVisualStyle*")
        lib.ghostty_render_state_get(state, lib.GHOSTTY_RENDER_STATE_DATA_CURSOR_VISUAL_STYLE, shape)
        steady = {
            lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_UNDERLINE: 4,
            lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_BAR: 6,
        }.get(shape[0])
        return steady - self.mode(12) if steady else int(self.mode(12))

    def unfinished(self) -> bytes:
        """The start of the escape sequence or character that the output stopped in."""
        if self._terminal.get("vt_ground", "bool"):
            return b""
        buffer, length = ffi.new("uint8_t[]", _MAX_UNFINISHED), ffi.new("size_t*")
        if lib.ghostty_terminal_continuation_buf(self._handle, buffer, len(buffer), length):
            return _IGNORE_THE_REST
        return bytes(ffi.buffer(buffer, length[0]))

    def copy(self) -> "Emulator":
        """A twin between two sequences, to be probed and closed."""
        twin = Emulator(self.size, 0)
        data, length = ffi.new("uint8_t**"), ffi.new("size_t*")
        if lib.ghostty_snapshot_encode_alloc(self._handle, ffi.NULL, data, length):
            self.feed(b"\x18" + _IGNORE_THE_REST)  # only a sequence too long to keep fails to encode
            check(lib.ghostty_snapshot_encode_alloc(self._handle, ffi.NULL, data, length), "encode")
        decoder, decoded = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        try:
            check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, data[0], length[0]), "decoder")
            check(lib.ghostty_snapshot_decoder_decode(decoder[0], decoded), "decode")
        finally:
            lib.ghostty_snapshot_decoder_free(decoder[0])
            lib.ghostty_free(ffi.NULL, data[0], length[0])
        twin._adopt(decoded)
        return twin

    def pen(self) -> str:
        """The style, link and character sets that the next character would get. It erases the screen."""
        self.feed(b"\x1b[2J\x1b[3J")
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit = lib.GHOSTTY_FORMATTER_FORMAT_VT
        extras = options.extra.screen
        extras.style = extras.hyperlink = extras.charsets = True
        formatter = ffi.new("GhosttyFormatter*")
        check(lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, self._handle, options[0]), "formatter")
        owned = ffi.gc(formatter[0], lib.ghostty_formatter_free)
        return str(read_buf(lambda *buffer: lib.ghostty_formatter_format_buf(owned, *buffer)))

    def raw_rows(self, history: int) -> Iterator[RawRow]:
        """The screen's rows, after at most `history` rows of scrollback."""
        history = min(history, self.history_rows, 0xFFFF)
        state = self._render_state(history)
        slot = ffi.new("GhosttyRenderStateRowIterator*")
        check(lib.ghostty_render_state_row_iterator_new(ffi.NULL, slot), "row iterator")
        rows = ffi.gc(slot[0], lib.ghostty_render_state_row_iterator_free)
        check(lib.ghostty_render_state_get(state, lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR, slot), "rows")
        cells, row = ffi.new("GhosttyCellsView*"), ffi.new("GhosttyRow*")
        wraps, continues = ffi.new("bool*"), ffi.new("bool*")
        number = self.history_rows - history
        while lib.ghostty_render_state_row_iterator_next(rows):
            lib.ghostty_render_state_row_get(rows, lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS_RAW, cells)
            lib.ghostty_render_state_row_get(rows, lib.GHOSTTY_RENDER_STATE_ROW_DATA_RAW, row)
            lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps)
            lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP_CONTINUATION, continues)
            yield RawRow(number, ffi.buffer(cells.ptr, cells.len * 8)[:], wraps[0], continues[0])
            number += 1

    def page_of(self, row: int) -> int:
        """Style ids mean the same only within one page of rows."""
        return int(ffi.cast("uintptr_t", self._at(row, 0).node))

    def sgr_at(self, row: int, column: int) -> str:
        style = self._style
        check(lib.ghostty_grid_ref_style(self._at(row, column), style), "style")
        parts = [code for name, code in _SGR_FLAGS.items() if getattr(style, name)]
        if style.underline:
            parts.append("4" if style.underline == 1 else f"4:{style.underline}")
        for base, colour in ((30, style.fg_color), (40, style.bg_color), (50, style.underline_color)):
            if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
                parts.append(colour_sgr(base, colour.value.palette))
            elif colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
                rgb = colour.value.rgb
                parts.append(f"{base + 8};2;{rgb.r};{rgb.g};{rgb.b}")
        return ";".join(parts)

    def grapheme_at(self, row: int, column: int) -> str:
        data = self._read(lib.ghostty_grid_ref_graphemes, "uint32_t[]", self._at(row, column))
        return data.decode(f"utf-32-{sys.byteorder[0]}e", "replace")

    def link_at(self, row: int, column: int) -> str:
        data = self._read(lib.ghostty_grid_ref_hyperlink_uri, "uint8_t[]", self._at(row, column))
        return data.decode(errors="replace")

    def mark_history(self) -> None:
        """Remember where scrollback ends now."""
        self._forget_mark()
        if rows := self.history_rows:
            self._mark = ffi.new("GhosttyTrackedGridRef*")
            self._point.value.x, self._point.value.y = 0, rows - 1
            check(_track(self._handle, self._point[0], self._mark), "track")

    def history_since_mark(self) -> int:
        point = ffi.new("GhosttyPointCoordinate*")
        if not self._mark or lib.ghostty_tracked_grid_ref_point(self._mark[0], lib.GHOSTTY_POINT_TAG_SCREEN, point):
            return self.history_rows
        return max(self.history_rows - int(point.y) - 1, 0)

    def _limit_scrollback(self) -> None:
        # Under a limit in bytes pages are reused. Under one in lines, scrolling is ten times slower.
        cells = (self._scrollback + self.size.rows) * (self.size.cols + 2)
        self._set("SCROLLBACK_MAX_BYTES", ffi.new("size_t*", cells * _BYTES_PER_CELL + 2 * _PAGE_BYTES))

    def _forget_mark(self) -> None:
        if self._mark:
            lib.ghostty_tracked_grid_ref_free(self._mark[0])
            self._mark = None

    def _adopt(self, handle: Any) -> None:
        self._terminal.close()
        self._handle = ffi.gc(handle[0], lib.ghostty_terminal_free)
        self._terminal._t = handle
        self._terminal._free = lambda owned=self._handle: ffi.release(owned)
        self._terminal.feed_until_ground(b"\x18\x18")

    def _at(self, row: int, column: int) -> Any:
        self._point.value.x, self._point.value.y = column, row
        check(_grid_ref(self._handle, self._point[0], self._ref), "grid reference")
        return self._ref

    def _render_state(self, history: int) -> Any:
        slot = ffi.new("GhosttyRenderState*")
        check(lib.ghostty_render_state_new(ffi.NULL, slot), "render state")
        state = ffi.gc(slot[0], lib.ghostty_render_state_free)
        overscan = ffi.new("GhosttyRenderStateOverscan*", {"above": history})
        check(
            lib.ghostty_render_state_set(state, lib.GHOSTTY_RENDER_STATE_OPTION_OVERSCAN, overscan),
            "overscan",
        )
        check(lib.ghostty_render_state_update(state, self._handle), "render")
        return state

    @staticmethod
    def _read(function: Any, array_type: str, ref: Any) -> bytes:
        length = ffi.new("size_t*")
        function(ref, ffi.NULL, 0, length)
        buffer = ffi.new(array_type, length[0])
        check(function(ref, buffer, length[0], length), "cell")
        return bytes(ffi.buffer(buffer))

    def _set(self, option: str, value: Any) -> None:
        check(
            lib.ghostty_terminal_set(self._handle, getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}"), value),
            option,
        )

    def _set_callback(self, option: str, signature: str, function: Callable[..., object]) -> None:
        self._callbacks.append(ffi.callback(signature, function))
        self._set(option, self._callbacks[-1])
