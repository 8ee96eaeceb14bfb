"""The relay is replaced, as the host sees it, by one that meddles. Nothing of its making may reach the PTY."""

import pytest

from shellboard.protocol.encoding import to_json
from shellboard.protocol.frames import Sealer
from shellboard.protocol.messages import SIZE, TURN, Up
from shellboard.protocol.packets import JOIN, VIEWER, Packet, packet
from tests.rig.proxies import Meddler
from tests.rig.stack import wait_for

PREFIX = 1 + VIEWER.size


@pytest.fixture
def relay(server, cleanup):
    meddler = Meddler(server.port)
    cleanup(meddler.close)
    return meddler


@pytest.fixture
def session(relay, new_machine, recorder, watch):
    started = new_machine(relay.url).run(*recorder.command())
    watch(started["view_url"]).sees("ready")
    return started


@pytest.fixture
def received(relay, session, watch, recorder):
    """All that the program has read, once an honest viewer's last key has followed it in."""

    def finish():
        relay.to_host = lambda data: [data]
        honest = watch(session["share_url"]).joined()
        honest.viewer.command(Up.TAKE)
        honest.type(".")
        wait_for(lambda: recorder.read().endswith(b"."))
        assert honest.screen.size == (30, 100)
        return recorder.read()[:-1]

    return finish


def on_frames(change):
    return lambda data: change(data) if data[0] == Packet.FROM else [data]


def settled(watch, link):
    watcher = watch(link).joined()
    watcher.round_trip()
    return watcher


@pytest.mark.parametrize("position", [PREFIX, PREFIX + 1, PREFIX + 8, -1])
def test_an_altered_frame(relay, session, watch, received, position):
    def alter(data):
        changed = bytearray(data)
        changed[position] ^= 1
        return [bytes(changed)]

    typist = settled(watch, session["share_url"])
    relay.to_host = on_frames(alter)
    typist.type("x")
    assert typist.goodbye().reason == "protocol"
    assert received() == b""


def test_a_repeated_frame(relay, session, watch, received):
    typist = settled(watch, session["share_url"])
    relay.to_host = on_frames(lambda data: [data, data])
    typist.type("once")
    assert typist.goodbye().reason == "protocol"
    assert received() in (b"once", b"")  # the next holder drops what the program had not yet read


def test_reordered_frames(relay, session, watch, received):
    typist, held = settled(watch, session["share_url"]), []
    relay.to_host = on_frames(lambda data: held.append(data) or (held[::-1] if len(held) == 2 else []))
    typist.type("a")
    typist.type("b")
    assert typist.goodbye().reason == "protocol"
    assert received() == b""


@pytest.mark.parametrize("kind", [Packet.BROADCAST, Packet.TO])
def test_the_hosts_own_frames_reflected(relay, session, watch, received, kind):
    typist = settled(watch, session["share_url"])
    typist.type("a")
    typist.sees("got 1")
    own = [data for data in relay.seen if data[0] == kind][-1]
    relay.to_host = on_frames(lambda data: [data[:PREFIX] + (own if kind == Packet.BROADCAST else own[PREFIX:])])
    typist.type("b")
    assert typist.goodbye().reason == "protocol"
    assert received() == b"a"


def test_a_whole_connection_played_again(relay, session, watch, received):
    relay.seen.clear()
    typist = settled(watch, session["share_url"])
    typist.type("a")
    typist.sees("got 1")
    join = next(data for data in relay.seen if data[0] == Packet.JOIN)
    frames = [data for data in relay.seen if data[0] == Packet.FROM and data[1:PREFIX] == join[1:PREFIX]]
    for data in (join, *frames):
        relay.host.send(data[:1] + VIEWER.pack(999) + data[PREFIX:])
    wait_for(lambda: packet(Packet.DISMISS, VIEWER.pack(999)) in relay.seen)
    assert received() == b"a"


@pytest.mark.parametrize("relay_says_it_may_type", [False, True])
@pytest.mark.parametrize(
    "message",
    [
        packet(Up.INPUT, TURN.pack(0), b"x"),
        packet(Up.RESIZE, SIZE.pack(5, 5)),
        *(packet(kind) for kind in (Up.TAKE, Up.INTERRUPT, Up.KILL)),
    ],
)
def test_a_view_link_in_league_with_the_relay(relay, session, watch, received, message, relay_says_it_may_type):
    keys, nonce, number = watch(session["view_url"]).keys, bytes(16), VIEWER.pack(999)
    relay.from_host = lambda data: [] if data[1:PREFIX] == number else [data]
    relay.host.send(packet(Packet.JOIN, JOIN.pack(999, relay_says_it_may_type, nonce)))
    challenge = wait_for(lambda: [data for data in relay.seen if data.startswith(packet(Packet.TO, number))])[0][-16:]
    sealer = Sealer(Packet.CONTROL, keys.upstream_key(0, nonce, challenge))
    for sent in (packet(Up.INTRODUCE, to_json(name="x", rows=5, cols=5)), message):
        relay.host.send(packet(Packet.FROM, number, sealer.seal(sent)))
    wait_for(lambda: packet(Packet.DISMISS, number) in relay.seen)
    assert received() == b""


def test_a_read_only_session_has_no_link_that_types(machine, watch):
    session = machine.run("cat", flags=("--read-only",))
    assert session["share_url"] == session["view_url"]
    watcher = watch(session["share_url"]).joined()
    watcher.socket.send(Sealer(Packet.CONTROL, bytes(32)).seal(b"x"))
    assert watcher.goodbye().detail == "this link may not send that packet now"
