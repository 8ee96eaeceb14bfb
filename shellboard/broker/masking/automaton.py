"""An Aho-Corasick automaton that can stop at any byte and go on later, which the libraries' cannot."""

from bisect import bisect_left, bisect_right
from collections.abc import Set

# A secret that straddles a flush is masked in stages of this many bytes. Masking any shorter advance would
# let someone who types guesses confirm it bit by bit; this way a whole stage has to be guessed at once.
STAGE = 12


class State:
    """A prefix that the patterns `first` to `last` (exclusive) have in common."""

    __slots__ = ("depth", "ends_stage", "fallback", "first", "found", "last", "unfinished")

    def __init__(self, depth: int, first: int, last: int) -> None:
        self.depth, self.first, self.last = depth, first, last
        self.fallback = self  # the longest proper suffix that is a state too
        self.unfinished = self  # the longest suffix, this one included, that can still grow
        self.found = 0  # the length of the longest pattern that ends here
        self.ends_stage = False


class Automaton:
    """States are made when first reached: a large secret has millions, and output seldom visits any."""

    def __init__(self, patterns: Set[bytes], staged: Set[bytes]) -> None:
        self._patterns = sorted(patterns)
        self._staged = [pattern in staged for pattern in self._patterns]
        self._children: dict[tuple[State, int], State] = {}
        self.root = State(0, 0, len(patterns))

    def text(self, state: State) -> bytes:
        return self._patterns[state.first][: state.depth] if state.depth else b""

    def step(self, state: State, byte: int) -> State:
        missing = []
        while (child := self._children.get((state, byte))) is None:
            if new := self._branch(state, byte):
                missing.append((state, new))
            if state is self.root:
                child = state
                break
            state = state.fallback
        for parent, new in reversed(missing):
            self._link(new, fallback=child)
            child = self._children[parent, byte] = new
        return child

    def _branch(self, state: State, byte: int) -> State | None:
        def next_byte(pattern: bytes) -> int:
            return pattern[state.depth] if len(pattern) > state.depth else -1

        first = bisect_left(self._patterns, byte, state.first, state.last, key=next_byte)
        last = bisect_right(self._patterns, byte, first, state.last, key=next_byte)
        return State(state.depth + 1, first, last) if first < last else None

    def _link(self, state: State, fallback: State) -> None:
        state.fallback = fallback
        # A pattern sorts before all that it is a prefix of.
        state.found = state.depth if len(self._patterns[state.first]) == state.depth else fallback.found
        if len(self._patterns[state.last - 1]) == state.depth:
            state.unfinished = fallback.unfinished
        state.ends_stage = state.depth % STAGE == 0 and any(self._staged[state.first : state.last])
