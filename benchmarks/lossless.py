"""The highest rate at which every viewer gets every byte."""

import math
from collections.abc import Callable

from benchmarks import BenchmarkError
from benchmarks.build_log import build_log
from benchmarks.measures.base import Sample
from benchmarks.peers.base import Peer
from benchmarks.playback import Playback, play

_PACED_SECONDS = 2.0  # many times the longest that Shellboard lets output wait, so its queues cannot hide a deficit
_MOST_HALVINGS = 7
_BISECTIONS = 4  # narrows a factor of two to under 5%
_MOST_STEPS_DOWN = 20


def lossless_rate(peer: Peer, viewers: int, unpaced_copies: int) -> Sample:
    log = build_log()

    def paced(rate: float) -> Playback:
        return play(peer, log, math.ceil(rate * _PACED_SECONDS / len(log)), viewers, rate)

    best, note = play(peer, log, unpaced_copies, viewers), ""
    if best.has_gap:
        best, note = search(paced, best.written / best.seconds), "paced, since it skips when the program writes freely"
    total = best.written * viewers
    if peer.redraws:
        note = f"lossy: counts what the program wrote; viewers were sent {best.received / total:.1%} as many bytes"
    gigabytes = total / 1e9
    return Sample(
        total / 1e6 / best.seconds,
        {"cpu": best.peer_cpu / gigabytes, "client_cpu": best.client_cpu / gigabytes},
        note,
    )


def search(paced: Callable[[float], Playback], too_fast: float) -> Playback:
    """Halve the rate until nothing is lost, then bisect. The result is a fresh run, so that no lucky one is picked."""
    for _ in range(_MOST_HALVINGS):
        if not paced(slow_enough := too_fast / 2).has_gap:
            break
        too_fast = slow_enough
    else:
        raise BenchmarkError(f"output was skipped even at {too_fast / 1e6:.2f} MB/s")
    for _ in range(_BISECTIONS):
        if paced(rate := math.sqrt(slow_enough * too_fast)).has_gap:
            too_fast = rate
        else:
            slow_enough = rate
    for step in range(_MOST_STEPS_DOWN):
        if not (fresh := paced(slow_enough * 0.95**step)).has_gap:
            return fresh
    raise BenchmarkError("no lossless run could be repeated")
