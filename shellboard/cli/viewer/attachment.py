"""One stay in a session: keys in, screen out, and reconnecting in between."""

import asyncio
import getpass
import os
import re
import signal
import time
from typing import NamedTuple

from shellboard.cli.viewer import console
from shellboard.cli.viewer.burst import Burst
from shellboard.cli.viewer.canvas import Canvas
from shellboard.cli.viewer.connections import Connect
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.messages import MAX_PASTE, Size, Up
from shellboard.protocol.packets import Goodbye, Reason
from shellboard.protocol.viewer import State, Viewer
from shellboard.relay_client import LINK_ERRORS, describe, pauses
from shellboard.screen.modes import PASTE_END, PASTE_START
from shellboard.text import one_line

MENU_KEY = b"\x1d"  # Ctrl-]
_PING_SECONDS = 2
_NOTICE_SECONDS = 5
_FRAME_WAIT = 0.1  # for a program to finish a synchronized update
_KEY = re.compile(rb"\x1b(?:\[[0-?]*[@-~]|O.)|.", re.DOTALL)
_REPORTS = re.compile(rb"(?:\x1b\[(?:[IO]|<[\d;]*[Mm]|M...))+", re.DOTALL)  # of the focus and the mouse
_KEYS_LOST = "Some keys may not have arrived. Pause, and check the line · Ctrl-] menu"
_FINAL: dict[str, str] = {
    Reason.UNKNOWN_SESSION: "The server does not know this session. Check the link.",
    Reason.WRONG_KEY: "This link's key is wrong, or the links were rotated. Ask for a new one.",
    Reason.INTERRUPTED: "The session was interrupted: its broker stopped.",
}


class Outcome(NamedTuple):
    exit_code: int
    message: str


DETACHED = Outcome(0, "Detached. The session is still running.")


def finished(exit_code: int | None) -> Outcome:
    return Outcome(exit_code or 0, f"The session finished with exit status {exit_code}.")


