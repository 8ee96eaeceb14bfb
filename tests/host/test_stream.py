import re
import sys
from random import Random

import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from shellboard.protocol.messages import INPUT_CHUNK, Size, Up
from shellboard.protocol.packets import MAX_PACKET
from shellboard.protocol.room import VIEWER_WINDOW
from tests.rig.proxies import Wire
from tests.rig.stack import BASH, wait_for

COUNTER = (sys.executable, "-uc", "import itertools, time\nfor n in itertools.count(): print(n); time.sleep(0.002)")


def assert_consecutive(stream):
    numbers = [int(line) for line in stream.split(b"\r\n")[1:-1]]
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def test_ctrl_c_in_a_flood_is_answered_within_a_few_windows_for_a_slow_viewer(machine, watch):
    watcher = watch(machine.run(*BASH)["share_url"]).joined()
    watcher.type("yes a-line-of-a-flood | tee flood\r")
    flood = machine.home / "flood"
    # The viewer reads nothing while 20 MB are written, so the process does not wait for it.
    wait_for(lambda: flood.exists() and flood.stat().st_size > 20_000_000)
    watcher.type("\x03")
    wait_for(lambda: not psutil.Process(machine.json("list", "--json")[0]["pid"]).children())
    watcher.until(lambda: watcher.gaps).sees(r"^\$ ?$")
    assert watcher.received < 4 * VIEWER_WINDOW
    assert sum(watcher.gaps) > 19_000_000


def test_a_stalled_viewer_grows_neither_broker_nor_server(own_server, new_machine, watch):
    server = own_server()
    machine = new_machine(server.url)
    watcher = watch(machine.run(*BASH)["share_url"], max_queue=1).joined()
    processes = [psutil.Process(pid) for pid in (server.process.pid, machine.broker_pid)]
    before = [process.memory_info().rss for process in processes]
    watcher.type("head -c 75000000 /dev/urandom | base64; touch done\r")
    wait_for((machine.home / "done").exists)
    assert all(process.memory_info().rss - rss < 40e6 for process, rss in zip(processes, before, strict=True))


def test_a_paste_of_a_mebibyte_arrives_whole_and_in_order_at_a_slow_reader(machine, watch, recorder):
    watcher = watch(machine.run(*recorder.command(wait_for_go=True))["share_url"])
    watcher.sees("ready")
    watcher.type(paste := Random(1).randbytes(1 << 20))
    watcher.round_trip()
    assert watcher.viewer.queued_input > 0
    recorder.go()
    watcher.sees(f"got {len(paste)}")
    assert recorder.read() == paste


@pytest.mark.parametrize("length", [34_000, 500_000])
def test_ctrl_c_does_not_wait_behind_a_paste_that_nobody_reads(machine, watch, length):
    watcher = watch(machine.run("sh", "-c", "stty -icanon -echo; echo ready; sleep 900")["share_url"])
    watcher.sees("ready")
    watcher.type(b"x" * length)
    watcher.round_trip()
    watcher.type("\x03")
    assert watcher.until(lambda: watcher.viewer.finished).state.exit_code == 130


@pytest.mark.parametrize("ending", [b"", b"\x1b[201~"], ids=["cut", "whole"])
def test_a_paste_ends_once_when_its_sender_leaves(machine, watch, recorder, ending):
    link = machine.run(*recorder.command(wait_for_go=True))["share_url"]
    first, second = watch(link), watch(link).joined()
    first.sees("ready")
    first.type((paste := b"\x1b[200~" + b"a" * 40_000) + ending)
    first.round_trip()
    first.close()
    second.until(lambda: second.state.turn and second.state.holder is None)
    recorder.go()
    second.sees(f"got {len(paste) + 6}")
    second.type("!")
    wait_for(lambda: recorder.read().endswith(b"!"))
    assert recorder.read() == paste + b"\x1b[201~!"


def test_keys_are_in_doubt_until_the_terminal_has_taken_them(machine, watch, recorder):
    watcher = watch(machine.run(*recorder.command(wait_for_go=True))["share_url"])
    watcher.sees("ready")
    watcher.joined().viewer.type(b"\x1b[I", is_report=True)
    assert not watcher.viewer.keys_in_doubt
    watcher.type(b"x" * 4 * INPUT_CHUNK)  # whole chunks, each of which is reported as soon as it counts
    watcher.round_trip()
    assert watcher.viewer.keys_in_doubt
    recorder.go()
    watcher.until(lambda: not watcher.viewer.keys_in_doubt)
    watcher.type("x")
    assert watcher.viewer.keys_in_doubt
    watcher.until(lambda: not watcher.viewer.keys_in_doubt)


def test_input_queued_by_someone_who_lost_the_lease_is_dropped(machine, watch, recorder):
    link = machine.run(*recorder.command(wait_for_go=True))["share_url"]
    first, second = watch(link), watch(link).joined()
    first.sees("ready")
    first.type(b"\x1b[200~" + b"a" * 500_000)
    first.round_trip()
    second.viewer.command(Up.TAKE)
    second.until(lambda: second.state.mine)
    first.round_trip()
    first.round_trip()
    first.type("refused")
    first.round_trip()
    second.type("mine")
    second.round_trip()
    recorder.go()
    wait_for(lambda: recorder.read().endswith(b"mine"))
    assert recorder.read() == b"\x1b[201~mine"


def test_queries_are_answered_once_however_many_watch(machine, watch, recorder):
    link = machine.run("sh", "-c", 'read go; exec "$@"', "-", *recorder.command("\x1b[H\x1b[6n"))["share_url"]
    watchers = [watch(link).joined() for _ in range(3)]
    watchers[0].type("\r")
    for watcher in watchers:
        watcher.sees("got 6")
    watchers[0].type("!")
    watchers[0].sees("got 7")
    assert recorder.read() == b"\x1b[1;1R!"


