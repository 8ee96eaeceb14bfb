"""Writes the host emulator's character widths for the browser. Run it after changing pyghostty's version."""

import json
import sys
from itertools import groupby
from pathlib import Path

from shellboard.screen.emulator import character_width

TABLE = Path(__file__).resolve().parent.parent / "static" / "terminal" / "widths.json"


def width_runs() -> list[list[int]]:
    """A length and a width for each run of code points, from U+0000."""
    return [[len(list(run)), width] for width, run in groupby(map(character_width, range(sys.maxunicode + 1)))]


if __name__ == "__main__":
    TABLE.write_text(json.dumps(width_runs(), separators=(",", ":")) + "\n")
