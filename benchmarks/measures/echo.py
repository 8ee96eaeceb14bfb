"""The time from sending a key to seeing the program's echo of it."""

import statistics
import time

from benchmarks.client import Audience
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers.base import Peer
from benchmarks.sinks import Checker, Finder

_COMMAND = ("sh", "-c", "stty raw -echo; printf '<ready>'; exec cat")
_LETTERS = b"jkvwxyz"  # none is part of an escape sequence that tmux sends
_WARM_UP = 50
_KEYS = 500
_PAUSE_SECONDS = 0.002  # so that every process is asleep when a key comes, as it is when a person types


def take(peer: Peer) -> Sample:
    with peer.session(_COMMAND) as session, session.watch(1, b"<ready>") as audience:
        for number in range(_WARM_UP):
            _press(peer, audience, number)
        cpu = session.cpu_seconds()
        times = [_press(peer, audience, number) * 1000 for number in range(_WARM_UP, _WARM_UP + _KEYS)]
        cpu = session.cpu_seconds() - cpu
    return Sample(statistics.median(times), {"p99": statistics.quantiles(times, n=100)[-1], "cpu": cpu * 1000 / _KEYS})


def _press(peer: Peer, audience: Audience, number: int) -> float:
    key = bytes([_LETTERS[number % len(_LETTERS)]])
    sink = audience.clients[0].sink = Finder(key) if peer.redraws else Checker(key, key)
    time.sleep(_PAUSE_SECONDS)
    started = time.perf_counter()
    audience.type(key)
    audience.expect(lambda: sink.done, "an echo")
    return time.perf_counter() - started


MEASURE = Measure(
    name="echo",
    title="Echo p50, ms",
    take=take,
    applies_to=lambda peer: True,
    details={"p99": "Echo p99, ms", "cpu": "Echo, CPU ms a key"},
    target=Target("Echo p50 within 3 times terminado's", 3, "terminado"),
)
