"""The filter that keeps bound secrets out of a terminal's output."""

from shellboard.broker.masking.masker import REDACTED, Masker

__all__ = ["REDACTED", "Masker"]
