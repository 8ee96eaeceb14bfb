"""Exact matching under one way of reading the stream, from wherever the sieve points."""

from collections import deque
from collections.abc import Iterator

from shellboard.broker.masking.automaton import Automaton
from shellboard.broker.masking.noise import ESC, SEQUENCE, UNFINISHED_SEQUENCE
from shellboard.broker.masking.sieve import Sieve

Span = tuple[int, int]  # offsets in the whole stream

LONGEST_TAIL = 256  # a shorter one is cheaper to sieve again with the next chunk than to follow
_LONGEST_KEYSTROKE = 4  # one character of UTF-8


class Reader:
    def __init__(self, automaton: Automaton, blanks: bytes, *, skips_sequences: bool) -> None:
        self.position = 0  # where reading goes on
        self._automaton = automaton
        self._blanks = frozenset(blanks)
        self._skips_sequences = skips_sequences
        self._state = automaton.root
        self._offsets: deque[int] = deque()  # of each byte that has matched so far
        self._open_sequence = b""  # the two bytes that tell how it will end

    @property
    def matched(self) -> int:
        return self._state.depth

    @property
    def undecided(self) -> int:
        return self._offsets[0] if self._offsets else self.position

    def switch_to(self, automaton: Automaton) -> None:
        """Take more patterns, and keep the match that is under way."""
        state = automaton.root
        for byte in self._automaton.text(self._state):
            state = automaton.step(state, byte)
        self._automaton, self._state = automaton, state

    def tail(self, sieve: Sieve, text: bytes) -> int:
        """Where the longest ending of the text starts that may begin a head."""
        start = end = len(text)
        ending = b""
        while end > 0:
            escape = text.rfind(ESC, 0, end) if self._skips_sequences else -1
            sequence = SEQUENCE.match(text, escape) if escape >= 0 else None
            for at in range(end - 1, sequence.end() - 1 if sequence else -1, -1):
                if text[at] not in self._blanks:
                    ending = text[at : at + 1] + ending
                    if ending not in sieve.fragments:
                        return start
                    if ending in sieve.beginnings:
                        start = at
            end = escape
        return start

    def read(self, sieve: Sieve, text: bytes, base: int, flushed: int) -> Iterator[Span]:
        """Find the secrets in a text that starts at offset `base`, the last flush having been at `flushed`."""
        if self._open_sequence:
            self.position = base + self._skip_sequence(text, self.position - base)
        tail = self.tail(sieve, text)
        until = 0
        while True:
            yield from self._follow(text, base, until, flushed)
            if self.matched:
                return
            self._open_sequence = b""
            at = self.position - base
            tail = max(tail, at)
            if hit := sieve.hit(text, at):
                self.position, until = base + min(hit[0], tail), hit[1]
            else:
                self.position, until = base + tail, len(text)
                if len(text) - tail <= LONGEST_TAIL:
                    return

    def _follow(self, text: bytes, base: int, until: int, flushed: int) -> Iterator[Span]:
        """Read up to `until`, and on for as long as something matches."""
        at, offsets = self.position - base, self._offsets
        while at < len(text) and (offsets or at < until):
            byte = text[at]
            if byte == ESC and self._skips_sequences:
                at = self._skip_sequence(text, at)
                continue
            at += 1
            if byte in self._blanks:
                continue
            state = self._automaton.step(self._state, byte)
            offsets.append(base + at - 1)
            if state.found:
                yield offsets[-state.found], base + at
            if state.ends_stage and offsets[-state.depth] < flushed <= offsets[-_LONGEST_KEYSTROKE - 1]:
                yield offsets[-state.depth], base + at
            self._state = state.unfinished
            while len(offsets) > self._state.depth:
                offsets.popleft()
        self.position = base + at

    def _skip_sequence(self, text: bytes, at: int) -> int:
        rest = self._open_sequence + text[at:]
        sequence = SEQUENCE.match(rest)
        assert sequence  # a lone ESC is one
        unfinished = sequence.end() == len(rest) and UNFINISHED_SEQUENCE.fullmatch(rest)
        self._open_sequence = rest[:2] if unfinished else b""
        return len(text) - len(rest) + sequence.end()
