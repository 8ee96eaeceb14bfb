import secrets
from random import Random

import pytest

from shellboard.protocol import ProtocolError
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.packets import VIEWER, Access, Goodbye, Packet, ViewerHello, packet
from shellboard.protocol.room import MAX_BACKLOG, MAX_PRIVATE_BYTES, MAX_VIEWERS, UPSTREAM_WINDOW, VIEWER_WINDOW, Room

KEYS = SessionKeys.generate("a" * 20, writable=True)
ACCESS = Access.of(KEYS)


class End(list):
    closed = False
    send = list.append

    def __bool__(self):
        return True

    def close(self):
        self.closed = True


def frame(kind, kibibytes=32):
    return bytes([kind, kibibytes]) + secrets.token_bytes(40)


class Scene:
    def __init__(self):
        self.now = 0.0
        self.room, self.host = Room(lambda: self.now), End()
        self.room.host_arrived(self.host, ACCESS)

    def seat(self, keys=KEYS):
        seat = self.room.admit(End(), ViewerHello(keys.relay_token(), bytes(16)), ACCESS)
        self.room.from_host(self.host, packet(Packet.TO_AND_FOLLOW, VIEWER.pack(seat.number), frame(Packet.DIRECT, 0)))
        return seat

    def broadcast(self):
        self.room.from_host(self.host, sent := frame(Packet.BROADCAST))
        return sent

    def read_all(self, seat):
        count = 0
        while count < len(seat.peer) and seat.peer[-1][0] != Packet.BEHIND:
            count = len(seat.peer)
            self.room.from_viewer(seat, packet(Packet.ACK, seat.peer[-1][-16:]))


@pytest.fixture
def scene():
    return Scene()


def test_a_stalled_viewer_holds_bounded_memory_and_delays_nobody(scene):
    stalled, reading, sent = scene.seat(), scene.seat(), []
    for _ in range(1000):
        sent.append(scene.broadcast())
        scene.read_all(reading)
        assert stalled.backlog_cost <= MAX_BACKLOG
    assert reading.peer[1:] == sent
    assert (len(stalled.peer) - 1) * 32 * 1024 <= VIEWER_WINDOW
    assert stalled.backlog_cost == 0


@pytest.mark.parametrize(("pause", "is_behind"), [(0.05, False), (0.5, True)])
def test_a_short_pause_loses_nothing_and_a_long_one_is_reported(scene, pause, is_behind):
    seat = scene.seat()
    sent = [scene.broadcast() for _ in range(50)]
    scene.now += pause
    scene.read_all(seat)
    assert seat.peer[1:] == ([*sent[:4], packet(Packet.BEHIND)] if is_behind else sent)


def test_a_window_opens_only_for_a_tag_that_was_read(scene):
    seat = scene.seat()
    unread = [scene.broadcast() for _ in range(8)][-1]
    with pytest.raises(ProtocolError):
        scene.room.from_viewer(seat, packet(Packet.ACK, unread[-16:]))


def test_the_relay_passes_no_input_from_a_view_link(scene):
    seat, before = scene.seat(KEYS.view_only()), len(scene.host)
    with pytest.raises(ProtocolError):
        scene.room.from_viewer(seat, frame(Packet.CONTROL))
    assert len(scene.host) == before


def test_a_viewer_cannot_pile_frames_on_a_stalled_host(scene):
    seat = scene.seat()
    for _ in range(UPSTREAM_WINDOW // (32 * 1024)):
        scene.room.from_viewer(seat, frame(Packet.CONTROL))
    with pytest.raises(ProtocolError):
        scene.room.from_viewer(seat, frame(Packet.CONTROL))


def test_one_viewer_too_many_is_told_so(scene):
    for _ in range(MAX_VIEWERS):
        scene.seat()
    with pytest.raises(Goodbye, match="200 viewers"):
        scene.seat()


def test_a_viewer_that_waited_is_checked_again_when_the_host_brings_new_keys():
    room = Room()
    seat = room.admit(End(), ViewerHello(KEYS.relay_token(), bytes(16)), ACCESS)
    room.host_arrived(host := End(), Access.of(SessionKeys.generate("a" * 20, writable=True)))
    assert seat.peer.closed
    assert Goodbye.parse(seat.peer[-1]).reason == "wrong_key"
    assert all(sent[0] != Packet.JOIN for sent in host)


def test_random_packets_raise_only_protocol_errors(scene):
    random, refused = Random(3), 0
    for _ in range(5000):
        seat = next(iter(scene.room.seats.values()), None) or scene.seat()
        start = bytes([random.choice(list(Packet))]) + random.choice([b"", VIEWER.pack(seat.number)])
        data = (start + bytes([random.choice(list(Packet))]) + random.randbytes(30))[: random.randint(0, 40)]
        try:
            scene.room.from_viewer(seat, data) if random.random() < 0.5 else scene.room.from_host(scene.host, data)
        except ProtocolError:
            refused += 1
    assert 0 < refused < 5000


def test_a_host_cannot_pile_private_frames_on_viewers_that_do_not_read(scene):
    stalled, reading = [scene.seat() for _ in range(20)], scene.seat()
    for seat in [*stalled, reading] * 100:
        scene.room.from_host(scene.host, packet(Packet.TO, VIEWER.pack(seat.number), frame(Packet.DIRECT, 64)))
        assert sum(each.backlog_cost for each in scene.room.seats.values()) <= MAX_PRIVATE_BYTES
        if seat is reading:
            scene.room.from_viewer(seat, packet(Packet.ACK, seat.peer[-1][-16:]))
    assert (stalled[0].peer.closed, reading.peer.closed) == (True, False)
