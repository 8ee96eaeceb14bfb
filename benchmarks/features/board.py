"""The board, at the usual size and far above it."""

from functools import partial

from benchmarks import BenchmarkError
from benchmarks.features.stage import Figures, Stage, timed

_SEARCH = """async (text) => {
  const [field, started] = [document.querySelector("[data-part=search]"), performance.now()];
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}"""


def measure(stage: Stage) -> Figures:
    page, owner = stage.tab.page, stage.owner
    session_id = stage.machine.run("sleep", "900")["session_id"]

    def load(count: int) -> None:
        page.reload(wait_until="commit")
        page.wait_for_function("(count) => document.querySelectorAll('.tile').length >= count", arg=count)

    for count in (10, 100, 1000):
        stage.copy_session(session_id, count - owner.api("GET", "sessions/")["count"])
        yield f"Board of {count:,}: first cards, ms", timed(partial(load, 10), 5)
        yield f"Board of {count:,}: load, ms", timed(partial(load, count), 5)
        if page.locator(".tile").filter(has_text="accepts leap days").count() != count - 1:
            raise BenchmarkError(f"a card was not opened: {page.locator('.tile').first.inner_text()!r}")
        yield (
            f"Board of {count:,}: a key in the search, ms",
            [page.evaluate(_SEARCH, text) for text in ("job-1", "") * 5],
        )
        names = [f"renamed {count} {number}" for number in range(10)]
        rename = partial(owner.api, "PUT", f"sessions/{session_id}/")
        yield (
            f"Board of {count:,}: a change shown, ms",
            [stage.until_shown(name, partial(rename, name=name)) for name in names],
        )
