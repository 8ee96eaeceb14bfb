"""Opening a link in Chromium, until the screen is right: an empty session beside one that has printed 50 MB."""

import statistics

from benchmarks.build_log import build_log
from benchmarks.features.stage import Figures, Stage
from tests.rig.viewer import Watcher

_WHEN_RIGHT = """window.rightAt = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector(".xterm-rows")?.textContent.includes("<the end>"))
    requestAnimationFrame(() => resolve(performance.now()));
}).observe(document, { subtree: true, childList: true }));"""


def measure(stage: Stage) -> Figures:
    (file := stage.home / "log").write_bytes(build_log() * 50)
    links = []
    for printed in ("/dev/null", file):
        links.append(stage.machine.run("sh", "-c", f"cat {printed}; printf '<the end>'; sleep 900")["view_url"])
        (watcher := Watcher(links[-1])).sees("<the end>")
        watcher.close()
    page = stage.tab.page
    page.add_init_script(_WHEN_RIGHT)

    def join(link: str) -> float:
        page.goto("about:blank")
        page.goto(link, wait_until="commit")
        return float(page.evaluate("window.rightAt"))

    empty, late = zip(*([join(link) for link in links] for _ in range(21)), strict=True)
    yield "Joining an empty session, ms", list(empty)
    yield "Joining after 50 MB, times that", [each / statistics.median(empty) for each in late], 1.2
