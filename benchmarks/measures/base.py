"""The shape that every measure has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.peers.base import Peer


@dataclass(frozen=True)
class Sample:
    """One peer's result in one round."""

    value: float
    details: Mapping[str, float] = field(default_factory=dict)
    note: str = ""
    timed_out: bool = False  # the true value is above `value`


@dataclass(frozen=True)
class Target:
    """Shellboard's figure, or one of its details, must be as good as `factor` times a peer's (with None, the best)."""

    factor: float
    peer: str | None = None
    detail: str | None = None


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    take: Callable[[Peer], Sample]
    applies_to: Callable[[Peer], bool]
    more_is_better: bool = False
    details: Mapping[str, str] = field(default_factory=dict)  # the title of each of a sample's details
    targets: Sequence[Target] = ()
