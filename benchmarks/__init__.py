"""Shellboard beside its peers. `scripts/bench` runs it."""


class BenchmarkError(Exception):
    """A measurement went wrong, so there is no figure to report."""
