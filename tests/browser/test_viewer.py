import gzip
import os
import sys

import pytest

from shellboard.protocol.encoding import from_base64, to_base64
from shellboard.protocol.messages import Up
from tests.rig import streams
from tests.rig.browser import script
from tests.rig.proxies import Meddler, Wire
from tests.rig.stack import BASH, is_running, stored_in, wait_for

PRETEND_GPU = """
const real = WebGL2RenderingContext.prototype.getParameter;
WebGL2RenderingContext.prototype.getParameter = function (name) {
  return name === 0x9246 ? "GPU" : real.call(this, name);
}
"""


def test_bash_from_first_key_to_exit_status(machine, browse):
    tab = browse(machine.run(*BASH, flags=("--name", "<b>build</b>"))["share_url"]).reaches("live")
    tab.type("echo $((6*7)); stty size\n")
    tab.sees("^42\n{} {}".format(*wait_for(lambda: tab.size() != (30, 100) and tab.size())))
    assert tab.part("name").inner_text() == "<b>build</b>"
    assert tab.part("pane").evaluate("p => p.scrollWidth <= p.clientWidth && p.scrollHeight <= p.clientHeight")
    tab.says("You have control")
    assert tab.part("latency").inner_text().endswith(" ms")
    tab.type("exit 3\n")
    tab.says("Finished with exit status 3")
    tab.page.reload()
    tab.reaches("finished").sees("^42")


def test_vim_edits_a_file_and_a_late_joiner_gets_the_shell_back(machine, browse):
    session = machine.run(*BASH)
    tab = browse(session["share_url"]).reaches("live")
    tab.type("vim -u NONE -N note.txt\n")
    tab.sees("^~")
    tab.type("ihello")
    tab.page.keyboard.press("ArrowLeft")
    tab.type("-")
    late = browse(session["view_url"])
    late.sees(r"(?s)^hell-o\n~.*INSERT")
    tab.page.keyboard.press("Escape")
    tab.type(":wq\n")
    tab.sees(r"^\$ vim -u NONE -N note.txt\n(?s:.*)^\$$")  # vim discards what was typed ahead
    tab.type("echo saved$?\n")
    late.sees(r"^\$ vim -u NONE -N note.txt(?s:.*)^saved0")
    assert (machine.home / "note.txt").read_text() == "hell-o\n"


def test_a_progress_bar_redraws_one_line(machine, browse):
    bar = "input()\nfor n in range(101):\n  print(f'\\r[{\"#\" * (n // 5):20}] {n}%', end='', flush=True)\n"
    bar += "  if n == 50: import sys, tty; tty.setraw(0); sys.stdin.read(1)\ninput()"
    tab = browse(machine.run(sys.executable, "-c", bar)["share_url"]).reaches("live")
    tab.type("\n")
    tab.sees(r"^\[#{10} {10}\] 50%$")
    wait_for(lambda: tab.type("x") or "100%" in tab.text())
    assert [line for line in tab.lines() if line] == [f"[{'#' * 20}] 100%"]


