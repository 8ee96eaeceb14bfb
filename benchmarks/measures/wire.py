"""The bytes on a viewer's connection, both ways, for a build log at 1,000 lines a second."""

from benchmarks import BenchmarkError
from benchmarks.build_log import build_log
from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers.base import Peer
from benchmarks.playback import play

_LINES = 2000
_LINES_A_SECOND = 1000


def take(peer: Peer) -> Sample:
    text = b"".join(build_log().splitlines(keepends=True)[:_LINES])
    playback = play(peer, text, copies=1, viewers=1, rate=_LINES_A_SECOND, unit="lines")
    if playback.has_gap:
        raise BenchmarkError("part of the log was skipped")
    details = {"share": playback.wire_bytes / playback.written, "cpu": 100 * playback.peer_cpu / playback.seconds}
    return Sample(playback.wire_bytes / 1000, details)


MEASURE = Measure(
    name="wire",
    title="Build log on the wire, kB",
    take=take,
    applies_to=lambda peer: peer.is_networked,
    details={"share": "Build log, wire bytes a byte", "cpu": "Build log, CPU % of a core"},
    targets=[Target(0.5, "ttyd")],
)
