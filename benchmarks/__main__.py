"""Measure Shellboard beside ttyd, ttyd + tmux and terminado, on loopback."""

import argparse
import json
import os
import platform
import re
import signal
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.features import approvals, board, broker, cards, join, nodes, tasks, team
from benchmarks.features.stage import Stage
from benchmarks.measures import catch_up, echo, echo_in_flood, glyph, interrupt, many_viewers, one_viewer, wire
from benchmarks.measures.base import Measure, Sample
from benchmarks.peers import PEERS
from benchmarks.peers.base import Peer
from benchmarks.report import render
from benchmarks.results import Result, Run, Timing

MEASURES = (
    interrupt.MEASURE,
    interrupt.LONG_LINES,
    catch_up.MEASURE,
    many_viewers.MEASURE,
    one_viewer.MEASURE,
    echo.MEASURE,
    echo_in_flood.MEASURE,
    wire.MEASURE,
    glyph.MEASURE,
)
FEATURES = {
    module.__name__.rpartition(".")[2]: module.measure
    for module in (join, broker, board, cards, approvals, team, tasks, nodes)
}


def time_features(names: Sequence[str], home: Path) -> list[Timing]:
    timings: list[Timing] = []
    for name in names:
        print(f"Feature: {name}", file=sys.stderr)
        with Stage(home / name) as stage:
            timings += (Timing(*figure) for figure in FEATURES[name](stage))
    return timings


def run(measures: Sequence[Measure], peers: Sequence[Peer], rounds: int) -> Run:
    started = time.monotonic()
    samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        first = number % len(peers)  # no peer always runs in the wake of the same job
        for measure in measures:
            print(f"Round {number + 1} of {rounds}: {measure.name}", file=sys.stderr)
            for peer in filter(measure.applies_to, [*peers[first:], *peers[:first]]):
                try:
                    samples[measure.name][peer.name].append(measure.take(peer))
                except BenchmarkError as error:
                    sys.exit(f"Measuring {measure.name} failed for {peer.name}: {error}")
    results = {measure.name: Result.of(measure, samples[measure.name]) for measure in measures}
    versions = {peer.name: peer.version() for peer in peers}
    return Run(_hardware(), versions, rounds, time.monotonic() - started, results)


def _hardware() -> str:
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, Python {platform.python_version()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    names = [*(measure.name for measure in MEASURES), *FEATURES]
    parser.add_argument("--json", action="store_true", help="print one JSON object, with every round's figure")
    parser.add_argument("--rounds", type=int, default=3, help="how many times to take each measure (default: 3)")
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="take only these measures")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the servers are stopped either way
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
        peers = [stack.enter_context(closing(kind(home / kind.__name__))) for kind in PEERS]
        finished = run([measure for measure in MEASURES if measure.name in options.only], peers, options.rounds)
        finished.features.extend(time_features([name for name in FEATURES if name in options.only], home))
    print(json.dumps(asdict(finished), indent=2) if options.json else render(finished))


if __name__ == "__main__":
    main()
