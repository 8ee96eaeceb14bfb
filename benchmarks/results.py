"""Rounds reduced to medians, ratios and verdicts. `--json` prints these objects as they are."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.measures.base import Measure, Sample, Target
from benchmarks.peers import BarePty, Shellboard


@dataclass(frozen=True)
class Figure:
    median: float
    timed_out: bool
    rounds: list[float]
    details: dict[str, float]
    note: str

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Figure":
        middle = sorted(samples, key=lambda sample: sample.value)[len(samples) // 2]
        rounds = [sample.value for sample in samples]
        details = {key: statistics.median(sample.details[key] for sample in samples) for key in middle.details}
        return cls(statistics.median(rounds), middle.timed_out, rounds, details, middle.note)


@dataclass(frozen=True)
class Comparison:
    peer: str
    ratio: float  # Shellboard's median over the peer's


@dataclass(frozen=True)
class Verdict:
    text: str
    against: Comparison
    holds: bool


@dataclass(frozen=True)
class Result:
    title: str
    more_is_better: bool
    detail_titles: dict[str, str]
    figures: dict[str, Figure]
    best_peer: Comparison
    verdicts: list[Verdict]

    @classmethod
    def of(cls, measure: Measure, samples: Mapping[str, Sequence[Sample]]) -> "Result":
        figures = {name: Figure.of(rounds) for name, rounds in samples.items()}
        ours = figures[Shellboard.name]
        rivals = {name: figures[name].median for name in figures if name not in (Shellboard.name, BarePty.name)}
        best = (max if measure.more_is_better else min)(rivals, key=rivals.__getitem__)

        def judge(target: Target) -> Verdict:
            peer, detail = target.peer or best, target.detail
            mine, theirs = (each.details[detail] if detail else each.median for each in (ours, figures[peer]))
            ratio, bound = mine / theirs, "least" if measure.more_is_better else "most"
            holds = ratio >= target.factor if measure.more_is_better else ratio <= target.factor
            text = f"{measure.details[detail] if detail else measure.title}, at {bound} {target.factor:g} times"
            return Verdict(
                f"{text} {target.peer or 'the best peer'}", Comparison(peer, ratio), holds and not ours.timed_out
            )

        verdicts = [judge(target) for target in measure.targets]
        against_best = Comparison(best, ours.median / rivals[best])
        return cls(measure.title, measure.more_is_better, dict(measure.details), figures, against_best, verdicts)


class Timing(NamedTuple):
    """A figure that no peer has."""

    title: str
    samples: list[float]
    at_most: float | None = None


@dataclass(frozen=True)
class Run:
    hardware: str
    versions: dict[str, str]
    rounds: int
    seconds: float
    measures: dict[str, Result]
    features: list[Timing] = field(default_factory=list)
