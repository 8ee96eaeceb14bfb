"""The time from `cat` of 50 MB until the screen of a viewer that draws 1 MB a second shows what came after it."""

import time
from functools import partial

from benchmarks.build_log import build_log
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.measures.interrupt import at_a_prompt, with_better_pausing
from benchmarks.peers.base import Peer
from benchmarks.sinks import SlowScreen

_COPIES = 50
_LONGEST_WAIT = 6.0  # a peer that skips nothing needs 50 s


def take(peer: Peer) -> Sample:
    return with_better_pausing(peer, _try(peer, pausing=False), partial(_try, peer, pausing=True))


def _try(peer: Peer, *, pausing: bool) -> Sample:
    (file := peer.home / "big.log").write_bytes(build_log() * _COPIES)
    with at_a_prompt(peer, pausing=pausing) as (_, audience):
        screen = audience.clients[0].sink = SlowScreen(b"<42>")
        started = time.monotonic()
        audience.type(f'cat {file}; echo "<$((6 * 7))>"\r'.encode())
        audience.read_until(lambda: screen.done, _LONGEST_WAIT)
    file.unlink()
    return Sample(screen.done_at - started) if screen.done_at else Sample(_LONGEST_WAIT, timed_out=True)


MEASURE = Measure(
    name="catch-up",
    title="cat of 50 MB to a current screen, s",
    take=take,
    applies_to=lambda peer: peer.is_networked,
    targets=[Target(0.5)],
)