@pytest.mark.parametrize(("agent", "landmark"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_a_real_agents_screen_is_right_for_a_late_joiner(machine, browse, watch, play, agent, landmark):
    path = streams.CAPTURES / f"{agent}_30x100.raw"
    session = machine.run("sh", "-c", f"stty raw -echo; cat {path}; sleep 900")
    early = watch(session["view_url"])
    early.until(lambda: early.viewer.offset == path.stat().st_size)
    tab = browse(session["view_url"])
    tab.sees(landmark)
    tab.page.evaluate(script("screen.ts"))
    late, whole = tab.terminal("describe(t)"), play((True, path.read_bytes()))
    assert late | {"answers": ""} == whole


def test_webgl_draws_the_terminal_where_there_is_a_gpu(machine, browse):
    script = r"printf '\033[?25lready\n'; until [ -e go ]; do sleep 0.05; done; printf '漢✅'; cat"
    tab = browse(machine.run("sh", "-c", script)["view_url"], before=PRETEND_GPU).reaches("live")
    tab.page.wait_for_selector(".xterm-screen canvas")
    tab.sees("ready")
    before = tab.part("pane").screenshot()
    (machine.home / "go").touch()
    wait_for(lambda: tab.terminal("[t.buffer.active.cursorY, t.buffer.active.cursorX]") == [1, 4])
    wait_for(lambda: tab.part("pane").screenshot() != before)


def test_a_reload_or_a_late_join_never_types_into_the_program(machine, browse, recorder):
    link = machine.run(*recorder.command("\x1b[?1004h\x1b[H\x1b[6n"))["share_url"]
    tab = browse(link)
    tab.sees("got 6")
    tab.page.reload()
    tab.sees("got 6")
    browse(link).sees("got 6")
    tab.type("!")
    tab.sees("got 7")
    assert recorder.read() == b"\x1b[1;1R!"


def test_control_passes_between_browsers_and_a_view_link_only_watches(machine, browse):
    session = machine.run(*BASH)
    first, second = (browse(session["share_url"]).reaches("live") for _ in range(2))
    watcher = browse(session["view_url"]).reaches("live")
    first.type("echo one")
    second.says("Chrome on Linux has control")
    second.type("x")
    second.says("Take control to type")
    second.page.get_by_role("button", name="Take control").click()
    second.says("You have control")
    watcher.type("x")
    watcher.says("You can only watch here")
    second.type(" two\n")
    watcher.sees("^one two")
    assert not watcher.part("take").is_visible()
    first.page.get_by_role("button", name="3 watching").click()
    assert first.part("viewers").inner_text().split("\n") == ["You", "Chrome on Linux", "Chrome on Linux"]
    first.page.keyboard.press("Escape")
    first.page.once("dialog", lambda dialog: dialog.accept())
    first.part("open-menu").click()
    first.part("end").click()
    watcher.reaches("finished")


def test_a_link_without_its_key_or_with_a_wrong_one_says_so(machine, browse, own_server):
    session = machine.run("cat")
    address = session["view_url"].partition("#")[0]
    browse(address).says("This link has no key")
    browse(session["share_url"][:-3]).says("key is damaged")
    browse(f"{address}#{to_base64(bytes(16))}").says("key does not fit")
    browse(session["view_url"].replace(session["session_id"], "a" * 20)).says("There is no such session")
    rotated = browse(session["view_url"]).reaches("live")
    machine.cli("link", "--rotate", session["session_id"])
    rotated.says("links were rotated")
    plain = own_server(SHELLBOARD_SERVER="http://board.test")
    browse(f"http://board.test:{plain.port}/s/{'a' * 20}#key").says("This page needs HTTPS")


def test_search_copy_paste_and_text_size(machine, browse):
    tab = browse(machine.run(*BASH)["share_url"], permissions=["clipboard-read", "clipboard-write"]).reaches("live")
    tab.type("seq -f 'line-%g;' 200\n")
    tab.sees("line-200;")
    tab.page.keyboard.press("Control+Shift+F")
    tab.page.keyboard.insert_text("line-17;")
    tab.says("1 of 1")
    tab.page.keyboard.press("Escape")
    tab.terminal("t.select(0, 17, 7)")
    tab.page.keyboard.press("Control+Shift+C")
    tab.says("Copied the selection")
    tab.type("echo pasted-")
    tab.page.keyboard.press("Control+Shift+V")
    tab.sees("echo pasted-line-17$")
    tab.part("open-menu").click()
    tab.part("paste").click()
    tab.sees("echo pasted-line-17line-17$")
    rows, cols = tab.size()
    tab.part("open-menu").click()
    tab.part("larger").click()
    wait_for(lambda: tab.size()[0] < rows and tab.size()[1] < cols)


def test_a_mebibyte_pasted_in_the_browser_arrives_whole_and_too_much_is_refused(machine, browse, recorder):
    tab = browse(machine.run(*recorder.command())["share_url"])
    tab.sees("ready")
    tab.terminal("t.paste('x'.repeat(16 * 2 ** 20 + 1))")
    tab.says("A paste can be 16 MiB at most. Nothing was sent.")
    tab.terminal("t.paste(Array.from({length: 131072}, (_, n) => String(n).padStart(8)).join(''))")
    tab.sees("got 1048576")
    assert recorder.read() == b"".join(b"%8d" % number for number in range(131072))


def test_a_flood_shows_a_gap_and_ctrl_c_brings_the_prompt(machine, browse):
    tab = browse(machine.run(*BASH)["share_url"]).reaches("live")
    tab.page.context.new_cdp_session(tab.page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    tab.type("yes\n")
    tab.says("of output to keep up")
    tab.page.keyboard.press("Control+C")
    tab.sees(r"^\$$")


def test_output_cannot_write_the_clipboard_or_open_a_link(machine, browse, server):
    tab = browse(machine.run(*BASH)["share_url"], permissions=["clipboard-read", "clipboard-write"]).reaches("live")
    tab.page.evaluate("navigator.clipboard.writeText('mine')")
    dialogs = []
    tab.page.on("dialog", lambda dialog: dialogs.append(dialog.message) or dialog.dismiss())
    links = "".join(rf"\e]8;;{url}\a{'=' * 20}\e]8;;\a\n" for url in ("javascript:alert(1)", f"{server.url}/hidden"))
    tab.type(rf"clear; printf '{links}\e]52;c;dGhlaXJz\a<img src=x>\n'" + "\n")
    tab.sees("^<img src=x>")
    assert (tab.page.evaluate("navigator.clipboard.readText()"), dialogs) == ("mine", [])
    box = tab.page.locator(".xterm-screen").bounding_box()
    for row in (0, 1):
        tab.page.mouse.move(box["x"] + 30, box["y"] + 18 * row + 8)
        tab.page.mouse.click(box["x"] + 60, box["y"] + 18 * row + 8)
    wait_for(lambda: tab.text() and dialogs)
    assert len(dialogs) == len(tab.page.context.pages) == 1
    assert f"{server.url}/hidden" in dialogs[0]


def test_after_kill_9_of_the_server_the_same_link_resumes(own_server, new_machine, browse):
    server = own_server()
    machine = new_machine(server.url)
    session = machine.run(*BASH)
    tab = browse(session["share_url"]).reaches("live")
    tab.type("kept=42; until [ -e go ]; do sleep 0.05; done; seq 3; touch printed\n")
    tab.sees("touch printed")
    tab.says("You have control")
    wait_for(lambda: tab.terminal("t.buffer.active.cursorY") == 1)
    server.kill()
    tab.reaches("reconnecting")
    (machine.home / "go").touch()
    wait_for((machine.home / "printed").exists)
    server.start()
    tab.reaches("live").sees("^3")
    tab.type("echo $kept $$\n")
    tab.sees(f"^42 {session['pid']}")
    assert tab.lines()[1:4] == ["1", "2", "3"]


def test_a_browsers_link_that_dies_silently_resumes_with_no_gap_or_repeat(machine, server, browse, cleanup):
    wire = Wire(server.port)
    cleanup(wire.close)
    session = machine.run(sys.executable, "-uc", "import time\nfor n in range(9000): print(n); time.sleep(0.02)")
    tab = browse(session["view_url"].replace(server.url, wire.url)).reaches("live")
    wire.go_silent()
    tab.reaches("reconnecting")
    seen = len(tab.lines())
    wire.come_back()
    tab.reaches("live")
    numbers = wait_for(lambda: len(lines := tab.lines()) > seen + 50 and lines[:-1])
    assert numbers == [str(number) for number in range(len(numbers))]
    assert not tab.part("notice").is_visible()


def test_the_end_of_a_command_never_arrives_without_its_middle(machine, server, browse, cleanup, recorder):
    cleanup((wire := Wire(server.port)).close)
    tab = browse(machine.run(*recorder.command())["share_url"].replace(server.url, wire.url)).reaches("live")
    tab.sees("ready")
    tab.page.clock.set_fixed_time(1000)
    tab.type("rm -r ")
    tab.sees("got 6")
    wire.go_silent()
    tab.type("build")
    wire.come_back()
    wire.hang_up()
    tab.says("keys may not have arrived")
    tab.says("Nobody has control")
    tab.type("/tmp\r")
    tab.page.clock.set_fixed_time(1002)
    tab.type("x\r")
    tab.sees("got 8")
    assert (recorder.read(), tab.part("explanation").text_content()) == (b"rm -r x\r", "")


def test_a_typist_who_comes_back_to_find_the_lease_held_is_warned(machine, server, browse, watch, cleanup):
    cleanup((wire := Wire(server.port)).close)
    link = machine.run("cat")["share_url"]
    (tab := browse(link.replace(server.url, wire.url)).reaches("live")).press("Take control")
    tab.says("You have control")
    wire.go_silent()
    (other := watch(link).joined()).viewer.command(Up.TAKE)
    other.until(lambda: other.state.mine)
    wire.come_back()
    wire.hang_up()
    tab.says("keys may not have arrived")


def test_the_end_of_a_command_is_held_back_if_its_start_was_refused(machine, browse, watch, recorder):
    link = machine.run(*recorder.command())["share_url"]
    (holder := watch(link, name="Holder").joined()).viewer.command(Up.TAKE)
    (tab := browse(link)).says("Holder has control")
    tab.sees("ready")
    tab.page.clock.set_fixed_time(1000)
    tab.type("echo ")
    holder.viewer.command(Up.RELEASE)
    tab.says("Nobody has control")
    tab.type("rm -r build\r")
    tab.says("keys may not have arrived")
    tab.press("Dismiss the warning")
    assert not tab.page.locator(".explanation").first.is_visible()
    tab.press("Take control")
    tab.type("!")
    tab.sees("got 1")
    assert recorder.read() == b"!"


def test_a_machine_that_vanishes_shows_as_offline_then_interrupted(machine, browse):
    tab = browse(machine.run(*BASH)["share_url"]).reaches("live")
    os.kill(broker := machine.broker_pid, 9)
    tab.reaches("offline").says("machine is offline")
    wait_for(lambda: not is_running(broker))
    machine.cli("list")
    tab.reaches("interrupted")


def test_stopping_the_broker_shows_as_interrupted(machine, browse):
    tab = browse(machine.run(*BASH)["share_url"]).reaches("live")
    machine.stop()
    tab.reaches("interrupted")


def test_a_marker_appears_nowhere_on_the_server(own_server, new_machine, browse, cleanup):
    server, marker = own_server(), "MARKER7f3a9c"
    relay = Meddler(server.port)
    cleanup(relay.close)
    machine = new_machine(relay.url, SECRET=marker)
    (directory := machine.home / marker).mkdir()
    session = machine.run("bash", "--norc", "-s", marker, cwd=directory)
    tab = browse(server.url)
    wire = []
    tab.page.on("request", lambda request: wire.append(f"{request.url.partition('#')[0]}{request.headers}".encode()))
    tab.page.on(
        "websocket", lambda socket: [socket.on(f"frame{way}", lambda d: wire.append(d)) for way in ("sent", "received")]
    )
    tab.page.goto(session["share_url"].replace(relay.url, server.url))
    tab.reaches("live").page.keyboard.insert_text(f"yes {marker} | head -500; echo $SECRET $1 $PWD; exit")
    tab.type("\n")
    tab.reaches("finished").sees(f"{marker} {marker} /")
    assert min(len(wire), len(relay.seen)) > 8
    server.manage("backup", backup := machine.home / "backup")  # all rows, of either database
    files = [
        gzip.decompress(backup.read_bytes()),
        stored_in(server.home),
    ]
    assert any(session["session_id"].encode() in content for content in files)
    fragment = session["share_url"].partition("#")[2].split("~")
    secrets = [marker.encode(), *map(str.encode, fragment), *map(from_base64, fragment)]
    assert not any(secret in place for secret in secrets for place in (*wire, *relay.seen, *files))


def test_a_late_joiner_gets_the_screen_first_and_then_each_line_of_scrollback_once(machine, browse, watch):
    link = machine.run("sh", "-c", "seq 900; cat")["share_url"]
    watch(link).sees("^900")
    count_lines = """new MutationObserver(() => {
      const t = document.querySelector("[data-part=screen]")?.terminal;
      if (t && !window.counter) [window.counter, window.lineFeeds] = [t.onLineFeed(() => lineFeeds++), 0];
    }).observe(document, { subtree: true, childList: true })"""
    tab = browse(link, before=count_lines)
    wait_for(lambda: tab.lines()[:-1] == [str(number) for number in range(1, 901)], tab.lines)
    assert tab.page.evaluate("lineFeeds") == 29 + 900  # a picture of 30 rows, and then the snapshot
