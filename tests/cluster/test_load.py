"""Memory of one node. SOAK_MINUTES makes it the full size, and lets it last that long."""

import asyncio
import os
import resource
import secrets
import sys
import time
from contextlib import AsyncExitStack

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from websockets.asyncio.client import connect
from websockets.protocol import State

from shellboard.protocol.keys import SessionKeys, new_secret, session_id_of
from shellboard.protocol.packets import Access, HostHello, Packet, Status, ViewerHello
from shellboard.site import Site
from tests.rig.stack import complete

MINUTES = float(os.environ.get("SOAK_MINUTES", 0))
SESSIONS, VIEWERS = (2000, 5000) if MINUTES else (200, 500)
CHATTY = "import os, time\nwhile True: print(os.urandom(4000).hex()); time.sleep(0.02)"
MB = 1e6


class Crowd(AsyncExitStack):
    """Hosts and viewers that say hello to the relay and then idle. No terminal is behind them."""

    def __init__(self, server):
        super().__init__()
        self._site, self._at_once = Site.parse(server.url), asyncio.Semaphore(20)
        self.sockets = []
        self.push_async_callback(lambda: asyncio.gather(*(socket.close() for socket in self.sockets)))

    async def _enter(self, keys, endpoint, hello):
        async with self._at_once:
            url = self._site.socket_url(keys.session_id, endpoint)
            socket = await connect(url, proxy=None, compression=None, ping_interval=None, max_queue=None)
            self.sockets.append(socket)
            await socket.send(hello.packet())
            return socket

    async def _host(self):
        keys = SessionKeys.generate(session_id_of(token := secrets.token_bytes(32)), writable=True)
        socket = await self._enter(keys, "host", HostHello(token, "idle", Access.of(keys), Status("online"), 0, ""))
        assert (await socket.recv())[0] == Packet.RECORDED
        return keys, socket

    async def _view(self, keys, host, viewers):
        for _ in range(viewers):
            await self._enter(keys, "viewer", ViewerHello(keys.relay_token(), new_secret()))
            assert (await host.recv())[0] == Packet.JOIN

    async def gather(self, sessions, viewers):
        hosts = [
            each for _ in range(sessions // 10) for each in await asyncio.gather(*(self._host() for _ in range(10)))
        ]
        await asyncio.gather(*(self._view(*host, len(range(n, viewers, sessions))) for n, host in enumerate(hosts)))


@pytest.fixture
def node(own_server):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
    node = own_server()
    node.memory = lambda: psutil.Process(node.process.pid).memory_info().rss
    return node


@pytest.mark.timeout(400 + MINUTES * 60)
def test_a_connection_takes_under_100_kb_and_stalled_viewers_add_nothing(node, new_machine, watch):
    link = new_machine(node.url).run(sys.executable, "-c", CHATTY)["view_url"]
    reader, empty = watch(link, max_queue=None).joined(), node.memory()

    def stream(megabytes):
        for _ in range(megabytes * 10):
            reader.stream.clear()
            reader.until(lambda: len(reader.stream) > MB / 10)

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Crowd(node)) as crowd:
        portal.call(crowd.gather, SESSIONS, VIEWERS)
        each = (node.memory() - empty) / (SESSIONS + VIEWERS)
        for _ in range(50):
            watch(link, max_queue=None).joined()  # it answers pings, and reads nothing more
        stream(10 if MINUTES else 1)
        memory, end = [node.memory()], time.monotonic() + MINUTES * 60
        while len(memory) < 2 or time.monotonic() < end:
            stream(1)
            memory.append(node.memory())
        still_open = sum(socket.state is State.OPEN for socket in crowd.sockets)
        print(f"{each / 1000:.0f} kB a connection, {still_open} open")
        print(f"MB: {memory[0] / MB:.0f} first, {max(memory) / MB:.0f} at most, {memory[-1] / MB:.0f} last")
        assert (still_open, each < 100_000) == (SESSIONS + VIEWERS, True)
        assert max(memory) - memory[0] < 20 * MB


@pytest.mark.timeout(400)
def test_a_thousand_viewers_coming_and_going_leave_memory_flat(node):
    async def come_and_go(rounds):
        for _ in range(rounds):
            async with Crowd(node) as crowd:
                await crowd.gather(10, 50)
        return node.memory()

    warm = complete(come_and_go(10))
    assert complete(come_and_go(20)) - warm < 10 * MB
