import hmac
import json
import zlib
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import from_base64, to_base64
from shellboard.protocol.frames import MAX_MESSAGE, Opener, Sealer
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.links import keys_in, make_link, parse_link
from shellboard.protocol.packets import Goodbye, HostHello, Packet, ViewerHello

VECTORS = json.loads((Path(__file__).parent / "vectors.json").read_text())
KEYS = keys_in(VECTORS["session_id"], VECTORS["fragment"])
SALTS = (VECTORS["epoch"], from_base64(VECTORS["nonce"]), from_base64(VECTORS["challenge"]))
KEY = bytes(32)


def test_keys_match_the_vectors_and_all_differ():
    derived = {
        "typing_token": KEYS.relay_token(),
        "view_token": KEYS.view_only().relay_token(),
        "broadcast": KEYS.broadcast_key(*SALTS[:2]),
        "direct": KEYS.direct_key(*SALTS),
        "typing_upstream": KEYS.upstream_key(*SALTS),
        "view_upstream": KEYS.view_only().upstream_key(*SALTS),
    }
    assert {name: to_base64(key) for name, key in derived.items()} == VECTORS["keys"]
    assert len(set(derived.values())) == len(derived)


def test_a_key_is_what_the_protocol_page_says():
    extracted = hmac.digest(SALTS[1] + SALTS[2], KEYS.read_key, "sha256")
    info = b"shellboard/1/abcdefghijklmnopqrst/direct/3"
    assert KEYS.direct_key(*SALTS) == hmac.digest(extracted, info + b"\x01", "sha256")


def test_frames_match_the_vectors():
    opener, sealer = Opener(KEYS.broadcast_key(*SALTS[:2])), Sealer(4, KEYS.upstream_key(*SALTS), compress=False)
    for case in VECTORS["broadcast"]:
        assert opener.open(from_base64(case["frame"])) == case["message"].encode()
    for case in VECTORS["upstream"]:
        assert sealer.seal(case["message"].encode()) == from_base64(case["frame"])


def test_any_message_comes_back_and_any_flipped_bit_is_refused():
    random, sealer, opener = Random(1), Sealer(1, KEY), Opener(KEY)
    for _ in range(300):
        length = random.choice([1, 30, 31, 32, 300, 301, random.randint(1, MAX_MESSAGE), MAX_MESSAGE])
        message = random.choice([random.randbytes(length), (b"log line\n" * length)[:length]])
        frame = sealer.seal(message)
        altered = bytearray(frame)
        altered[random.choice([0, 1, random.randrange(len(frame))])] ^= 1 << random.randrange(8)
        with pytest.raises(ProtocolError):
            opener.open(bytes(altered))
        assert opener.open(frame) == message


def test_a_frame_opens_once_and_in_its_place():
    sealer, opener = Sealer(1, KEY), Opener(KEY)
    first, second = sealer.seal(b"one"), sealer.seal(b"two")
    with pytest.raises(ProtocolError):
        opener.open(second)
    assert opener.open(first) == b"one"
    with pytest.raises(ProtocolError):
        opener.open(first)


def test_a_frames_size_tells_neither_the_key_pressed_nor_earlier_text():
    sealer, text = Sealer(1, KEY), Random(1).randbytes(1000).hex().encode()
    assert len({len(sealer.seal(key)) for key in (b"a", b"\x1b[A", "漢".encode())}) == 1
    assert len(sealer.seal(text)) == len(sealer.seal(text)) < len(text)


@pytest.mark.parametrize(
    "plaintext", [b"", b"\x00", b"\x7fab", b"\x80junk", b"\x80" + zlib.compress(bytes(10**7), wbits=-15)]
)
def test_a_well_sealed_frame_with_a_bad_body_is_refused(plaintext):
    with pytest.raises(ProtocolError):
        Opener(KEY).open(b"\x01\x00" + AESGCM(KEY).encrypt(bytes(12), plaintext, b"\x01\x00"))


@pytest.mark.parametrize("form", ["{}", " {}\r\n", "<{}>"])
def test_links_come_back_as_people_paste_them(form):
    for writable in (True, False):
        keys = SessionKeys.generate("a" * 20, writable=writable)
        link = make_link("https://example.com/board", keys)
        assert (
            parse_link(form.format(link)) == parse_link(link.replace("~", "%7E")) == ("https://example.com/board", keys)
        )


def test_a_link_that_is_cut_short_is_refused_or_only_views():
    link = make_link("http://localhost:1", KEYS)
    for length in range(len(link)):
        if link[:length].rstrip("~") == link.partition("~")[0]:
            assert parse_link(link[:length])[1] == KEYS.view_only()
        else:
            with pytest.raises(ProtocolError):
                parse_link(link[:length])


def test_mangled_hellos_raise_only_protocol_errors():
    random, outcomes = Random(2), set()
    good = {"version": 1, "token": to_base64(bytes(32)), "nonce": to_base64(bytes(16)), "name": "x"}
    good |= {"view_hash": "ab", "write_hash": "", "presence": "ended", "exit_code": 0, "epoch": 0, "machine_token": ""}
    for _ in range(2000):
        fields = good | {random.choice(list(good)): random.choice([None, True, -1, 2, 1e400, "é", "", [], {}])}
        data = bytes([Packet.HELLO]) + json.dumps(fields).encode()[: random.choice([None, None, 20])]
        try:
            outcomes.add(type(random.choice([HostHello, ViewerHello]).parse(data)))
        except (ProtocolError, Goodbye) as error:
            outcomes.add(type(error))
    assert outcomes == {HostHello, ViewerHello, ProtocolError, Goodbye}
    with pytest.raises(ProtocolError):
        HostHello.parse(bytes([Packet.HELLO]) + b"[" * 60_000)
