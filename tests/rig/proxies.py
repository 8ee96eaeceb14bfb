"""Things to put between a client and the server, on loopback."""

import queue
import socket
import threading
import time
from collections import defaultdict
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve


def in_background(job, *arguments):
    threading.Thread(target=job, args=arguments, daemon=True).start()


class Wire:
    """A TCP link that can go dead without telling either end. `delay` is in seconds, each way."""

    def __init__(self, port, delay=0):
        self._port = port
        self._delay = delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._dead = set()
        self._carried = defaultdict(bytearray)
        self._is_down = False
        self.url = f"http://localhost:{self._listener.getsockname()[1]}"
        in_background(self._accept)

    def everything(self):
        return b"".join(list(self._carried.values()))

    def go_silent(self):
        self._is_down = True
        self._dead.update(self._sockets)

    def come_back(self):
        """For new connections. The old ones stay dead."""
        self._is_down = False

    def hang_up(self, *also):
        for end in (*also, *self._sockets):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def close(self):
        self.hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                if self._is_down:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [near, far]
                in_background(self._pump, near, far)
                in_background(self._pump, far, near)

    def _pump(self, source, sink):
        in_background(self._deliver, source, sink, under_way := queue.SimpleQueue())
        with suppress(OSError):
            while data := source.recv(65536):
                self._carried[source] += data
                under_way.put((time.monotonic() + self._delay, data))
        under_way.put(None)

    def _deliver(self, source, sink, under_way):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for due, data in iter(under_way.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                if source not in self._dead:
                    sink.sendall(data)
            if source not in self._dead:
                sink.shutdown(socket.SHUT_WR)


class Meddler:
    """Stands where the relay does, as a host sees it. It keeps every packet, and may change any."""

    def __init__(self, port):
        self._port = port
        self.seen = []
        self.to_host = self.from_host = lambda data: [data]
        self.host = None
        self._server = serve(self._relay, "127.0.0.1", 0, compression=None)
        self.url = f"http://localhost:{self._server.socket.getsockname()[1]}"
        in_background(self._server.serve_forever)

    def close(self):
        self._server.shutdown()

    def _relay(self, near):
        is_host = near.request.path.endswith("/host")
        if is_host:
            self.host = near
        with connect(f"ws://localhost:{self._port}{near.request.path}", proxy=None, compression=None) as far:
            in_background(self._pump, far, near, is_host and "to_host")
            self._pump(near, far, is_host and "from_host")

    def _pump(self, source, sink, rule):
        with suppress(ConnectionClosed):
            for data in source:
                self.seen.append(data)
                for changed in getattr(self, rule)(data) if rule else [data]:
                    sink.send(changed)
        sink.close()
