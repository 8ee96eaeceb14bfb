"""How fast 50 viewers of one terminal can be sent a build log with nothing lost, in total."""

from benchmarks.lossless import lossless_rate
from benchmarks.measures.base import Measure, Target

MEASURE = Measure(
    name="many-viewers",
    title="50 viewers, total MB/s",
    take=lambda peer: lossless_rate(peer, viewers=50, unpaced_copies=10),
    applies_to=lambda peer: peer.shares,
    more_is_better=True,
    details={"cpu": "50 viewers, CPU s/GB", "client_cpu": "50 viewers, client's CPU s/GB"},
    targets=[Target(4), Target(4, "terminado")],  # the only peer that loses nothing
)
