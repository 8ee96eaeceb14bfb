"""One fast pass that tells where a secret may begin, so that nearly all output is never read in Python."""

from collections.abc import Set
from itertools import groupby

import re2

from shellboard.broker.masking.automaton import STAGE
from shellboard.broker.masking.noise import BLANK_SOURCE, SEQUENCE_SOURCE

_GAP = b"(?:%b|%b)*" % (BLANK_SOURCE, SEQUENCE_SOURCE)
_MOST_BYTES = 12_000  # in all heads together; beyond it they get shorter, to bound the time spent compiling
_MOST_MEMORY = 64 << 20  # RE2 takes it only as needed, and becomes very slow without enough


class Sieve:
    """Looks for the heads (the first bytes) of the patterns, with any noise inside. It errs only towards a hit."""

    def __init__(self, patterns: Set[bytes]) -> None:
        for length in range(STAGE, 0, -1):
            heads = sorted({pattern[:length] for pattern in patterns})
            if len(heads) * length <= _MOST_BYTES:
                break
        self.beginnings = {head[:end] for head in heads for end in range(1, len(head) + 1)}
        self.fragments = {part[start:] for part in self.beginnings for start in range(len(part))}

        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.max_mem = _MOST_MEMORY
        options.log_errors = False  # the log would quote the pattern
        self._heads = re2.compile(_any_of(heads), options)
        re2.purge()  # its cache would keep the heads after the terminal has closed

    def hit(self, text: bytes, start: int) -> tuple[int, int] | None:
        match = self._heads.search(text, start)
        return match.span() if match else None


def _any_of(heads: list[bytes]) -> bytes:
    """A tree and not a list of alternatives, which keeps the states of RE2's automaton small."""
    branches = []
    for byte, group in groupby(heads, key=lambda head: head[0]):
        rests = [head[1:] for head in group]
        branches.append(rb"\x%02x" % byte + (_GAP + _any_of(rests) if all(rests) else b""))
    return b"(?:%b)" % b"|".join(branches)
