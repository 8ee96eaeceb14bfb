import json
import re
from random import Random

import pytest

from scripts.widths import TABLE, width_runs
from shellboard.cli.viewer.canvas import Canvas
from shellboard.protocol.messages import MAX_COLS, MAX_ROWS, MAX_SNAPSHOT, Size
from shellboard.screen.emulator import Emulator
from shellboard.screen.replies import honest_reply
from shellboard.screen.rows import paint_rows
from shellboard.screen.snapshot import take_picture, take_snapshot
from tests.rig import streams

SIZE = Size(30, 100)


def test_the_browsers_width_table_is_the_emulators():
    assert json.loads(TABLE.read_text()) == width_runs()


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (b"\x1b[6n", b"\x1b[1;1R"),
        (b"\x1b[c", b"\x1b[?62;22c"),
        (b"\x1b[18t", b"\x1b[8;30;100t"),
        (b"\x1b]11;?\x07", b"\x1b]11;rgb:0f0f/1111/1515\x07"),
        (b"\x1b[?2026$p", b"\x1b[?2026;2$y"),
        (b"\x1b[?2027$p", b"\x1b[?2027;0$y"),
        (b"\x1b[?69$p", b"\x1b[?69;0$y"),
        (b"\x1b[?u", b""),
        (b"\x1b[?2048h", b""),
        (b"\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", b""),
        (b"\x1bP+q4d73\x1b\\", b""),
        (b"\x1b]2;rm -rf\x07\x1b[21t", b""),
        (b"\x1b]52;c;?\x07", b""),
    ],
)
def test_the_emulator_claims_only_what_viewers_support(query, answer):
    emulator, answers = Emulator(SIZE, 0), []
    emulator.on_reply(lambda reply: answers.append(honest_reply(reply)))
    emulator.feed(query)
    assert b"".join(answers) == answer


@pytest.mark.parametrize("cols", [20, 100, 250, MAX_COLS])
def test_the_scrollback_that_was_asked_for_is_always_there(cols):
    emulator = Emulator(Size(30, cols), 1000)
    emulator.feed(b"line\r\n" * 1030)
    for _ in range(100):
        emulator.feed(b"line\r\n" * 97)
        assert 1000 <= emulator.history_rows < 8000


def test_the_busiest_screen_still_fits_a_snapshot():
    emulator = Emulator(Size(MAX_ROWS, MAX_COLS), 10)
    row = "".join(f"\x1b[38;2;{n % 256};{n // 256};9;48;2;1;{n % 200};3mx" for n in range(MAX_COLS))
    emulator.feed((row * MAX_ROWS).encode())
    snapshot = take_snapshot(emulator, 10)
    assert len(snapshot) < MAX_SNAPSHOT
    assert snapshot.count(b"x") >= MAX_ROWS * MAX_COLS


def hostile(random):
    pieces = [b"\x1b", b"[", b"]", b"P", b"_", b"?", b";", b"\x07", b"\x1b\\", b"\xc2\x9b", b"\xc2\x9d", b"\x9b", b"\n"]
    pieces += [b"6n", b"52;c;aGk=", b"8;;javascript:x", b"8;;http://a", b"2;", b"1049h", b"1049l", b"h", b"r", b"9b"]
    pieces += [text.encode() for text in streams.WIDE] + [b"\x1b[44m\x1b[K", b"\x1b[?69h\x1b[3;9s", b"\x1bc", b"\x1b#8"]
    return b"".join(random.choice([*pieces, random.randbytes(3)]) for _ in range(200))


def test_hostile_output_reaches_the_local_terminal_only_as_cells():
    allowed = re.compile(
        r"\x1b\[[\d;:]*[mHKX]|\x1b\[\?\d+[hl]|\x1b\[\d q|\x1b[=>]|"
        r"\x1b\](?:2;|8;;(?:http:|(?=\x1b)))[^\x00-\x1f\x7f-\x9f]*\x1b\\"
    )
    random, canvas, emulator = Random(4), Canvas(Size(10, 30)), Emulator(Size(12, 40), 50)
    for _ in range(400):
        data = hostile(random)
        canvas.output(random.choice([Size(9, 30), Size(12, 40), Size(5, 11)]), data)
        assert not re.search(
            r"[\x00-\x06\x08\x09\x0b\x0c\x0e-\x1f\x7f-\x9f]", allowed.sub("", canvas.paint("", in_control=True))
        )
        emulator.feed(data)
        assert take_snapshot(emulator, 50)


@pytest.mark.parametrize("kind", streams.KINDS)
def test_the_local_terminal_shows_what_the_session_does_with_its_scrollback(kind):
    random, local_size = Random(5), Size(31, 100)
    stream, canvas = kind(random), Canvas(local_size)
    session, local = Emulator(SIZE, 1000), Emulator(local_size, 1000)
    local.feed(canvas.open([]).encode())
    already = local.history_rows
    while stream:
        cut = random.randint(1, 900)
        piece, stream = stream[:cut], stream[cut:]
        session.feed(piece)
        canvas.output(SIZE, piece)
        local.feed(canvas.paint("status", in_control=True).encode())
        shown = [row.text.rstrip() for row in paint_rows(local, local.history_rows - already)[:-1]]
        assert shown == [row.text.rstrip() for row in paint_rows(session, 1000)]
        assert local.cursor == session.cursor


@pytest.mark.parametrize("size", [Size(5, 20), Size(300, 600)])
def test_a_picture_covers_any_state_and_keeps_to_its_size(size):
    source, viewer = Emulator(size, 0), Emulator(size, 0)
    source.feed("".join(f"\x1b[3{n % 7}m漢{n}" for n in range(size.rows * size.cols // 4)).encode())
    viewer.feed(b"old\r\n" * 9 + b"\x1b[2;3r\x1b[?6h\x1b[4h\x1b(0\x1b]0;cut short")
    viewer.feed(picture := take_picture(source, 65536))
    assert len(picture) <= 65536
    assert viewer.cursor == source.cursor
    pairs = zip(viewer.text().splitlines(), source.text().splitlines(), strict=True)
    assert all(true.startswith(drawn) and len(drawn) >= min(len(true), 50) for drawn, true in pairs)
