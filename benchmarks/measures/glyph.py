"""In Chromium, over a 150 ms round trip: the time from a key to the frame that shows its glyph."""

import statistics
import time
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.measures.interrupt import PROMPT, SHELL
from benchmarks.peers.base import Peer
from tests.rig.browser import DESKTOP, launch
from tests.rig.proxies import Wire

_ROUND_TRIP = 0.15
_KEY_SECONDS = 0.12  # 100 words a minute
_LINES = ("git status --short", "grep -rn timeout src/server", "npm run test -- --watch")
# The line as a person sees it: up to the cursor, and then any guess. ttyd's page calls its terminal `term`.
_WATCH = """() => {
  const terminal = () => window.term ?? document.querySelector("[data-part=screen]")?.terminal;
  window.line = () => {
    const buffer = terminal()?.buffer.active;
    const typed = buffer?.getLine(buffer.baseY + buffer.cursorY).translateToString(false, 0, buffer.cursorX) ?? "";
    return typed + (document.querySelector(".guess")?.textContent.slice(0, -1) ?? "");
  };
  window.times = [];
  window.typed = "";
  addEventListener("keydown", ({ key, ctrlKey, timeStamp }) => {
    if (ctrlKey) return void (window.typed = "");
    const wanted = PROMPT + (window.typed += key);
    const look = () =>
      line().startsWith(wanted) ? times.push(performance.now() - timeStamp) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}""".replace("PROMPT", repr(PROMPT))


def take(peer: Peer) -> Sample:
    with peer.session(SHELL) as session, sync_playwright() as playwright:
        address = urlsplit(session.page)
        with closing(Wire(address.port, _ROUND_TRIP / 2)) as wire:
            page = launch(playwright).new_context(**DESKTOP).new_page()
            page.goto(session.page.replace(f"http://{address.netloc}", wire.url))
            page.evaluate(_WATCH)
            times = _type(page)
    quick = sum(each < _ROUND_TRIP * 1000 for each in times)
    return Sample(statistics.median(times), {"mean": statistics.mean(times), "early": 100 * quick / len(times)})


def _type(page: Page) -> list[float]:
    count = 0
    for line in _LINES:
        page.wait_for_function("(prompt) => line() === prompt", arg=PROMPT)
        time.sleep(1)
        for key in line:
            page.keyboard.press(key)
            time.sleep(_KEY_SECONDS)
        page.wait_for_function("(count) => times.length === count", arg=(count := count + len(line)))
        page.keyboard.press("Control+u")
    return list(page.evaluate("times"))


MEASURE = Measure(
    name="glyph",
    title="Key to glyph over 150 ms, ms",
    take=take,
    applies_to=lambda peer: peer.has_page,
    details={"mean": "Key to glyph, mean ms", "early": "Keys shown before their echo, %"},
    targets=[Target(0.25, "ttyd")],
)
