import termios

from shellboard.cli.viewer.burst import Burst
from shellboard.protocol.messages import Size, Up
from tests.rig.proxies import Wire
from tests.rig.stack import BASH, is_running, wait_for

DETACH = "\x1dd"
PHONE = Size(20, 40)


def test_the_bare_command_attaches_a_shell_below_its_links(machine, console):
    window = console(machine)
    window.type("echo $((6*7))\r")  # typed ahead
    window.sees(r"(?s)Typing link.*View link.*42\n.*you have control")
    window.type("exit 5\r")
    assert window.exit_status() == 5


def test_claude_gets_every_argument(new_machine, server, console, tmp_path):
    (tmp_path / "claude").write_text('#!/bin/sh\necho "got: $*"; read line')
    (tmp_path / "claude").chmod(0o755)
    machine = new_machine(server.url, PATH=f"{tmp_path}:/usr/bin:/bin")
    console(machine, "claude", "--help", "--json", "--", "a b").sees("^got: --help --json -- a b$")


def test_foreground_shows_a_quick_commands_output_and_passes_on_its_status(machine, console):
    window = console(machine, "run", "--foreground", "--", "sh", "-c", "seq 300; exit 9")
    assert window.exit_status() == 9
    assert [line for line in window.lines() if line.isdigit()] == [str(n) for n in range(1, 301)]
    assert "link" not in "".join(window.lines())


def test_detaching_leaves_the_process_running_and_the_terminal_clean(machine, console):
    messy = r"printf '\033[?1049h\033[?1003h\033[?1006h\033[?2004h\033[?1h\033[?25l\033[5 q\033[31mfull'; cat"
    session = machine.run("sh", "-c", messy)
    window = console(machine, "attach", session["session_id"][:4])
    window.sees("full")
    wait_for(lambda: window.text() and window.screen.mode(1003))
    window.type(DETACH)
    assert window.exit_status() == 0
    assert "still running" in window.text()
    assert not any(map(window.screen.mode, (1, 1003, 1006, 2004)))
    assert (window.screen.on_alternate_screen, window.screen.mode(25), window.screen.cursor_shape) == (False, True, 0)
    assert termios.tcgetattr(window.slave) == window.settings_before
    assert is_running(session["pid"])


def test_closing_the_window_ends_nothing(machine, console):
    window = console(machine, "run", "--foreground", "--", "cat")
    window.sees("you have control")
    window.process.kill()
    (row,) = wait_for(lambda: [row for row in machine.json("list", "--json") if not row["viewers"]])
    assert (row["presence"], row["lease_holder"]) == ("online", None)


def test_a_phone_leaves_the_size_alone_and_the_desk_gets_it_back(machine, console, watch):
    session = machine.run(*BASH)
    desk = console(machine, "attach", session["session_id"])
    desk.sees("you have control")
    phone = watch(session["share_url"], name="Phone", size=PHONE).joined()
    phone.viewer.resize(PHONE)
    phone.round_trip()
    assert phone.screen.size == (24, 120)
    desk.sees("1 watching: Phone")
    for give_back in (lambda: desk.type("\r"), lambda: phone.viewer.command(Up.RELEASE)):
        phone.viewer.command(Up.TAKE)
        phone.until(lambda: phone.screen.size == PHONE)
        desk.sees("Phone has control")
        give_back()
        phone.until(lambda: phone.screen.size == (24, 120))
    phone.viewer.command(Up.TAKE)
    phone.until(lambda: phone.screen.size == PHONE)
    phone.close()
    desk.sees("nobody has control")
    desk.resize(Size(31, 90))
    desk.type("stty size\r")
    desk.sees("^30 90")


def test_a_link_opens_the_same_session_from_another_machine(machine, new_machine, console, watch, server):
    session = machine.run(*BASH)
    holder = watch(session["share_url"], name="Laptop", size=Size(50, 200)).joined()
    holder.type("echo first\r")
    holder.sees("^first")
    window = console(new_machine(server.url), "attach", session["share_url"])
    window.sees(r"(?s)^first.*Laptop has control · cropped to fit · \d+ ms")
    window.type("x")
    window.sees("Ctrl-] t takes it")
    window.type("\x1dtstty size; exit 4\r")  # with no wait for the lease
    assert window.exit_status() == 4
    assert "24 120" in window.text()


def test_a_view_link_says_so_and_a_bad_link_names_its_fault(machine, console):
    session = machine.run("cat")
    window = console(machine, "attach", session["view_url"])
    window.sees("view only")
    window.type("x")
    window.sees("This is a view link")
    address = session["view_url"].partition("#")[0]
    for link, fault in [
        (address, "is missing"),
        (f"{address}#abc", "cut short"),
        (f"{address}#{'A' * 22}", "is wrong"),
    ]:
        window = console(machine, "attach", link)
        assert window.exit_status() == 1
        assert fault in window.text().replace("\n", "")


def test_output_cannot_query_the_local_terminal_or_write_its_clipboard(machine, console, recorder):
    hostile = "\x1b[H\x1b[6n\x1b]52;c;aGk=\x07\x1b]1337;File=x\x07"
    window = console(machine, "run", "--foreground", "--", *recorder.command(hostile))
    window.sees("got 6")
    window.type("!")
    window.sees("got 7")
    assert recorder.read() == b"\x1b[1;1R!"
    assert not any(sequence in window.raw for sequence in (b"[6n", b"]52", b"]1337"))


def test_an_attached_terminal_survives_the_servers_restart(own_server, new_machine, console):
    server = own_server()
    machine = new_machine(server.url)
    window = console(machine, "attach", machine.run(*BASH)["share_url"])
    window.sees("has control")
    server.kill()
    window.sees("Reconnecting")
    server.start()
    window.sees("has control")
    window.type("echo $((6*7))\r")
    window.sees("^42")
    machine.stop()
    assert window.exit_status() != 0


def test_keys_typed_into_a_dead_link_are_reported_when_it_is_back(machine, server, console, cleanup):
    cleanup((wire := Wire(server.port)).close)
    window = console(machine, "attach", machine.run(*BASH)["share_url"].replace(server.url, wire.url))
    window.sees("has control")
    wire.go_silent()
    window.type("lost")
    wire.come_back()
    wire.hang_up()
    window.sees("Some keys may not have arrived")
    window.type("x\x03")
    window.sees("control")


def test_the_rest_of_a_cut_burst_waits_for_a_pause_or_ctrl_c():
    def press(keys, at):
        burst.pressed(keys, at)
        return burst.admits(keys), burst.needs_checking

    burst = Burst()
    assert press(b"r", 10) == (True, False)
    burst.refuse()
    assert [press(b"\r", at) for at in (10.9, 11.8, 12.7)] == [(False, True)] * 3
    assert [press(b"m", 13.8), press(b"\r", 13.9)] == [(True, True), (True, False)]
    burst.lose()
    assert press(b"\x03", 14) == (True, False)


def test_a_session_cannot_be_attached_inside_itself(machine, console):
    window = console(machine)
    window.type(f"{machine.program} attach $SHELLBOARD_SESSION\r")
    window.sees("inside that session already")
    machine.stop()
    assert window.exit_status() == 1
    assert "interrupted" in window.text()
