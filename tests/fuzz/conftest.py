"""Seeded, and short unless FUZZ multiplies it."""

import os

from hypothesis import HealthCheck, settings

from tests.server.conftest import cast  # noqa: F401


def examples(count):
    count *= int(os.environ.get("FUZZ", 1))
    # Hypothesis also draws on the constants of whatever is imported, so a failure prints how to repeat it.
    return settings(
        max_examples=count, derandomize=True, print_blob=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
