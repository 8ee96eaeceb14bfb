"""How fast one viewer can be sent a build log with nothing lost."""

from benchmarks.lossless import lossless_rate
from benchmarks.measures.base import Measure, Target

MEASURE = Measure(
    name="one-viewer",
    title="1 viewer, MB/s",
    take=lambda peer: lossless_rate(peer, viewers=1, unpaced_copies=100),
    applies_to=lambda peer: True,
    more_is_better=True,
    details={"cpu": "1 viewer, CPU s/GB", "client_cpu": "1 viewer, client's CPU s/GB"},
    targets=[Target(0.9, "ttyd"), Target(0.8, "bare PTY")],
)
