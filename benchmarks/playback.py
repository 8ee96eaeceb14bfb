"""One playing of a text through a peer to its viewers, timed and checked."""

import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Literal

from benchmarks import producer
from benchmarks.peers.base import Peer
from benchmarks.sinks import Checker, Finder


@dataclass(frozen=True)
class Playback:
    written: int  # bytes that left the terminal
    seconds: float  # until the last viewer had the last of them
    has_gap: bool
    received: int  # this and the next are sums over the viewers
    wire_bytes: int
    peer_cpu: float
    client_cpu: float


def play(
    peer: Peer, text: bytes, copies: int, viewers: int, rate: float = 0, unit: Literal["bytes", "lines"] = "bytes"
) -> Playback:
    expected = text.replace(b"\n", b"\r\n") * copies + producer.END
    sinks = [Finder(producer.END) if peer.redraws else Checker(expected, producer.END) for _ in range(viewers)]

    def is_over() -> bool:
        # A paced playing has failed at its first gap. An unpaced one goes on, to show how fast the program can write.
        return all(sink.done for sink in sinks) or (rate > 0 and any(sink.has_gap for sink in sinks))

    with tempfile.NamedTemporaryFile() as file:
        file.write(text)
        file.flush()
        command = [sys.executable, "-I", producer.__file__, file.name, str(copies), unit, str(rate)]
        with peer.session(command) as session, session.watch(viewers, producer.READY) as audience:
            for client, sink in zip(audience.clients, sinks, strict=True):
                client.sink, client.wire_bytes = sink, 0
            peer_cpu, client_cpu, started = session.cpu_seconds(), time.process_time(), time.perf_counter()
            audience.type(b"\r")
            audience.expect(is_over, "the end of the output")
            return Playback(
                written=len(expected),
                seconds=time.perf_counter() - started,
                has_gap=any(sink.has_gap for sink in sinks),
                received=sum(sink.received for sink in sinks),
                wire_bytes=sum(client.wire_bytes for client in audience.clients),
                client_cpu=time.process_time() - client_cpu,
                peer_cpu=session.cpu_seconds() - peer_cpu,
            )
