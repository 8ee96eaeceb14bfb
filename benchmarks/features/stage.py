"""A server, an owner with a linked machine, and a browser."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from tests.rig.browser import DESKTOP, Tab, launch
from tests.rig.people import PASSPHRASE, Remote
from tests.rig.stack import Machine, Server

# A title with its unit, each sample, and perhaps the most that their median may be.
Figures = Iterator[tuple[str, list[float]] | tuple[str, list[float], float]]

_GIVE_CARDS = """if True:
    import time
    from sessions_app.models import Envelope, Session
    from shellboard.protocol.envelopes import seal_card
    from shellboard.protocol.identity import Identity
    machine, at, rows = Identity.load({!r}), int(time.time() * 1000), []
    for session in Session.objects.filter(envelope=None, presence="offline").select_related("owner__vault"):
        vault, ids = session.owner.vault, dict(session=session.pk, owner=str(session.owner))
        ids["generation"] = session.generation
        card = dict(state="idle", source="Claude Code", title=f"Mend {{session.name}}", folder="api", branch="main")
        card["summary"] = f"The parser of {{session.name}} now accepts leap days, and all of its tests pass. " * 2
        sealed = seal_card(vault.keys, card, "card", *ids.values())
        statement = machine.sign("envelope", **ids, at=at, card=sealed)
        rows.append(Envelope(session=session, vault=vault, at=at, statement=statement))
    Envelope.objects.bulk_create(rows)"""
_WHEN_SHOWN = """(text) => { window.shownAt = new Promise((resolve) => {
  const watch = new MutationObserver(() => {
    if (!document.body.textContent.includes(text)) return;
    watch.disconnect();
    requestAnimationFrame(() => resolve(performance.timeOrigin + performance.now()));
  });
  watch.observe(document.body, { subtree: true, childList: true });
}); }"""


class Stage(ExitStack):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self.home = home

    def __enter__(self) -> "Stage":
        self.server = Server(
            self.home / "server", SHELLBOARD_OPEN_SIGNUP="true", SHELLBOARD_TRUSTED_PROXIES="127.0.0.1"
        )
        self.callback(self.server.kill)
        self.machine = Machine(self.home / "machine", self.server.url)
        self.callback(self.machine.stop)
        self.owner: Any = Remote(self.server.url).sign_up().create_vault().found("Benchmark")
        self.owner.link(self.machine)
        context = launch(self.enter_context(sync_playwright())).new_context(**DESKTOP)
        context.add_cookies(self.owner.browser_cookies)
        self.tab: Any = Tab(context)
        self.tab.page.goto(self.server.url)
        self.tab.unlock(PASSPHRASE)
        return self

    def copy_session(self, session_id: str, copies: int) -> None:
        """Each with a card, sealed and signed as its machine would."""
        self.server.copy_session(session_id, copies)
        account = json.loads((self.machine.home / "account/machine.json").read_text())
        self.server.manage("shell", "-c", _GIVE_CARDS.format(account["identity"]))

    def until_shown(self, text: str, cause: Callable[[], object]) -> float:
        """Milliseconds from `cause` to the frame that has the text."""
        self.tab.page.evaluate(_WHEN_SHOWN, text)
        started = time.time()
        cause()
        return float(self.tab.page.evaluate("window.shownAt") - started * 1000)


def timed(job: Callable[[], object], times: int) -> list[float]:
    samples = []
    for _ in range(times):
        started = time.perf_counter()
        job()
        samples.append((time.perf_counter() - started) * 1000)
    return samples
