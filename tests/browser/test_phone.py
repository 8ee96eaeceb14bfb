import pytest

from tests.rig.browser import PHONE
from tests.rig.stack import BASH, wait_for

CURSOR_IS_VISIBLE = """(() => {
  const [cursor, pane] = [t.element.querySelector('.xterm-screen'), t.element.closest('.pane')]
    .map((element) => element.getBoundingClientRect());
  const bottom = cursor.top + (t.buffer.active.cursorY + 1) * cursor.height / t.rows;
  return bottom > pane.top && bottom <= pane.bottom && pane.bottom <= visualViewport.height;
})()"""
# As on iOS, where the keyboard shrinks what is visible and not the page.
OVERLAY_KEYBOARD = """() => {
  Object.defineProperty(visualViewport, 'height', { value: 420 });
  visualViewport.dispatchEvent(new Event('resize'));
}"""


def test_a_phone_watches_at_a_readable_size_and_fits_the_terminal_when_it_takes_control(machine, browse):
    tab = browse(machine.run(*BASH)["share_url"], PHONE).reaches("live")
    tab.sees(r"^\$")
    assert tab.size() == (30, 100)
    assert tab.terminal("t.options.fontSize") >= 11
    tab.part("take").tap()
    wait_for(lambda: tab.size()[1] < 50)
    wait_for(lambda: tab.part("pane").evaluate("p => p.scrollWidth <= p.clientWidth"))
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_key_bar_sends_its_keys(machine, browse, recorder):
    tab = browse(machine.run(*recorder.command("\x1b[?1h"))["share_url"], PHONE)
    tab.sees("ready")
    for name in ("Esc", "Tab", "Shift-Tab", "Up", "Down", "Left", "Right", "Enter", "Ctrl"):
        tab.page.get_by_role("button", name=name, exact=True).tap()
    tab.type("cc")
    tab.sees("got 20")
    assert recorder.read() == b"\x1b\t\x1b[Z\x1bOA\x1bOB\x1bOD\x1bOC\r\x03c"


@pytest.mark.parametrize("in_control", [True, False])
@pytest.mark.parametrize("keyboard", ["shrinks the page", "lies over it"])
def test_the_on_screen_keyboard_never_hides_the_cursor_line(machine, browse, keyboard, in_control):
    tab = browse(machine.run("sh", "-c", "seq 100; cat")["share_url"], PHONE)
    tab.sees("^100")
    if in_control:
        tab.part("take").tap()
        tab.says("You have control")
    if keyboard == "lies over it":
        tab.page.evaluate(OVERLAY_KEYBOARD)
    else:
        tab.page.set_viewport_size({"width": 390, "height": 420})
    wait_for(lambda: tab.page.evaluate("visualViewport.height") == 420 and tab.terminal(CURSOR_IS_VISIBLE))


def test_composed_input_arrives_once(machine, browse, recorder):
    tab = browse(machine.run(*recorder.command())["share_url"], PHONE)
    tab.sees("ready")
    tab.part("pane").tap()
    devtools = tab.page.context.new_cdp_session(tab.page)
    for draft in ("k", "か", "かん", "漢"):
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "windowsVirtualKeyCode": 229})
        devtools.send("Input.imeSetComposition", {"text": draft, "selectionStart": 1, "selectionEnd": 1})
    devtools.send("Input.insertText", {"text": "漢"})
    tab.sees("got 3")
    tab.type(".")
    wait_for(lambda: recorder.read().endswith(b"."))
    assert recorder.read() == "漢.".encode()


def test_a_swipe_scrolls_back(machine, browse):
    tab = browse(machine.run("sh", "-c", "seq 300; cat")["view_url"], PHONE)
    tab.sees("^300")
    bottom = wait_for(lambda: tab.terminal("t.buffer.active.viewportY"))  # scrollback comes after the screen
    devtools = tab.page.context.new_cdp_session(tab.page)
    for kind, y in [("touchStart", 150), *(("touchMove", y) for y in range(170, 400, 20))]:
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 100, "y": y}]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_for(lambda: tab.terminal("t.buffer.active.viewportY") < bottom - 10)
