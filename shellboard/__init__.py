"""Everything in Shellboard that runs without Django."""

__version__ = "0.1.0"
