from random import Random

import pytest

from shellboard.protocol.messages import Size
from shellboard.screen.emulator import Emulator
from shellboard.screen.snapshot import take_snapshot
from tests.rig import streams

CUTS = 30


def check_cuts(play, stream):
    def comparable(result):
        # The alternate screen is never reflowed, so which of its rows wrapped does not show.
        return result | {"alternate": result["alternate"] and result["alternate"] | {"wrapped": None}}

    whole = play((True, stream))
    assert any(whole["text"]) or whole["alternate"]
    emulator, fed = Emulator(Size(30, 100), 1000), 0
    for cut in sorted(Random(len(stream)).sample(range(len(stream)), CUTS)):
        emulator.feed(stream[fed:cut])
        fed = cut
        snapshot = take_snapshot(emulator, 1000)
        assert comparable(play((True, snapshot), (False, stream[cut:]))) == comparable(whole), f"cut at {cut}"
        # What the rest of the stream paints over must have been right too.
        assert comparable(play((True, snapshot))) == comparable(play((True, stream[:cut]))), f"at {cut}"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_snapshot_plus_stream_equals_an_agents_whole_stream(play, agent):
    check_cuts(play, streams.capture(agent))


def test_snapshot_plus_stream_equals_vims_whole_stream(play, tmp_path):
    check_cuts(play, b"$ vim file.py\r\n" + streams.record_vim(tmp_path) + b"$ ")


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("kind", streams.KINDS)
def test_snapshot_plus_stream_equals_the_whole_stream(play, kind, seed):
    check_cuts(play, kind(Random(seed)))


def test_old_writes_and_modes_never_survive_a_snapshot(play):
    old = b"\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b[4h\x1b[20h\x1b[5;9r\x1b(0" + b"old\r\n" * 50_000 + b"\x1b]0;half"
    assert play((False, old), (True, b"new\nline")) == play((True, b""), (True, b"new\nline"))
    assert play((False, b"\xe6\xbc"), (True, b"new"))["text"][:2] == ["new", ""]


def test_the_rest_of_a_sequence_too_long_to_keep_is_not_shown(play):
    emulator = Emulator(Size(30, 100), 10)
    emulator.feed(b"before\x1b]1337;File=" + b"A" * 200_000)
    snapshot = take_snapshot(emulator, 10)
    emulator.feed(rest := b"AAAA\x07 after")
    assert play((True, snapshot), (False, rest))["text"][0] == emulator.text() == "before after"


def test_the_browsers_terminal_answers_no_query(play):
    queries = ["[c", "[>c", "[5n", "[6n", "[?6n", "[4$p", "[?1$p", "[>q", "[14t", "[18t", "[21t", "[?u", "Z"]
    queries += ["P$qm\x1b\\", "P+q544e\x1b\\", "]4;1;?\a", "]10;?\a", "]11;?\a", "]12;?\a", "]52;c;?\a"]
    assert play((True, "".join(f"\x1b{query}" for query in queries).encode()))["answers"] == ""


@pytest.mark.parametrize("text", ["漢✅", *streams.WIDE, "\x1b[?2027h👍🏽", "e\x1b[1m\u0301x"])
def test_host_and_browser_agree_on_widths(play, text):
    emulator = Emulator(Size(30, 100), 10)
    emulator.feed(text.encode())
    assert tuple(play((True, text.encode()))["cursor"]) == emulator.cursor
    assert text != "漢✅" or emulator.cursor == (0, 4)


@pytest.mark.parametrize("kind", streams.KINDS)
def test_a_gap_keeps_the_scrollback_and_nothing_else(play, kind):
    old = b"kept\r\n\x1b[?1049h\x1b[?25l\x1b[?1000h\x1b[4h\x1b[3g\x1b[5;9r\x1b[?6h\x1b(0\x1b[41m\x1b]0;half"
    new = b"a\tb\r\n" + kind(Random(3))
    after_gap, alone = play((True, old), ("gap", new)), play((True, new))
    assert after_gap["text"][0] == "kept"
    assert after_gap["text"][-len(alone["text"]) - 1 :] == [" Output was skipped here", *alone["text"]]
    assert after_gap["styles"][-len(alone["text"]) :] == alone["styles"]
    assert all(after_gap[name] == alone[name] for name in alone.keys() - {"text", "styles", "wrapped"})
