"""A viewer on a real socket, which keeps every byte that it is shown."""

import re
import time

from websockets.sync.client import connect

from shellboard.protocol.links import parse_link
from shellboard.protocol.messages import Size
from shellboard.protocol.packets import Goodbye
from shellboard.protocol.viewer import Viewer
from shellboard.screen.emulator import Emulator
from shellboard.site import Site
from tests.rig.stack import PATIENCE

USUAL_SIZE = Size(30, 100)


class Watcher:
    def __init__(self, link, name="Watcher", size=USUAL_SIZE, offset=None, endpoint="viewer", via=None, **options):
        site, self.keys = parse_link(link)
        url = Site.parse(site).socket_url(self.keys.session_id, endpoint)
        url = re.sub(r"wss://[^/]+", via, url) if via else url
        self.socket = connect(url, proxy=None, compression=None, close_timeout=0.1, **options).__enter__()
        self.screen = Emulator(size, 100)
        self.stream = bytearray()
        self.received = 0
        self.gaps = []
        self.offline = False
        self.viewer = Viewer(self.keys, self.socket.send, self, name, size, offset)

    def output(self, size, data):
        self.screen.resize(size)
        self.screen.feed(data)
        self.stream += data
        self.received += len(data)

    def snapshot(self, size, data, skipped):
        self.screen = Emulator(size, 100)
        self.screen.feed(data)
        self.gaps += [skipped] if skipped else []

    def state_changed(self, state):
        self.offline = False

    def host_offline(self):
        self.offline = True

    @property
    def state(self):
        return self.viewer.state

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            try:
                self.viewer.receive(self.socket.recv(max(deadline - time.monotonic(), 0.001)))
                assert time.monotonic() < deadline
            except (TimeoutError, AssertionError):
                raise AssertionError(f"The condition never held.\n{self.state}\n{self.screen.text()}") from None
        return self

    def joined(self):
        return self.until(lambda: self.state and self.viewer.offset is not None)

    def sees(self, pattern):
        self.until(lambda: re.search(pattern, self.screen.text(), re.MULTILINE))
        return re.search(pattern, self.screen.text(), re.MULTILINE)

    def type(self, text):
        self.joined().viewer.type(text.encode() if isinstance(text, str) else text)

    def round_trip(self):
        """The host has handled all that was sent before."""
        self.until(lambda: self.viewer.latency is not None)
        self.viewer.latency = None
        self.viewer.ping()
        self.until(lambda: self.viewer.latency is not None)

    def goodbye(self):
        try:
            self.until(lambda: False)
        except Goodbye as goodbye:
            return goodbye

    def close(self):
        self.socket.close()
