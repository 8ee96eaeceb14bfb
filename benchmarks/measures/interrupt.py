"""The time from Ctrl-C to the prompt, when `yes` floods a viewer that draws 1 MB a second."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from benchmarks import BenchmarkError
from benchmarks.client import Audience, Client
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers.base import Peer, Session
from benchmarks.sinks import SlowScreen
from tests.rig.stack import BASH

PROMPT = "<prompt>"
SHELL = ("env", f"PS1={PROMPT}", *BASH)
_FLOOD_SECONDS = (1.0, 1.2)  # varied, since the answer depends on where a peer is in its cycle of skipping
_LONGEST_WAIT = 4.0  # a peer with no bound on its queue would need minutes
_SECONDS_FOR_TRIES = 3.0


class Impatient(SlowScreen):
    """Presses Ctrl-C at a set moment while it draws."""

    def __init__(self, client: Client, press_at: float) -> None:
        super().__init__(PROMPT.encode())
        self._client = client
        self._press_at = press_at
        self.pressed_at: float | None = None

    def piece_drawn(self) -> None:
        if not self.pressed_at and (now := time.monotonic()) >= self._press_at:
            self.pressed_at, self.done, self.done_at = now, False, None  # the prompt before `yes` may have been redrawn
            self._client.type(b"\x03")


def with_better_pausing(peer: Peer, plain: Sample, with_pause: Callable[[], Sample]) -> Sample:
    """A peer with a pause message is tried with and without it, and is given the better result."""
    if not peer.can_pause:
        return plain
    pausing = with_pause()
    best, other, way = (plain, pausing, "with") if plain.value <= pausing.value else (pausing, plain, "without")
    other_time = f"{'over ' * other.timed_out}{other.value:,.1f}"
    return replace(best, note="; ".join(filter(None, [best.note, f"{other_time} {way} its page's pause message"])))


@contextmanager
def at_a_prompt(peer: Peer, *, pausing: bool) -> Iterator[tuple[Session, Audience]]:
    with peer.session(SHELL) as session:
        connect = session.connect_pausing if pausing else session.connect
        assert connect
        with replace(session, connect=connect).watch(1, PROMPT.encode()) as audience:
            yield session, audience


def take(command: str, peer: Peer) -> Sample:
    return with_better_pausing(peer, _median_try(command, peer), partial(_try, command, peer, pausing=True))


def _median_try(command: str, peer: Peer) -> Sample:
    tries, deadline = [], time.monotonic() + _SECONDS_FOR_TRIES
    while time.monotonic() < deadline:
        tries.append(_try(command, peer, pausing=False))
    middle = sorted(tries, key=lambda sample: sample.value)[len(tries) // 2]
    return replace(middle, value=statistics.median(sample.value for sample in tries))


def _try(command: str, peer: Peer, *, pausing: bool) -> Sample:
    with at_a_prompt(peer, pausing=pausing) as (session, audience):
        client, memory, flood = audience.clients[0], session.memory(), random.uniform(*_FLOOD_SECONDS)
        screen = client.sink = Impatient(client, time.monotonic() + flood)
        audience.type(f"{command}\r".encode())
        audience.read_until(lambda: bool(screen.pressed_at), flood)
        screen.piece_drawn()
        if not screen.pressed_at or not screen.received:
            raise BenchmarkError("`yes` showed nothing")
        audience.read_until(lambda: bool(screen.done_at), _LONGEST_WAIT)
        if screen.done_at:
            return Sample((screen.done_at - screen.pressed_at) * 1000)
        growth = (session.memory() - memory) / 1e6
        note = f"no prompt in {_LONGEST_WAIT:.0f} s; the server grew by {growth:.0f} MB in a {flood:.1f} s flood"
        return Sample(_LONGEST_WAIT * 1000, note=note, timed_out=True)


MEASURE = Measure(
    name="interrupt",
    title="Ctrl-C to prompt, ms",
    take=partial(take, "yes"),
    applies_to=lambda peer: peer.is_networked,
    targets=[Target(0.5)],
)
# tmux redraws plain `yes` in so few bytes that its viewer never falls behind. Full lines flood that viewer too.
LONG_LINES = replace(
    MEASURE,
    name="interrupt-long-lines",
    title="Ctrl-C, long lines, ms",
    take=partial(take, f"yes {'0123456789' * 8}"),
)
