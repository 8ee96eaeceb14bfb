"""Real coding agents against a stand-in API, watched in Chromium. `scripts/test --agents` runs this."""

import socket

import pytest

from tests.browser.test_prediction import guess_after, settled
from tests.rig.agents import set_up
from tests.rig.model_api import AFTER_TOOL, TITLE, ModelApi
from tests.rig.proxies import Wire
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


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_keys_are_predicted_in_a_real_agents_input_box(name, server, owner, laptop, browse, cleanup):
    cleanup((api := ModelApi()).shutdown)
    cleanup((wire := Wire(server.port, delay=0.075)).close)
    command, project, variables = set_up(name, laptop.home, api.url)
    session = laptop.run(*command, flags=("--summaries",), cwd=project, env=laptop.environment | variables)
    owner.sees(session["session_id"], state="waiting_for_input")
    tab = browse(session["share_url"].replace(server.url, wire.url)).reaches("live")
    tab.press("Take control")
    for typed in ("q", "qu", "qui", "quiz"):
        tab.type(typed[-1])
        tab.sees(rf"\s{typed}\b")
    assert guess_after(tab, "zes") == "zes "
    tab.sees("quizzes")
    settled(tab)
