"""Where the secrets are in a stream, and from where on that is still open."""

from collections.abc import Set

from shellboard.broker.masking.automaton import Automaton
from shellboard.broker.masking.forms import SHORTEST_SECRET, forms
from shellboard.broker.masking.noise import BLANKS, ESC, STYLING, WIDE_BLANK_LEAD, bare, narrow
from shellboard.broker.masking.reader import LONGEST_TAIL, Reader, Span
from shellboard.broker.masking.sieve import Sieve

_SLICE = 4096  # after each hit the sieve may read the rest of the text again, so that rest is kept short
_LONGEST_STYLE = 40


class Finder:
    def __init__(self) -> None:
        self.undecided = 0  # no secret that is found later starts before this offset
        self.matched = 0  # the length of the longest match under way
        self._forms: set[bytes] = set()
        self._staged: set[bytes] = set()
        self._sieve: Sieve | None = None
        nothing = Automaton(set(), set())
        # As a terminal shows it; as it is with only the controls stripped, which includes the inside of titles
        # and links; and byte for byte, for a secret of which too little is left without its blanks.
        self._shown = Reader(nothing, BLANKS, skips_sequences=True)
        self._stripped = Reader(nothing, BLANKS, skips_sequences=False)
        self._exact = Reader(nothing, b"", skips_sequences=False)
        self._readers = [self._shown, self._stripped]
        self._carry = b""  # to be read again with what follows
        self._base = 0  # its offset
        self._half_character = b""

    def add(self, secrets: Set[bytes]) -> None:
        for secret in secrets:
            # A last byte that may be half a blank is not read until another follows.
            self._forms.update(form.rstrip(WIDE_BLANK_LEAD) or form for form in forms(secret))
            # One form only: the stages of another would end at other bytes, and together they would be short.
            self._staged.add(bare(secret))
        loose = {text for text in map(bare, self._forms) if len(text) >= SHORTEST_SECRET}
        exact = {narrow(form) for form in self._forms if len(bare(form)) < SHORTEST_SECRET <= len(form)}
        self._sieve = Sieve(loose | exact)
        automaton = Automaton(loose, self._staged)
        self._shown.switch_to(automaton)
        self._stripped.switch_to(automaton)
        self._exact.switch_to(Automaton(exact, set()))
        if exact and self._exact not in self._readers:
            self._readers.append(self._exact)

    def find(self, data: bytes, flushed: int) -> list[Span]:
        if self._sieve is None:
            self.undecided = self._base = self._base + len(data)
            return []
        data = self._half_character + data
        self._half_character = WIDE_BLANK_LEAD if data.endswith(WIDE_BLANK_LEAD) else b""
        return self._find(self._sieve, narrow(data.removesuffix(WIDE_BLANK_LEAD)), flushed)

    def _find(self, sieve: Sieve, data: bytes, flushed: int) -> list[Span]:
        text = self._carry + data
        if not self.matched and not sieve.hit(text, 0) and self._pass_over(sieve, text):
            return []
        spans: list[Span] = []
        if len(data) > _SLICE:
            for start in range(0, len(data), _SLICE):
                spans += self._find(sieve, data[start : start + _SLICE], flushed)
            return spans
        for reader in self._readers:
            reader.position = max(reader.position, self._base)
            spans += reader.read(sieve, text, self._base, flushed)
        self.matched = max(reader.matched for reader in self._readers)
        self._keep(text, min(reader.position for reader in self._readers) - self._base)
        if self.matched:
            self.undecided = min(reader.undecided for reader in self._readers)
        return spans

    def _pass_over(self, sieve: Sieve, text: bytes) -> bool:
        """The usual case: no head is in the text, so only its tail matters."""
        tail = len(text)
        for reader in self._readers:
            tail = min(tail, reader.tail(sieve, text))
        if len(text) - tail > LONGEST_TAIL:
            return False
        self._keep(text, tail)
        return True

    def _keep(self, text: bytes, tail: int) -> None:
        self.undecided = self._base + tail
        # The "m" that ends a colour may begin a secret, but gives nothing away, and the colour should not wait.
        escape = text.rfind(ESC, max(tail - _LONGEST_STYLE, 0), tail)
        if escape >= 0 and STYLING.fullmatch(text, escape):
            self.undecided, tail = self._base + len(text), escape
        self._carry = text[tail:]
        self._base += tail
