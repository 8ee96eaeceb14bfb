"""Predicted echo, over a slow link."""

import json
import sys

import pytest

from tests.rig.browser import script
from tests.rig.proxies import Wire
from tests.rig.stack import BASH, wait_for

_KEEP_GUESSES = """window.guesses = [];
new MutationObserver((changes) => {
  for (const node of changes.flatMap((change) => [...change.addedNodes]))
    if (node.className === "guess") guesses.push(node.textContent.trimEnd());
}).observe(document, { subtree: true, childList: true });"""
# It hides the cursor, parks it elsewhere and redraws its box for each key, as agents do. It refuses digits.
_BOX = r"""
import os, tty
tty.setraw(0)
text = ""
while True:
    os.write(1, f"\x1b[?25l\x1b[H\x1b[2J+---\r\n| > {text}\x1b[7m \x1b[m\r\n+--- {len(text)}\r\n".encode())
    text += "".join(key for key in os.read(0, 99).decode() if not key.isdigit())
"""


@pytest.fixture
def far(server, machine, browse, cleanup):
    def open_tab(*command):
        cleanup((wire := Wire(server.port, delay=0.04)).close)
        tab = browse(machine.run(*command)["share_url"].replace(server.url, wire.url), before=_KEEP_GUESSES)
        tab.part("latency").get_by_text("ms").wait_for()
        before = tab.reaches("live").size()
        tab.press("Take control")
        wait_for(lambda: tab.size() != before)
        return tab

    return open_tab


def guess_after(tab, keys):
    """In one go, so that no echo can come between."""
    return tab.terminal(
        f"[...{json.dumps(keys)}].map((key) => t.input(key)) && document.querySelector('.guess')?.textContent"
    )


def settled(tab):
    tab.page.locator(".guess").wait_for(state="detached")


def test_keys_show_at_once_after_the_first_echo_of_a_line(far):
    tab = far(*BASH)
    tab.sees(r"^\$$")
    assert guess_after(tab, "e") is None
    tab.sees(r"^\$ e$")
    assert guess_after(tab, "c") in (None, "c ")  # the shell may have been redrawing for its new size
    tab.sees(r"^\$ ec$")
    assert guess_after(tab, "hx\x7fo 1") == "ho 1 "
    tab.type("\n")
    tab.sees(r"^\$ echo 1\n1\n\$$")
    settled(tab)


@pytest.mark.parametrize(
    "ask",
    [
        "read -n2 -p 'Name: '; read -s -p ' Password: '",
        "read -p 'Name: '; read -s -p 'Password: '",
        "read -p 'Name: '; printf 'Password: '; while read -sn1 && [[ $REPLY ]]; do printf '*'; done",
        "read -p 'Name: '; printf 'Password: '; while read -sn1 && [[ $REPLY ]]; do printf x; done",
    ],
    ids=["same line", "next line", "stars", "exes"],
)
def test_a_password_prompt_never_shows_a_character(far, ask):
    tab = far("bash", "-c", f"{ask}; echo ' Done'; sleep 900")
    tab.sees("Name:")
    tab.type("a")
    tab.sees("Name: a")
    tab.type("b" if "-n2" in ask else "b\n")
    tab.sees("Password:")
    for index, key in enumerate("*x*xQQQQ"):
        tab.type(key)
        if "while" in ask:
            tab.sees(rf"Password: .{{{index + 1}}}")
    tab.type("\n")
    tab.sees("Done")
    assert set(tab.page.evaluate("guesses")) == {"b"}


def test_a_wrong_guess_leaves_no_trace_in_vim(far, tmp_path):
    tab = far("vim", "-u", "NONE", "-N", "-c", "imap q <Esc>", "-c", "set showmode", str(tmp_path / "file"))
    tab.sees("^~")
    tab.type("i")
    tab.sees("INSERT")
    tab.type("a")
    tab.sees("^a$")
    assert guess_after(tab, "bqhh") == "bqhh "
    wait_for(lambda: tab.lines()[0] == "ab" and "INSERT" not in tab.text(), tab.text)
    settled(tab)
    assert tab.page.locator(".xterm-screen").inner_text().split()[:2] == ["ab", "~"]


def test_an_agents_input_box_is_predicted_and_keys_that_it_refuses_go_away(far):
    tab = far(sys.executable, "-c", _BOX)
    tab.sees(r"\+--- 0")
    tab.type("h")
    tab.sees(r"\+--- 1")
    assert guess_after(tab, "i77") == "i77 "
    tab.sees(r"> hi\n\+--- 2")
    settled(tab)
    assert "7" not in tab.page.locator(".xterm-screen").inner_text()


def test_however_keys_and_echoes_interleave_a_guess_is_true_and_holds_no_secret(browse, server):
    page = browse("about:blank").page
    page.add_script_tag(content=script("prediction.ts"))
    shown, wrong = page.evaluate("simulate(2000)")
    assert (shown > 10_000, wrong) == (True, [])


def test_a_password_typed_ahead_of_its_prompt_is_not_predicted(far):
    tab = far("bash", "-c", "read -p 'Go? '; sleep 900")
    tab.sees("Go?")
    tab.type("\n")
    wait_for(lambda: tab.terminal("t.buffer.active.cursorY"))
    for typed in ("h", "hu", "hun"):
        assert guess_after(tab, typed[-1]) is None
        tab.sees(f"^{typed}$")


def test_a_click_ends_the_guessing(far):
    tab = far("bash", "-c", r"printf '\e[?1000h\e[?1006hName: '; read -n2; read -s")
    tab.sees("Name:")
    tab.type("a")
    tab.sees("Name: a")
    assert guess_after(tab, "b") == "b "
    assert tab.terminal(r"t.input('\x1b[<0;1;2M') ?? t.input('Q') ?? document.querySelector('.guess')") is None
