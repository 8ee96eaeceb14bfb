"""A run as text, with tables in Markdown so that they can go into the docs."""

from dataclasses import astuple
from statistics import median

from benchmarks.results import Figure, Result, Run


def render(run: Run) -> str:
    results, peers = list(run.measures.values()), list(run.versions)
    versions = ", ".join(f"{name} ({version})" for name, version in run.versions.items())
    heading = f"{run.hardware}\n{versions}\nMedians of {run.rounds} interleaved rounds, in {run.seconds:.0f} s."
    heading = heading if results else run.hardware
    main = [["", *peers, "Shellboard ÷ best peer"]]
    details = [["", *peers]]
    notes, verdicts = [], []
    for result in results:
        figures, best = [result.figures.get(peer) for peer in peers], result.best_peer
        main.append([result.title, *map(_cell, figures), f"{best.ratio:.2f} ({best.peer})"])
        details.append([f"{result.title}: range", *(_range(figure) if figure else "–" for figure in figures)])
        for key, title in result.detail_titles.items():
            details.append([title, *(_number(figure.details[key]) if figure else "–" for figure in figures)])
        notes += _notes(result)
        for text, (peer, ratio), holds in map(astuple, result.verdicts):
            verdicts.append(_verdict(f"{text}: {ratio:.2f} times {peer}", holds=holds))
    features = [["", "Median", "Lowest", "Highest"]]
    for title, samples, at_most in run.features:
        features.append([title, *(_number(pick(samples)) for pick in (median, min, max))])
        if at_most:
            middle = median(samples)
            verdicts.append(_verdict(f"{title}, at most {at_most:g}: {middle:.2f}", holds=middle <= at_most))
    parts = [heading, _table(main), "\n".join(notes), _table(details), _table(features), "\n".join(verdicts)]
    return "\n\n".join(filter(None, parts))


def _verdict(text: str, *, holds: bool) -> str:
    return f"{'holds ' if holds else 'MISSED'}  {text}"


def _notes(result: Result) -> list[str]:
    return [f"- {result.title}, {peer}: {figure.note}." for peer, figure in result.figures.items() if figure.note]


def _cell(figure: Figure | None) -> str:
    return f"{'over ' * figure.timed_out}{_number(figure.median)}" if figure else "–"


def _range(figure: Figure) -> str:
    return f"{_number(min(figure.rounds))} to {_number(max(figure.rounds))}"


def _number(value: float) -> str:
    return f"{value:.{0 if value >= 20 else 1 if value >= 2 else 2 if value >= 0.1 else 3}f}"


def _table(rows: list[list[str]]) -> str:
    if len(rows) < 2:
        return ""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
