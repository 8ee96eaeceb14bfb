"""Echo with host and viewer on one node, and on two, where each frame crosses Redis."""

import time
from contextlib import closing

from benchmarks.features.stage import Figures, Stage, timed
from tests.rig.cluster import Cluster
from tests.rig.stack import Machine
from tests.rig.viewer import Watcher


def measure(stage: Stage) -> Figures:
    cluster = stage.enter_context(Cluster(stage.home, SHELLBOARD_ALLOW_UNLINKED="true"))
    stage.callback((machine := Machine(stage.home / "host", cluster.url, SSL_CERT_FILE=cluster.certificate)).stop)
    link = machine.run("sh", "-c", "stty raw -echo; printf ready; exec cat")["share_url"]
    for title, node in zip(("one node", "two nodes"), cluster.nodes, strict=True):
        with closing(Watcher(link, via=f"ws://localhost:{node.port}")) as watcher:
            watcher.sees("ready")
            yield f"Echo through {title}, ms", [_press(watcher) for _ in range(500)]


def _press(watcher: Watcher) -> float:
    def press() -> None:
        before = watcher.received
        watcher.type("x")
        watcher.until(lambda: watcher.received > before)

    time.sleep(0.002)
    return timed(press, 1)[0]
