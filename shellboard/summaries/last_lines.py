"""A card for any program, with no model: its last meaningful lines, and whether it asks something."""

import re

from shellboard.summaries.clean import clean
from shellboard.summaries.redact import redact

_LINES = 4
_BORDERS = re.compile("[\u2500-\u259f\u2800-\u28ff]+")
_SHELL_PROMPT = re.compile(r"[$#❯➜»λ]$|^\S*[%>]$|^\S+@\S+ .*[%>]$")
_QUESTION = re.compile(
    r"(?i)[?:？：]$|[\[(](?:y|yes)/(?:n|no)\b.{0,20}$|\? *[\[(].{0,40}[\])]$|^\? |press (?:any key|enter|return)"
    r"|^\(i?pdb\)$|^--more--|^\w+( \w+)+ ?>$"
)


def asks(cursor_line: str) -> bool:
    return bool(_QUESTION.search(cursor_line.strip()[-200:]))


def last_lines(lines: list[str], cursor_line: str) -> str | None:
    """The lines that come before are needed too: they may open a private key."""
    prompt = cursor_line.strip() if _SHELL_PROMPT.search(cursor_line.strip()) else None
    meaningful: list[str] = []
    for line in redact("\n".join(lines)).splitlines():
        line = _BORDERS.sub(" ", line).strip()
        if line != prompt and any(map(str.isalnum, line)) and [line] != meaningful[-1:]:
            meaningful.append(line)
    return clean("\n".join(meaningful[-_LINES:]), markdown=False, keep_end=True)
