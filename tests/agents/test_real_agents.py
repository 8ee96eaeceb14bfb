"""Real coding agents against a stand-in API, watched in Chromium. `scripts/test --agents` runs this."""

import socket

import pytest

from tests.rig.agents import set_up
from tests.rig.model_api import AFTER_TOOL, TITLE, ModelApi
from tests.rig.stack import wait_for


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_the_card_follows_a_real_agent(name, owner, laptop, visit, watch, cleanup):
    assert [interface for _, interface in socket.if_nameindex() if interface.startswith(("e", "w"))] == []
    cleanup((api := ModelApi()).shutdown)
    command, project, variables = set_up(name, laptop.home, api.url)
    session = laptop.run(*command, flags=("--summaries",), cwd=project, env=laptop.environment | variables)
    watcher, tab = watch(session["share_url"]), visit(owner)

    def card_shows(*texts, without=None):
        def is_shown():
            watcher.round_trip()
            shown = tab.tile(name).inner_text()
            return all(text in shown for text in texts) and not (without and without in shown)

        wait_for(is_shown, lambda: f"{tab.tile(name).inner_text()}\n{watcher.screen.text()}")

    def send(text):
        watcher.type(text)
        watcher.sees(text)
        tab.page.wait_for_timeout(500)  # agents take an Enter that comes sooner for part of a paste
        watcher.type("\r")

    card_shows("Waiting for input", "~/project · leap-days")
    send("fix the parser")
    card_shows("Working")
    api.may_answer.set()
    card_shows(
        "Waiting for input", "I fixed the parser in main.py. See (link) for more.", *[TITLE] * (name != "gemini")
    )
    send("make the marker")
    card_shows("Needs permission", "I fixed the parser", without="touch")
    # They ignore keys that come right after a question, or right after other keys.
    wait_for(lambda: watcher.type("\r") or tab.page.wait_for_timeout(2000) or (project / "marker.txt").exists())
    card_shows("Waiting for input", AFTER_TOOL)
    send("/clear")
    card_shows("Waiting for input", without=AFTER_TOOL)
    send("write the notes")
    card_shows("Waiting for input", "The notes are written.")
    assert (project / "own-hook-ran").exists() == (name == "claude")
