"""The benchmark's own checks and arithmetic. Nothing here depends on how fast the machine is."""

from contextlib import closing
from pathlib import Path

import pytest

from benchmarks import BenchmarkError
from benchmarks.build_log import build_log
from benchmarks.lossless import search
from benchmarks.measures import echo, interrupt, many_viewers, one_viewer, wire
from benchmarks.measures.base import Measure, Sample
from benchmarks.peers.base import Peer
from benchmarks.peers.shellboard import Shellboard
from benchmarks.peers.terminado import Terminado
from benchmarks.playback import Playback, play
from benchmarks.report import render
from benchmarks.results import Result, Run
from benchmarks.sinks import Checker, Finder


def check(*pieces: bytes) -> Checker:
    checker = Checker(b"one two.", b".")
    for piece in pieces:
        checker.output(piece)
    return checker


def test_the_checker_is_done_only_after_the_last_byte() -> None:
    assert not check(b"one", b" two").done
    assert check(b"one", b" two", b".").done


@pytest.mark.parametrize(
    ("rest", "offset"),
    [(b" twO.", 6), (b" to.", 5), (b"e two.", 3), (b" two.!", 8)],
    ids=["wrong", "missing", "repeated", "extra"],
)
def test_the_checker_names_the_first_bad_byte(rest: bytes, offset: int) -> None:
    with pytest.raises(BenchmarkError, match=f"byte {offset} is wrong"):
        check(b"one", rest)


def test_a_snapshot_counts_as_a_gap() -> None:
    checker = check(b"one")
    checker.snapshot(b"a screen that shows the end.")
    assert checker.has_gap
    assert checker.done


def test_a_marker_is_found_across_messages() -> None:
    finder = Finder(b"<end>")
    for byte in b"text <en <end":
        finder.output(bytes([byte]))
    assert not finder.done
    finder.output(b">")
    assert finder.done


def test_the_build_log_is_varied() -> None:
    lines = build_log().splitlines()
    assert len(set(lines)) > 0.9 * len(lines)


@pytest.mark.parametrize("limit", [3.0, 41.0, 99.0])
def test_the_search_ends_just_below_the_lossless_limit(limit: float) -> None:
    best = search(lambda rate: Playback(1000, 1000 / rate, rate > limit, 0, 0, 0, 0), too_fast=100)
    assert 0.95 * limit < best.written / best.seconds <= limit


def test_the_search_gives_no_figure_when_every_rate_loses_output() -> None:
    with pytest.raises(BenchmarkError, match="skipped"):
        search(lambda rate: Playback(1000, 1, True, 0, 0, 0, 0), too_fast=100)


@pytest.mark.parametrize(
    ("measure", "ours", "holds"),
    [
        (wire.MEASURE, Sample(25), True),
        (wire.MEASURE, Sample(26), False),
        (many_viewers.MEASURE, Sample(200), True),
        (many_viewers.MEASURE, Sample(199), False),
        (one_viewer.MEASURE, Sample(80), True),
        (one_viewer.MEASURE, Sample(79), False),
        (interrupt.MEASURE, Sample(5), True),
        (interrupt.MEASURE, Sample(6), False),
        (interrupt.MEASURE, Sample(4, timed_out=True), False),
    ],
)
def test_a_target_is_judged_against_the_right_peer(measure: Measure, ours: Sample, holds: bool) -> None:
    others = {"terminado": [Sample(9), Sample(10), Sample(99)], "ttyd": [Sample(50)], "bare PTY": [Sample(99)]}
    assert all(each.holds for each in Result.of(measure, {"Shellboard": [ours], **others}).verdicts) is holds


def test_a_target_on_a_detail_is_judged_by_that_detail() -> None:
    samples = {"Shellboard": [Sample(1, {"p99": 9})], "terminado": [Sample(1, {"p99": 4})]}
    assert [each.holds for each in Result.of(echo.MEASURE, samples).verdicts] == [True, False]


def test_the_report_shows_a_time_limit_as_a_bound() -> None:
    samples = {"Shellboard": [Sample(0.5)], "ttyd + tmux": [Sample(0.25)], "terminado": [Sample(4, timed_out=True)]}
    text = render(Run("", dict.fromkeys(samples, "1"), 1, 1, {"interrupt": Result.of(interrupt.MEASURE, samples)}))
    assert "over 4.0" in text
    assert "MISSED" in text


@pytest.mark.parametrize("kind", [Shellboard, Terminado])
def test_two_viewers_get_every_byte_through_a_real_peer(kind: type[Peer], tmp_path: Path) -> None:
    with closing(kind(tmp_path)) as peer:
        playback = play(peer, b"".join(build_log().splitlines(keepends=True)[:200]), copies=2, viewers=2)
    assert not playback.has_gap
    assert playback.received == 2 * playback.written
