"""What the commands cost beside a bare interpreter, and what idle sessions cost the broker."""

import statistics
import subprocess
import sys
import time

import psutil

from benchmarks.features.stage import Figures, Stage, timed
from shellboard.broker.observer import QUIET_SECONDS
from tests.rig.stack import BASH, Machine

_SESSIONS = 50
_IDLE_SECONDS = 30


def measure(stage: Stage) -> Figures:
    machine = stage.machine
    stage.tab.page.goto("about:blank")  # a board would compete for the two cores
    machine.run(*BASH, flags=("--summaries",))
    broker = psutil.Process(machine.broker_pid)
    before = broker.memory_info().rss
    bare, listing, running = [], [], []
    for _ in range(_SESSIONS):
        bare += timed(lambda: subprocess.run([sys.executable, "-c", "pass"], env=machine.environment, check=True), 1)
        listing += timed(lambda: machine.cli("list").check_returncode(), 1)
        running.append(_until_link(machine))
    unit = statistics.median(bare)
    yield "python -c pass, ms", bare
    yield "shellboard list, times that", [each / unit for each in listing], 10
    yield "shellboard run until its link, times that", [each / unit for each in running], 20
    time.sleep(QUIET_SECONDS + 5)  # until each has its card as idle
    used = sum(broker.cpu_times()[:2])
    time.sleep(_IDLE_SECONDS)
    yield (
        f"Broker with {_SESSIONS} idle sessions, % of a core",
        [100 * (sum(broker.cpu_times()[:2]) - used) / _IDLE_SECONDS],
        1,
    )
    yield "Its memory for each, MB", [(broker.memory_info().rss - before) / _SESSIONS / 1e6], 2


def _until_link(machine: Machine) -> float:
    command, started = [machine.program, "run", "--summaries", "--", *BASH], time.perf_counter()
    with subprocess.Popen(command, env=machine.environment, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout or () if "/s/" in line)
        return (time.perf_counter() - started) * 1000
