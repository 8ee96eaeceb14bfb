"""Taking secrets out of text, as best it can. Each pattern is anchored or bounded, so time is linear."""

import re

REDACTED = "[REDACTED]"

_KEY_MARKER = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_HEADER = re.compile(
    r"""(?i)\b((?:authorization|cookie)\\?["']?[ \t]{0,9}(?:=>|[:=](?!:))[ \t]{0,9})"""
    r"""(?:"[^"\n]*+"?|'[^'\n]*+'?|\S[^\n]*+)"""
)
_AUTHORITY = re.compile(r"://[^\s@]*+(?:@[^\s@/]*+)*+")
_NAME = re.compile(r"""(?<![\w.-])([\w.-]++)(?:\\?["']?\]?[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:|//))[ \t]{0,40}+|( ))""")
_VALUE = re.compile(r"""\\"(?:[^\\\n]|\\(?!"))*+(?:\\")?|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|\S++""")
_SECRET_NAME = re.compile(
    r"""(?: secrets? | pass(?:word|wd|phrase)s? | token | credentials? | [_-](?:pwd|pass|pw|auth|dsn|salt)
          | (?:api|access|private|secret|signing|encryption|master|license|account|auth|client|session|app)[_-]?key
        )(?:[_-]?(?:id|base|value|string|hash|prod|dev|\d{1,3}))?$""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}                                     # AWS
      | (?:gh[pousr]_|github_pat_)\w{20,}+                                      # GitHub
      | gl(?:pat|ptt|dt|rt|cbt|ft|imt|oas|agent|soat)-[\w.-]{16,}+              # GitLab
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
    text = _AUTHORITY.sub(_without_password, text)
    text = _TOKEN.sub(REDACTED, _without_assignments(text))
    return _LONG_WORD.sub(lambda word: REDACTED if _looks_random(word[0]) else word[0], text)


def _without_private_keys(text: str) -> str:
    """A block that lacks its first line starts with the text, and one that lacks its last ends with it."""
    kept, start, is_inside = [], 0, False
    for marker in _KEY_MARKER.finditer(text):
        if marker[1] == "END":
            kept.append(REDACTED)
            start, is_inside = marker.end(), False
        elif not is_inside:
            kept.append(text[start : marker.start()])
            is_inside = True
    return "".join(kept) + (REDACTED if is_inside else text[start:])


def _without_password(authority: re.Match[str]) -> str:
    credentials, at, host = authority[0][3:].rpartition("@")
    user, colon, password = credentials.partition(":")
    is_port_and_path = re.match(r"\d{1,5}/", password)
    return f"://{user}:{REDACTED}@{host}" if at and colon and "/" not in user and not is_port_and_path else authority[0]


def _without_assignments(text: str) -> str:
    kept, start = [], 0
    for name in _NAME.finditer(text):
        is_assigned = not name[2] or (name[1].startswith("--") and text[name.end() : name.end() + 1] != "-")
        if (
            name.start() >= start
            and is_assigned
            and _is_secret_name(name[1])
            and (value := _VALUE.match(text, name.end()))
        ):
            kept += [text[start : name.end()], REDACTED]
            start = value.end()
    return "".join(kept) + text[start:]


def _is_secret_name(name: str) -> bool:
    ending = name[-40:]
    return not name.startswith("test") and bool(
        _SECRET_NAME.search(ending) or (ending.isupper() and ending.endswith("_KEY"))
    )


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
