"""Names and durations, as people type and read them."""

import re
import time

from shellboard.errors import UserError

MAX_NAME_LENGTH = 80
_SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MAX_DURATION = 365 * _SECONDS_IN["d"]
_DURATION_PART = r"(\d{1,9}(?:\.\d+)?)(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]?|[\]PX^_][^\x07\x18\x1a\x1b\n]*+(?:\x07|\x1b\\)?|[ -/]*+[0-~]?)")


def without_escapes(text: str) -> str:
    """Also one that is cut off at the end."""
    return _ESCAPE.sub("", text)


def one_line(text: str, limit: int = MAX_NAME_LENGTH) -> str:
    """Text that is safe in a terminal or a list: no control, direction or invisible characters."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:limit].strip()


def parse_duration(text: str) -> float:
    compact = "".join(text.lower().split())
    if not re.fullmatch(f"(?:{_DURATION_PART})+", compact):
        raise UserError(f"{text!r} is not a duration. Give a number and a unit: 90s, 30m, 2h, 1h30m or 7d.")
    seconds = sum(float(count) * _SECONDS_IN[unit[0]] for count, unit in re.findall(_DURATION_PART, compact))
    if not 0 < seconds <= _MAX_DURATION:
        raise UserError(f"{text!r} is out of range. A duration is more than 0 and at most 365d.")
    return seconds


def short_duration(seconds: float) -> str:
    for unit, length in _SECONDS_IN.items():
        if seconds >= length * 2:
            return f"{round(seconds / length)}{unit}"
    return f"{max(round(seconds), 0)}s"


def now_ms() -> int:
    """Time as statements write it."""
    return int(time.time() * 1000)


def inert(line: str) -> str:
    """Safe to print. Nothing is dropped, since that could join a secret together again."""
    return line if line.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in line)
