import asyncio
from random import Random

import pytest

from shellboard.broker import lease as lease_module
from shellboard.broker.lease import IDLE_SECONDS, Kind, Lease, Participant
from shellboard.broker.ring import Ring
from shellboard.broker.terminal import Terminal
from shellboard.errors import UserError
from shellboard.protocol.messages import CHUNK, Size
from shellboard.site import Site
from shellboard.text import one_line, parse_duration
from tests.rig.stack import complete


def people():
    sizes = {Kind.DESK: Size(50, 200), Kind.REMOTE: Size(20, 40)}
    return [Participant("", kind, sizes[kind]) for kind in (Kind.DESK, Kind.REMOTE, Kind.REMOTE)]


def test_typing_takes_a_free_lease_and_at_the_desk_any_lease():
    (desk, phone, laptop), lease = people(), Lease()
    assert lease.claim(phone, 0, lease.turn)
    assert lease.lapses_at == IDLE_SECONDS == 60
    assert not lease.claim(laptop, 1, lease.turn)
    assert lease.claim(desk, 2, lease.turn)
    assert not lease.claim(phone, 3, lease.turn)
    lease.take(phone, 4)
    assert lease.holder is phone


def test_input_typed_before_anothers_turn_never_takes_the_lease_back():
    (desk, phone, _), lease = people(), Lease()
    lease.take(desk, 0)
    turn = lease.turn
    lease.take(phone, 1)
    assert not lease.claim(desk, 2, turn)
    lease.release(phone)
    assert not lease.claim(desk, 3, turn)


def test_an_idle_lease_lapses_and_the_desk_gets_its_size_back(monkeypatch):
    monkeypatch.setattr(lease_module, "IDLE_SECONDS", 0.01)

    async def lapse():
        (desk, phone, _), terminal = people(), Terminal("id", "name", Size(24, 80))
        terminal.join(desk)
        terminal.join(phone)
        terminal.take(phone)
        assert terminal.screen.size == phone.size
        while terminal.lease.holder:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        assert terminal.screen.size == desk.size
        assert terminal.claim(phone, terminal.lease.turn)

    complete(lapse())


def test_the_ring_gives_back_the_latest_bytes_with_their_sizes():
    random, ring, written, sizes = Random(6), Ring(200_000), b"", []
    for _ in range(300):
        data, size = random.randbytes(random.choice([1, 50, 5000, CHUNK])), Size(random.choice([2, 2, 2, 3]), 80)
        ring.append(data, size)
        written, sizes = (written + data)[-200_000:], (sizes + [size] * len(data))[-200_000:]
        assert min(ring.end, 200_000 - CHUNK) <= ring.end - ring.start <= 200_000
        back = ring.end - random.randrange(ring.start, ring.end)
        data, size = ring.read(ring.end - back)
        assert 0 < len(data) <= CHUNK
        assert data == written[-back:][: len(data)]
        assert set(sizes[-back:][: len(data)]) == {size}


@pytest.mark.parametrize(
    ("text", "seconds"), [("2h", 7200), (" 2 H ", 7200), ("1h30m", 5400), ("1.5 hours", 5400), ("90 secs", 90)]
)
def test_durations_are_read_as_people_type_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "2", "h", "-1h", "0s", "2ms", "1,5h", "400d", "9" * 5000 + "s"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(UserError, match="duration"):
        parse_duration(text)


def test_any_duration_text_gives_seconds_in_range_or_a_message():
    random, accepted = Random(7), []
    for _ in range(3000):
        try:
            accepted.append(parse_duration("".join(random.choices("0123.dhms -٣", k=random.randint(0, 5)))))
        except UserError:
            continue
    assert accepted
    assert all(0 < seconds <= 365 * 86400 for seconds in accepted)


def test_a_name_loses_all_that_is_not_visible_text():
    assert one_line(" a\x1b[31m\r\nb\u202e\u200b\udcff\x9b 漢 ") == "a[31m b 漢"


@pytest.mark.parametrize("url", [" HTTPS://Board.Example.com:443/sub/ \n", "https://board.example.com/sub"])
def test_a_server_url_is_read_as_people_type_it(url):
    assert Site.parse(url).url == "https://board.example.com/sub"


@pytest.mark.parametrize("url", ["example.com", "ftp://a", "http://a:x", "http://a/?q", "http://u:p@a", "http://["])
def test_a_bad_server_url_is_named(url):
    with pytest.raises(UserError, match="is not a server URL"):
        Site.parse(url)
