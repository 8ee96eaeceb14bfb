"""The strict gate that every summary passes, whoever wrote it. `static/cards/gate.ts` is its twin."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

MAX_SUMMARY, MAX_TITLE = 480, 80

_LISTS = json.loads(Path(__file__).with_name("suffixes.json").read_bytes())
SUFFIXES = frozenset(_LISTS["suffixes"].split())
SOURCE_ENDINGS = frozenset(_LISTS["source_file_endings"])
_NEVER_IN_A_NAME = {"com", "net", "org", "edu", "gov"}  # so `example.com.py` is no file
_DOTS = "。·・‧∙⋅•۔܁܂꘎ꓸ⸱⸳᛫𐩐"  # those that NFKC leaves alone
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]"
)
_HEX = "[0-9a-f]{1,4}"
_BYTE = r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
_WIDE = "\x80-\U0010ffff"
_LABEL = f"[a-z0-9{_WIDE}-]"
_FLAGS = re.IGNORECASE | re.ASCII
_ADDRESSES = {
    "a URL": re.compile(
        r"(?:\b[a-z][a-z0-9+.-]{0,30})?://\S*|\b(?:mailto|javascript|vbscript|data|tel|sms):[^\s:]\S*", _FLAGS
    ),
    "an e-mail address": re.compile(
        rf"[\w.+%{_WIDE}-]{{1,64}}@(?!\dx\.(?:png|jpg|webp))(?:{_LABEL}++\.)+[a-z{_WIDE}]{{2,}}", _FLAGS
    ),
    "an IP address": re.compile(
        rf"(?<![0-9])(?<!\bv)(?<![0-9]\.)(?:{_BYTE}\.){{3}}{_BYTE}(?![0-9]|\.[0-9])(?::[0-9]+)?(?:/\S*)?"
        rf"|(?<!\w)(?:(?:{_HEX}:){{7}}{_HEX}|{_HEX}(?::{_HEX}){{0,6}}::(?:{_HEX}(?::{_HEX}){{0,6}})?"
        rf"|(?<![:\])>])(?<!\w\[)::{_HEX}(?::{_HEX}){{0,6}})(?!\w|::)",
        _FLAGS,
    ),
}
_DOTTED = re.compile(
    rf"(?<!{_LABEL})(?P<name>(?:{_LABEL}++_*+\.)+"
    rf"(?:xn--[a-z0-9-]+|[a-z0-9]+|[{_WIDE}]+))(?P<more>(?::[0-9]+)?(?:/\S*|\?\S*=\S*)?)",
    _FLAGS,
)
_MARKUP = {
    "a Markdown link": re.compile(r"\]\("),
    "code markup": re.compile("`|~~~"),
    "an HTML tag": re.compile("<[a-z/!?]", _FLAGS),
}


def is_invisible(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf", "Co", "Cs", "Zl", "Zp") or bool(_BLANKS.match(character))


def _folded(text: str) -> str:
    """Of the same length, with look-alike dots as dots, and other signs beyond ASCII as spaces."""
    if text.isascii():
        return text
    signs = {ord(c): " " for c in set(text) if not c.isascii() and unicodedata.category(c)[0] not in "LNM"}
    text = text.translate(dict.fromkeys(map(ord, _DOTS), "."))
    text = re.sub(
        f"[{_WIDE}](?=\\.)", lambda c: "x" if unicodedata.category(c[0]) == "So" else c[0], text
    )  # emoji domains
    return text.translate(signs)


def addresses(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each one's kind and span, in text that is in NFKC."""
    folded = _folded(text)
    for kind, pattern in _ADDRESSES.items():
        yield from ((kind, found.span()) for found in pattern.finditer(folded))
    for found in _DOTTED.finditer(folded):
        first, *inner, last = found["name"].lower().split(".")
        is_file = last in SOURCE_ENDINGS and not found["more"]
        if (
            (first == "www" and inner)
            or "www" in inner
            or _NEVER_IN_A_NAME & {*inner}
            or (last in SUFFIXES and not is_file)
        ):
            yield "a domain", found.span()


def refusal(text: str, limit: int = MAX_SUMMARY) -> str | None:
    """What is wrong with it, if anything."""
    if len(text) > limit:
        return "too much text"
    if any(map(is_invisible, text)):
        return "an invisible character"
    text = unicodedata.normalize("NFKC", text)
    markup = (kind for kind, pattern in _MARKUP.items() if pattern.search(text))
    return next(markup, None) or next((kind for kind, _ in addresses(text)), None)
