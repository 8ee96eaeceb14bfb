"""Answers to a program's queries, cut down to what the viewers support."""

import re

from shellboard import __version__
from shellboard.screen import modes

_PASSED_ON = re.compile(
    rb"""\x1b\[ (?: \?[\d;]+c | >[\d;]+c | 0n | \d+;\d+R | [468];\d+;\d+t )  # attributes, status, cursor, size
       | \x1bP [01]\$r [\d;: ]* [mqr]? \x1b\\                                # style, cursor shape, margins
       | \x1b\] (?: 1[012] | 4;\d+ ) ;rgb:[0-9a-f/]+ (?: \x07 | \x1b\\ )     # colours
    """,
    re.VERBOSE,
)
_MODE_REPORT = re.compile(rb"\x1b\[(\??)(\d+);\d\$y")


def honest_reply(reply: bytes) -> bytes:
    """Silence is how a terminal says that it lacks a feature, such as kitty's keys or graphics."""
    if reply.startswith(b"\x1bP>|"):
        return f"\x1bP>|Shellboard({__version__})\x1b\\".encode()
    if report := _MODE_REPORT.fullmatch(reply):
        private, number = report.groups()
        known = int(number) in (modes.SUPPORTED if private else modes.SUPPORTED_ANSI)
        return reply if known else b"\x1b[%s%s;0$y" % (private, number)
    return b"".join(_PASSED_ON.findall(reply))
