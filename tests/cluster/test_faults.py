"""Parts are killed and stalled while output streams, someone types, and people decide. FAULTS and SEED vary it."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from random import Random

import pytest
import requests
from websockets.exceptions import WebSocketException

from shellboard.protocol import ProtocolError
from shellboard.protocol.messages import Up
from shellboard.protocol.packets import Goodbye
from tests.approvals.conftest import SECRET, slot
from tests.rig.stack import wait_for
from tests.rig.viewer import Watcher

pytestmark = pytest.mark.xdist_group("faults")
FAULTS, SEED = int(os.environ.get("FAULTS", 6)), int(os.environ.get("SEED", 1))
COUNTER = "import itertools, time\nfor n in itertools.count(): print(f'{n:09}', flush=True); time.sleep(0.005)"
LINE = len("000000000\r\n")


class Counting(Watcher):
    """Every byte must be the one that belongs at its offset."""

    def output(self, size, data):
        start = self.viewer.offset - len(data)
        lines = b"".join(b"%09d\r\n" % n for n in range(start // LINE, self.viewer.offset // LINE + 1))
        assert data == lines[start % LINE :][: len(data)]
        self.received += len(data)


class Follower:
    """A viewer that always comes back, from where it was."""

    def __init__(self, kind, link, route, step=lambda _: None):
        self._connect = lambda: kind(link, offset=self.offset, open_timeout=5, **route)
        self._step = step
        self.stopped = threading.Event()
        self.offset = self.first = None
        self.accounted, self.errors = 0, []

    def run(self):
        while not self.stopped.wait(0.1):
            try:
                self._follow()
            except (OSError, WebSocketException, Goodbye, ProtocolError) as error:
                self.errors.append(repr(error))

    def _follow(self):
        with closing(self._connect()) as watcher:
            self._heard_at = time.monotonic()
            try:
                while not self.stopped.is_set():
                    self._take(watcher)
            finally:
                self.accounted += watcher.received + sum(watcher.gaps)

    def _take(self, watcher):
        with suppress(TimeoutError):  # a person types on into a stalled link
            watcher.viewer.receive(watcher.socket.recv(0.05))
            self._heard_at = time.monotonic()
        if time.monotonic() - self._heard_at > 5:
            raise TimeoutError
        if watcher.viewer.offset is not None:
            self.offset = watcher.viewer.offset
            self.first = self.offset if self.first is None else self.first
            self._step(watcher)


class Keyboard:
    """Types a number twenty times a second while it has the lease, and notes those that it was told had arrived."""

    def __init__(self):
        self.count, self.vouched_for = 0, set()
        self._viewer, self._due = None, 0.0

    def step(self, watcher):
        viewer = watcher.viewer
        if viewer is not self._viewer:
            self._viewer, self._ends, self._sent = viewer, {}, 0
        for number in [number for number, end in self._ends.items() if end <= viewer.input_done]:
            self.vouched_for.add(number)
            del self._ends[number]
        if not viewer.may_type or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 0.05
        if not viewer.state.mine:
            viewer.command(Up.TAKE)
            return
        self.count += 1
        self._sent += len(line := b"%d\n" % self.count)
        self._ends[self.count] = self._sent
        viewer.type(line)


@pytest.mark.timeout(120 + 60 * FAULTS)
def test_nothing_is_lost_or_doubled(cluster, owner, laptop, connect_agent, cleanup):
    random, keyboard, typed = Random(SEED), Keyboard(), laptop.home / "typed"
    counter = laptop.run(sys.executable, "-c", COUNTER)
    sink = laptop.run("sh", "-c", "stty -echo; touch typed; while echo; do sleep 0.05; done & exec cat >> typed")
    owner.keep("prod-db", SECRET)
    client, session_id = connect_agent(laptop), counter["session_id"]

    def arrived():
        return [int(line) for line in typed.read_text().split()]

    def status_of(method, route, body=None):
        with suppress(requests.RequestException):
            return owner.request(method, f"/api/v1/{route}", body).status_code
        return None

    def all_flows():
        offset, size = reader.offset or 0, typed.stat().st_size
        wait_for(lambda: (reader.offset or 0) > offset, lambda: (following, reader.errors[-5:]))
        wait_for(lambda: typed.stat().st_size > size, lambda: (following, typist.errors[-5:]))
        wait_for(lambda: {status_of("GET", "me/") for _ in range(12)} == {200})

    wait_for(typed.exists)
    reader = Follower(Counting, counter["view_url"], cluster.plainly)
    typist = Follower(Watcher, sink["share_url"], cluster.plainly, keyboard.step)
    cleanup((pool := ThreadPoolExecutor(4)).shutdown)
    following = [pool.submit(each.run) for each in (reader, typist)]
    for each in (reader, typist):
        cleanup(each.stopped.set)
    parts = {"node0": cluster.nodes[0], "node1": cluster.nodes[1], "redis": cluster.redis}
    parts |= {"postgres": cluster.postgres, "worker": cluster.worker, "link": cluster.nginx}
    order = [name for _ in range(FAULTS) for name in random.sample(list(parts), len(parts))][:FAULTS]

    def suffer(number, name):
        owner.consent(session_id, "summaries")
        draft = client.ask("sh", "-c", f"echo {number} >> ran", credential_slots=[slot()])
        decide = ("PUT", f"drafts/{draft}/", owner.decision(draft))
        revoke = ("DELETE", f"sessions/{session_id}/consents/summaries/")
        part, stalls = parts[name], random.random() < 0.5
        print(number, "stall" if stalls else "kill", name, flush=True)
        answers = [pool.submit(status_of, *request) for request in (decide, revoke)]
        wait(answers, random.uniform(0, 0.08))  # so that it strikes before, in or after a request
        if stalls:
            part.signal(signal.SIGSTOP)
            reader.stopped.wait(random.choice([0.5, 2, 16]))  # the length of the fault; 16 s outlasts every timeout
            part.signal(signal.SIGCONT)
        else:
            part.kill()
            part.start()
        cluster.ready()
        all_flows()
        for request, answer in zip((decide, revoke), answers, strict=True):
            if answer.result() != 204:  # only what was not accepted is said again
                assert status_of(*request) in (204, 409)
        assert client.outcome(draft)[0]["result_status"] == "ok"
        assert owner.granted(session_id) == set()
        wait_for(lambda: not laptop.json("permissions", session_id, "--json")["summaries"])

    all_flows()
    for number, name in enumerate(order):
        suffer(number, name)

    for each, future in zip((reader, typist), following, strict=True):
        each.stopped.set()
        future.result()
    assert keyboard.vouched_for
    wait_for(lambda: keyboard.vouched_for <= set(arrived()), lambda: keyboard.vouched_for - set(arrived()))
    keys = arrived()
    assert keys == sorted(set(keys))
    assert reader.accounted == reader.offset - reader.first
    assert (laptop.home / "ran").read_text().split() == [str(number) for number in range(FAULTS)]
    assert [owner.session(each["session_id"])["presence"] for each in (counter, sink)] == ["online"] * 2
    print(f"{reader.accounted} bytes followed; {len(keys)} of {keyboard.count} typed lines arrived, each once")
