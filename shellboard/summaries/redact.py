"""Taking secrets out of text, as best it can. Each pattern is anchored or bounded, so time is linear."""

import re
from itertools import pairwise

REDACTED = "[REDACTED]"

_KEY_MARKER = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_KEY_LINES = re.compile(
    r"(?:[ \t\"']*+(?:\\n|\n)[ \t+>\"']*+"
    r"(?:[A-Z][\w-]{1,30}: [^\n\\]*+|[\w+/=]*+(?=[ \t\"',]*+(?:\\n|$))))++| [\w+/= ]{40,}+|",
    re.M,
)
_HEADER = re.compile(
    r"""(?i)(?<![a-z])((?:authorization|cookie)\\?["']?[ \t]{0,9}(?:=>|[:=](?![:*]))[ \t]{0,9})"""
    r"""(?:"[^"\n]*+"?|'[^'\n]*+'?|(?!(?-i:(?:[a-z]{1,12} ){2}[a-z]{1,12}\b))\S[^\n]*+)"""  # else prose
)
_AUTHORITY = re.compile(r"://[^\s@]*+(?:@[^\s@/]*+)*+")
_GO_ADDRESS = re.compile(r"(?<=\w:)[^\s:@]{1,200}(?=@(?:tcp|unix)\()")
_NAME = re.compile(
    r"""(?<![\w.-]) (?P<name> (?i:(?:api|access|secret|private|unexpected|invalid)\ (?=key|token))? [\w.-]++ )
        (?: [*`]{0,3} \\?["']?\]? [ \t]{0,40}+ (?P<sign> :=|=>|=(?!=)|:(?!:|//) ) (?:\*{1,3}(?=\s))? [ \t]{0,40}+
            (?: \n[ \t]{1,20}(?=[^\s:]++$) )?                            # on the next line, in YAML
            (?: (?<=:\ ) [\w\[\]<>|?.]{1,40} \ =\ )?                     # after a type
          | (?P<cell> >|[ ]{1,40}+\|[ ]{1,40}+ ) | \  )
    """,
    re.VERBOSE | re.MULTILINE,
)
_VALUE = re.compile(r"""\\"(?:[^\\\n]|\\(?!"))*+(?:\\")?|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|`[^`\n]*+`?|\S++""")
_SECRET_WORDS = r"""secrets? | pass(?:word|wd|phrase)s? | token | credentials? | _(?:pwd|pass|pw|auth|dsn|salt)
    | (?:api|access|private|secret|signing|encryption|master|license|account|auth|client|session|app|stripe)_?key"""
