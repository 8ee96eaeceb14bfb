"""Echo, while another session on the same server prints a build log as fast as it can, to a viewer of its own."""

import multiprocessing
from multiprocessing.synchronize import Event
from typing import Any

from benchmarks import BenchmarkError
from benchmarks.build_log import build_log
from benchmarks.client import PATIENCE
from benchmarks.measures import echo
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers.base import Peer, Session
from benchmarks.sinks import Finder

_UNDER_WAY = 5_000_000


def take(peer: Peer) -> Sample:
    (file := peer.home / "flood.log").write_bytes(build_log() * 10)
    forking = multiprocessing.get_context("fork")  # so that reading the flood does not hold up the typist's client
    with peer.session(["sh", "-c", f"printf '<ready>'; read go; while cat {file}; do :; done"]) as session:
        reader = forking.Process(
            target=_read, args=(session, is_flooding := forking.Event(), received := forking.Value("q", lock=False))
        )
        reader.start()
        try:
            is_flooding.wait(PATIENCE)
            sample = echo.take(peer, lambda: received.value, lone_keys=9)
            if not reader.is_alive() or not sample.details["beside"]:
                raise BenchmarkError("the flood did not last")
        finally:
            reader.kill()
            reader.join()
    return Sample(
        sample.details["p99"],
        {"p50": sample.value, "lone": sample.details["lone"], "flood": sample.details["beside"] / 1e6},
    )


def _read(session: Session, is_flooding: Event, received: Any) -> None:
    with session.watch(1, b"<ready>") as audience:
        sink = audience.clients[0].sink = Finder(b"<never>")
        audience.type(b"\r")
        audience.expect(lambda: sink.received > _UNDER_WAY, "the flood")
        is_flooding.set()
        while audience.read_until(lambda: sink.received > received.value, PATIENCE):
            received.value = sink.received


MEASURE = Measure(
    name="echo-in-flood",
    title="Echo p99 beside a flood, ms",
    take=take,
    applies_to=lambda peer: peer.is_networked and not peer.redraws,
    details={
        "p50": "Echo p50 beside a flood, ms",
        "lone": "The first key after a pause, ms",
        "flood": "That flood meanwhile, MB/s",
    },
    targets=[Target(0.5, "terminado")],
)