class Attachment:
    def __init__(self, connect: Connect, keys: SessionKeys, links: list[str], *, is_local: bool) -> None:
        self._connect = connect
        self._keys = keys
        self._links = links
        self._is_local = is_local
        self._loop = asyncio.get_running_loop()
        self._canvas = Canvas(console.local_size())
        self._outcome: asyncio.Future[Outcome] = self._loop.create_future()
        self._viewer: Viewer | None = None
        self._trouble: str | None = "Connecting"
        self._notice = ("", 0.0)
        self._typed_ahead: bytearray | None = bytearray()
        self._last_keys = b""
        self._burst = Burst()
        self._had_control = False
        self._paint_timer: asyncio.TimerHandle | None = None
        self._painted_at = self._next_paint_at = 0.0
        self._in_menu = self._showing_links = self._in_paste = self._dropping_paste = False

    async def run(self, banner: list[str]) -> Outcome:
        with console.raw_mode():
            console.write(self._canvas.open(banner))
            self._loop.add_reader(0, self._read_keys)
            self._loop.add_signal_handler(signal.SIGWINCH, self._resized)
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                self._loop.add_signal_handler(number, self._end, DETACHED)
            tasks = [asyncio.create_task(self._stay_connected()), asyncio.create_task(self._keep_pinging())]
            tasks[0].add_done_callback(lambda task: task.cancelled() or self._outcome.cancel())
            try:
                await asyncio.wait([self._outcome])
                self._showing_links = False
                self._paint()
            finally:
                self._loop.remove_reader(0)
                console.write(self._canvas.close())
                for task in tasks:
                    task.cancel()
        if self._outcome.cancelled():
            tasks[0].result()
        return self._outcome.result()

    def output(self, size: Size, data: bytes) -> None:
        self._canvas.output(size, data)

    def snapshot(self, size: Size, data: bytes, skipped: int) -> None:
        self._canvas.restart(size, skipped=skipped > 0)
        self._canvas.output(size, data)
        if skipped:
            self._notify(f"Skipped {skipped / 1000:,.0f} kB of output to keep up")

    def state_changed(self, state: State) -> None:
        is_anothers = bool(self._viewer and self._viewer.other_holder)
        if self._trouble:
            self._notice = ("", 0.0)  # it would hide the warning about lost keys
            if self._had_control and is_anothers:
                self._burst.lose()  # taking it back, even from its own dead link, discards what was typed ahead
        self._trouble, self._had_control = None, state.mine
        ahead, self._typed_ahead = self._typed_ahead, None
        if ahead:
            self._type(bytes(ahead))
        self._dropping_paste |= self._in_paste and is_anothers

    def host_offline(self) -> None:
        if self._typed_ahead:
            self._burst.lose()
        self._trouble, self._typed_ahead = "The machine is offline; waiting for it", None

    async def _stay_connected(self) -> None:
        waits = pauses()
        while True:
            try:
                await self._converse()
            except Goodbye as goodbye:
                if goodbye.reason == Reason.ENDED:
                    self._end(finished(goodbye.exit_code))
                elif goodbye.reason not in (Reason.HOST_LEFT, Reason.ROTATING, Reason.PROTOCOL):
                    self._end(Outcome(1, _FINAL.get(goodbye.reason) or one_line(str(goodbye), 400)))
            except LINK_ERRORS as error:
                if not self._viewer:
                    self._end(Outcome(1, f"Cannot reach the server: {one_line(describe(error), 200)}."))
            if self._trouble is None:
                waits = pauses()
                if self._viewer and self._viewer.keys_in_doubt:
                    self._burst.lose()
            self._trouble = "Reconnecting"
            self._repaint()
            await asyncio.sleep(next(waits))

    async def _converse(self) -> None:
        async with self._connect() as (send, packets):
            name = f"{getpass.getuser()} ({'local terminal' if self._is_local else 'terminal'})"
            offset = self._viewer.offset if self._viewer else None
            self._viewer = viewer = Viewer(self._keys, send, self, name, self._canvas.session_size, offset)
            async for data in packets:
                viewer.receive(data)
                self._repaint()
                if viewer.finished and viewer.state:
                    self._end(finished(viewer.state.exit_code))

    async def _keep_pinging(self) -> None:
        while True:
            await asyncio.sleep(_PING_SECONDS)
            if self._viewer and not self._trouble:
                self._viewer.ping()
            self._repaint()

    def _read_keys(self) -> None:
        try:
            data = os.read(0, 65536)
        except OSError:
            data = b""
        if data and console.local_size() != self._canvas.local:
            self._resized()  # keys can overtake the signal
        if not data:
            self._end(DETACHED)
        elif self._showing_links:
            self._showing_links = False
            self._repaint()
        elif self._in_paste or PASTE_START in self._last_keys + data:
            self._paste(data)
        else:
            self._keystrokes(data)
        self._last_keys = (self._last_keys + data)[1 - len(PASTE_END) :]  # a marker can span two reads

    def _paste(self, data: bytes) -> None:
        """The menu key means nothing in a paste, and the rest of one must not take back a lost lease."""
        recent = self._last_keys + data
        self._in_paste = recent.rfind(PASTE_START) >= recent.rfind(PASTE_END) and not data.endswith(b"\x03")
        if not self._dropping_paste:
            self._type(data)
        self._dropping_paste |= self._burst.is_cut  # or its rest could go as typing, after a pause
        self._dropping_paste &= self._in_paste

    def _keystrokes(self, data: bytes) -> None:
        while data:
            if self._in_menu and (key := _KEY.match(data)):
                self._in_menu, data = False, data[key.end() :]
                self._choose(key[0])
            else:
                typed, menu, data = data.partition(MENU_KEY)
                self._in_menu = bool(menu)
                if typed:
                    self._type(typed)
            self._repaint()

    def _choose(self, key: bytes) -> None:
        self._burst.needs_checking = False
        if key in (b"d", b"D", b"q", b"\x04"):
            self._end(DETACHED)
        elif key == MENU_KEY:
            self._type(key)
        elif key == b"l" and self._links:
            self._showing_links = True
            console.write(self._canvas.cover([*self._links, "Press any key to go back."]))
        elif key in (b"t", b"r") and self._viewer:
            self._viewer.command(Up.TAKE if key == b"t" else Up.RELEASE)
            self._burst.restart()

    def _type(self, data: bytes) -> None:
        viewer = self._viewer
        if _REPORTS.fullmatch(data):
            if viewer and not self._trouble:
                viewer.type(data, is_report=True)
            return
        if self._burst.is_cut and not self._trouble and data.endswith(b"\x03"):
            data = b"\x03"  # keys can share a read
        self._burst.pressed(data, time.monotonic())
        if data == b"\x03" and (self._trouble or not self._keys.write_secret):
            self._end(DETACHED)
        elif not self._keys.write_secret:
            self._notify("This is a view link. Ctrl-C leaves")
        elif self._typed_ahead is not None:
            self._typed_ahead += data
        elif self._trouble or not viewer or not viewer.state:
            self._burst.lose()
            self._notify("Not connected: that input was not sent")
        elif viewer.other_holder and not self._is_local:
            self._burst.refuse()
            self._notify(f"{one_line(viewer.other_holder)} has control. Ctrl-] t takes it")
        elif viewer.queued_input + len(data) > MAX_PASTE:
            self._dropping_paste = self._in_paste
            self._notify(f"Over {MAX_PASTE >> 20} MiB of input is waiting: the rest was not sent")
        elif self._burst.admits(data):
            viewer.type(data)

    def _resized(self) -> None:
        self._canvas.resized(console.local_size())
        if self._viewer:
            self._viewer.resize(self._canvas.session_size)
        self._repaint()

    def _notify(self, text: str) -> None:
        self._notice = (text, time.monotonic() + _NOTICE_SECONDS)
        self._repaint()

    def _end(self, outcome: Outcome) -> None:
        if not self._outcome.done():
            self._outcome.set_result(outcome)

    def _repaint(self) -> None:
        if not self._paint_timer:
            self._paint_timer = self._loop.call_later(self._next_paint_at - time.monotonic(), self._paint_if_due)

    def _paint_if_due(self) -> None:
        self._paint_timer = None
        if self._canvas.mid_frame and time.monotonic() - self._painted_at < _FRAME_WAIT:
            self._next_paint_at = time.monotonic() + 0.005
            self._repaint()
        elif not self._outcome.done() and not self._showing_links:
            self._paint()

    def _paint(self) -> None:
        started = time.monotonic()
        state = self._viewer.state if self._viewer else None
        in_control = bool(state and (state.was_mine or (self._is_local and not state.holder)))
        console.write(self._canvas.paint(f" {self._status(state)} ", in_control=in_control))
        self._painted_at = time.monotonic()
        self._next_paint_at = 2 * self._painted_at - started  # a flood leaves half the time for reading

    def _status(self, state: State | None) -> str:
        if self._in_menu:
            control = ["t take control", "r release"] if self._keys.write_secret else []
            return " · ".join(["d detach", *control, *["l links"] * bool(self._links), "Esc back"])
        if time.monotonic() < self._notice[1]:
            return self._notice[0]
        if self._trouble or not state or not self._viewer:
            return f"{self._trouble}… Ctrl-C leaves"
        if self._burst.needs_checking:
            return _KEYS_LOST
        holder = "you have" if state.mine else f"{one_line(state.holder or 'nobody')} has"
        parts = ["Ctrl-] menu", one_line(state.name), f"{holder} control"]
        parts += ["view only"] * (not self._keys.write_secret) + ["cropped to fit"] * self._canvas.is_cropped
        if not self._is_local and self._viewer.latency is not None:
            parts.append(f"{self._viewer.latency * 1000:.0f} ms")
        if state.viewers:
            parts.append(f"{state.viewer_count - 1} watching: {one_line(', '.join(state.viewers), 200)}")
        return " · ".join(parts)