_ENDS_IN_SECRET = re.compile(rf"(?:{_SECRET_WORDS})(?:_?(?:id|base|value|string|hash|\d{{1,3}}))?$", re.VERBOSE)
_HOLDS_SECRET = re.compile(rf"(?:{_SECRET_WORDS})_(?!.*(?:file|path|url|count|limit|ttl|type|name|length))", re.VERBOSE)
_TOKEN = re.compile(
    r"""(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Z])                            # AWS
      | (?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_)\w++                           # GitHub
      | (?<![A-Za-z0-9_-])(?:
        gl(?:pat|ptt|dt|rt|cbt|ft|imt|oas|agent|soat)-[\w.-]{16,}+              # GitLab
      | (?:xox[a-z]|xapp)-[\w.-]{10,}+                                          # Slack
      | (?:[sr]k_(?:live|test)|whsec)_\w{10,}+                                  # Stripe
      | (?:AIza|ya29\.|GOCSPX-|1//0)[\w.-]{20,}+                                # Google
      | npm_[A-Za-z0-9]{30,}+ | pypi-AgE[\w-]{20,}+
      | (?:sk-|xai-|pplx-)(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}+                   # model providers
      | (?:hf|gsk|r8)_[A-Za-z0-9]{30,}+
      | eyJ[\w-]{6,}+\.[\w-]{2,}+(?:\.[\w-]*+)*+                                # JWT
    ) | (?<=hooks\.slack\.com/services/)[\w/]++
      | (?<=[Bb]earer\ )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{12,}+
    """,
    re.VERBOSE | re.ASCII,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{32,}+=*+")
_IDENTIFIER = re.compile(r"(?<![^\W_])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,64})(?![^\W_])", re.I)
_HEX = re.compile("[0-9a-fA-F]+")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_COMMIT_LENGTHS = (40, 64)


def redact(text: str) -> str:
    text = _without_private_keys(text)
    text = _HEADER.sub(rf"\1{REDACTED}", text)
    text = _GO_ADDRESS.sub(REDACTED, _AUTHORITY.sub(_without_password, text))
    text = _TOKEN.sub(REDACTED, _without_assignments(text))
    return _LONG_WORD.sub(lambda word: REDACTED if _looks_random(word[0]) else word[0], text)


def _without_private_keys(text: str) -> str:
    """A block that lacks its first line starts with the text. One that lacks its last ends where its lines do."""
    kept, start = [], 0
    markers = [*_KEY_MARKER.finditer(text), None]
    for marker, following in pairwise(markers):
        if not marker or marker.start() < start:
            continue
        kept += [text[start : marker.start()] * (marker[1] == "BEGIN"), REDACTED]
        lines = _KEY_LINES.match(text, marker.end()) if marker[1] == "BEGIN" else None
        start = (following if lines and following and following[1] == "END" else lines or marker).end()
    return "".join(kept) + text[start:]


def _without_password(authority: re.Match[str]) -> str:
    credentials, at, host = authority[0][3:].rpartition("@")
    user, colon, password = credentials.partition(":")
    is_port_and_path = re.match(r"\d{1,5}/", password)
    return f"://{user}:{REDACTED}@{host}" if at and colon and "/" not in user and not is_port_and_path else authority[0]


def _without_assignments(text: str) -> str:
    kept, start = [], 0
    for found in _NAME.finditer(text):
        is_option = found["name"].startswith("--") and text[found.end() : found.end() + 1] != "-"
        is_assigned = found["sign"] or found["cell"] or is_option
        if (
            found.start() >= start
            and is_assigned
            and _is_secret_name(found["name"][-60:], found["sign"] == "=")
            and (value := _VALUE.match(text, found.end()))
        ):
            kept += [text[start : found.end()], REDACTED]
            start = value.end()
    return "".join(kept) + text[start:]


def _is_secret_name(name: str, has_equals: bool) -> bool:
    """With a colon it may be a test's name, or prose, so less counts."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()
    if not has_equals and words.startswith(("test", "unexpected_", "invalid_")):
        return False
    is_named_so = _ENDS_IN_SECRET.search(words) or (has_equals and _HOLDS_SECRET.search(words))
    return bool(is_named_so) or name == "Pwd" or (name.isupper() and name.endswith("_KEY"))


def _looks_random(word: str) -> bool:
    """Names and paths are made of words. Random text changes between letter cases and digits all the time."""
    if _HEX.fullmatch(word):
        return len(word) not in _COMMIT_LENGTHS and not word.isdigit() and len(set(word)) > 4
    rest = _IDENTIFIER.sub("-", word)
    pieces = [piece for piece in re.split("[/_-]", rest) if len(piece) >= 32 and not _could_be_camel_case(piece)]
    return _has_short_runs(rest, 2.8) or any(_has_short_runs(piece, 5) for piece in pieces)


def _could_be_camel_case(piece: str) -> bool:
    lower = piece.lower()
    return piece not in (lower, piece.upper()) and sum(map(lower.count, "aeiou")) > 0.2 * len(piece)


def _has_short_runs(text: str, mean: float) -> bool:
    lengths = [len(run) for run in _RUN.findall(text)]
    is_mixed = any(len(piece) >= 12 for piece in re.split("[/_-]", text))
    return is_mixed and 24 <= sum(lengths) < mean * len(lengths)
