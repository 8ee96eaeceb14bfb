"""The time from sending a key to seeing the program's echo of it."""

import statistics
import time
from collections.abc import Callable

from benchmarks.client import Audience
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers.base import Peer
from benchmarks.sinks import Checker, Finder

_COMMAND = ("sh", "-c", "stty raw -echo; printf '<ready>'; exec cat")
_LETTERS = b"jkvwxyz"  # none is part of an escape sequence that tmux sends
_WARM_UP = 50
_KEYS = 1000
_LONG_PAUSE_SECONDS = 0.6  # Shellboard slows other terminals for less than this after a key
_PAUSE_SECONDS = 0.002  # so that every process is asleep when a key comes, as it is when a person types


def take(peer: Peer, counter: Callable[[], int] = int, lone_keys: int = 0) -> Sample:
    """The detail `beside` is how fast `counter` rose meanwhile, and `lone` the median of keys after a pause."""
    with peer.session(_COMMAND) as session, session.watch(1, b"<ready>") as audience:
        for number in range(_WARM_UP):
            _press(peer, audience, number)
        cpu, count, started = session.cpu_seconds(), counter(), time.monotonic()
        times = [_press(peer, audience, number) * 1000 for number in range(_WARM_UP, _WARM_UP + _KEYS)]
        details = {
            "beside": (counter() - count) / (time.monotonic() - started),
            "cpu": (session.cpu_seconds() - cpu) * 1000 / _KEYS,
        }
        if lone := [_press(peer, audience, number, _LONG_PAUSE_SECONDS) * 1000 for number in range(lone_keys)]:
            details["lone"] = statistics.median(lone)
    return Sample(statistics.median(times), {"p99": statistics.quantiles(times, n=100)[-1], **details})


def _press(peer: Peer, audience: Audience, number: int, pause: float = _PAUSE_SECONDS) -> float:
    key = bytes([_LETTERS[number % len(_LETTERS)]])
    sink = audience.clients[0].sink = Finder(key) if peer.redraws else Checker(key, key)
    time.sleep(pause)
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
    targets=[Target(2, "terminado"), Target(2, "terminado", "p99")],
)