def test_joiners_see_no_byte_twice_and_no_half_sequence(machine, watch):
    writer = """
import os, time
for n in range(10**6):
    for byte in f"\\x1b[38;5;{n % 200}m漢{n}\\x1b[m\\r\\n".encode():
        os.write(1, bytes([byte]))
        time.sleep(0.0005)
"""
    link = machine.run(sys.executable, "-c", writer)["view_url"]
    for _ in range(15):
        watcher = watch(link).joined()
        watcher.until(lambda watcher=watcher: watcher.received > 60)
        lines = watcher.screen.text().splitlines()[:-1]
        assert lines == [f"漢{int(lines[0][1:]) + index}" for index in range(len(lines))]


def test_a_viewer_resumes_from_its_offset_and_is_told_of_a_gap(machine, watch):
    link = machine.run(*BASH)["share_url"]
    typist = watch(link).joined()
    offset = typist.viewer.offset
    typist.type("seq 5000; echo end$?\r")
    typist.sees(r"end0\n\$")
    resumed = watch(link, offset=offset)
    resumed.until(lambda: resumed.viewer.offset == typist.viewer.offset)
    assert (resumed.stream, resumed.gaps) == (typist.stream, [])
    typist.type("seq 500000; echo again$?\r")
    typist.sees(r"again0\n\$")
    typist.until(lambda: typist.viewer.offset)  # a picture has none, and a snapshot follows it
    late = watch(link, offset=offset)
    late.sees("again0")
    late.joined()
    assert late.gaps == [typist.viewer.offset - offset]


def test_a_hosts_link_that_dies_silently_shows_as_offline_then_resumes_whole(server, new_machine, watch, cleanup):
    wire = Wire(server.port)
    cleanup(wire.close)
    machine = new_machine(wire.url)
    session = machine.run(*COUNTER)
    link = session["view_url"].replace(wire.url, server.url)
    before = watch(link).joined()
    before.until(lambda: before.received > 100)
    wire.go_silent()
    assert before.goodbye().reason == "host_left"
    after = watch(link, offset=before.viewer.offset)
    after.until(lambda: after.offline)
    wait_for(lambda: machine.row(session)["presence"] == "offline")
    wire.come_back()
    after.until(lambda: after.received > 5000)
    assert after.gaps == []
    assert_consecutive(before.stream + after.stream)


def test_a_session_starts_with_the_server_down_and_its_link_works_later(own_server, new_machine, watch):
    server = own_server()
    server.kill()
    machine = new_machine(server.url)
    session = machine.run(*BASH)
    assert session["presence"] == "offline"
    server.start()
    wait_for(lambda: machine.row(session)["presence"] == "online")
    watch(session["share_url"]).sees(r"^\$")


@pytest.mark.parametrize(
    "bad", [b"", b"\x04" * (MAX_PACKET + 1), b"\x04\x00" + bytes(48), b"\xff", b"\x11junk", "text"]
)
def test_an_empty_oversized_or_garbled_frame_ends_that_connection_only(machine, watch, bad):
    session = machine.run(*BASH)
    good, offender = watch(session["share_url"]).joined(), watch(session["share_url"]).joined()
    sockets = [offender.socket]
    for end in ("host", "viewer"):
        url = f"{session['server'].replace('http', 'ws')}/ws/sessions/{session['session_id']}/{end}"
        sockets.append(connect(url, proxy=None).__enter__())
    for socket in sockets:
        socket.send(bad)
        with pytest.raises(ConnectionClosed):  # noqa: PT012
            while True:
                socket.recv(30)
    good.type("echo $((6*7))\r")
    good.sees("^42")


def test_only_the_holder_resizes(machine, watch):
    link = machine.run(*BASH)["share_url"]
    holder, other = watch(link, size=Size(40, 120)).joined(), watch(link, size=Size(10, 30)).joined()
    holder.type("stty size\r")
    holder.sees("^40 120")
    other.viewer.resize(Size(11, 31))
    other.round_trip()
    holder.viewer.resize(Size(41, 121))
    holder.type("stty size\r")
    other.sees("^41 121")
    assert other.screen.size == (41, 121)


def test_a_viewer_left_behind_by_a_flood_gets_pictures_and_then_the_true_screen(machine, watch):
    link = machine.run(*BASH)["share_url"]
    watcher = watch(link).joined()
    watcher.type("seq 1000000000 | tee flood\r")
    flood = machine.home / "flood"
    wait_for(flood.exists)

    def fall_behind():
        """If the flood happens to pause as the viewer catches up, it follows the stream again."""
        size = flood.stat().st_size
        wait_for(lambda: flood.stat().st_size > size + 5_000_000)
        return watcher.until(lambda: watcher.viewer.offset is None or watcher.viewer.offset > size + 10_000_000)

    wait_for(lambda: fall_behind().viewer.offset is None)
    shown = int(watcher.sees(r"^\d+$")[0])
    watcher.until(lambda: int(re.search(r"^\d+$", watcher.screen.text(), re.MULTILINE)[0]) > shown)
    watcher.viewer.type(b"\x03")
    watcher.until(lambda: watcher.viewer.offset is not None).sees(r"^\$ ?$")
    watcher.type("echo $((6 * 7))x\r")
    watcher.sees(r"^42x\n\$ ?$")
    fresh = watch(link).joined()
    assert (watcher.screen.text(), watcher.viewer.offset) == (fresh.screen.text(), fresh.viewer.offset)
    assert sum(watcher.gaps) > 4_000_000
