"""Any input ends in a result or in a ProtocolError. The test's time limit catches a hang."""

from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shellboard.broker.masking import Masker
from shellboard.protocol import ProtocolError
from shellboard.protocol.frames import Opener, Sealer
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.messages import POSITION, Down, Size
from shellboard.protocol.packets import Goodbye, Packet
from shellboard.protocol.viewer import Viewer
from shellboard.summaries.clean import clean
from shellboard.summaries.gate import refusal
from tests.fuzz.conftest import examples
from tests.summaries.test_agents import EXPECTED, read

pytestmark = pytest.mark.timeout(1800)
KEY = bytes(32)


class Unwatched:
    output = snapshot = state_changed = host_offline = staticmethod(lambda *_: None)


def starting_with(kinds):
    return st.builds(lambda kind, rest: bytes([kind]) + rest, st.sampled_from(kinds), st.binary(max_size=60))


@examples(300)
@given(st.lists(starting_with(Down), max_size=8), st.lists(starting_with(Packet), max_size=4))
@example([bytes([Down.SNAPSHOT]) + POSITION.pack(2**63, 24, 80), bytes([Down.ASK_AGAIN])], [])
def test_frames(messages, packets):
    viewer = Viewer(SessionKeys.generate("a" * 20, writable=True), len, Unwatched(), "name", Size(24, 80))
    sealer, viewer._direct = Sealer(Packet.DIRECT, KEY), Opener(KEY)
    for data in (*map(sealer.seal, messages), *packets):
        with suppress(ProtocolError, Goodbye):
            viewer.receive(data)
    assert viewer.offset is None or any(message[0] == Down.SNAPSHOT for message in messages)


@examples(300)
@given(st.sampled_from(list(EXPECTED)), st.lists(st.tuples(st.integers(1, 6000), st.integers(0, 40), st.binary())))
def test_transcripts(tmp_path, transcript, edits):
    name, path = transcript
    data = bytearray(path.read_bytes())
    for from_end, length, put in edits:
        data[-from_end : len(data) - from_end + length] = put
    (copy := tmp_path / path.name).write_bytes(data)
    card = read(name, copy)
    assert not any(refusal(card[key]) for key in ("title", "summary") if card[key])


@examples(500)
@given(st.lists(st.text() | st.sampled_from([".", "com", "://", "@", "](", "[", "<", "`", "&#", "::", "\x1b"])))
def test_the_guard(pieces):
    cleaned = clean("".join(pieces))
    assert not (cleaned and refusal(cleaned))


@examples(150)
@given(st.text(min_size=8).map(lambda text: f"k{text}z".encode()), st.binary(), st.integers(1, 40))
def test_the_filter(secret, noise, size):
    masker, text = Masker([secret]), noise + b"\x18\x07\n" + secret + noise
    shown = b"".join(masker.feed(text[at : at + size]) for at in range(0, len(text), size)) + masker.finish()
    assert secret not in shown
