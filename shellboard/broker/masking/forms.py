"""The ways in which programs write a secret."""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from shellboard.broker.masking.noise import bare

SHORTEST_SECRET = 4  # anything shorter is all over ordinary output

# A line of a secret counts as a secret when it is too long and too varied to turn up by chance.
_LINE_BYTES = 16
_LINE_VARIETY = 8
_LINE_END = re.compile(rb"[\r\n]|\\n")  # also as JSON writes it: a key file holds its PEM key that way
_PEM_FRAME = re.compile(rb"-----(BEGIN|END)[A-Z0-9]*-----")

_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_UNQUOTED_IN_URLS = ("", "/", "*", "!*'()", "$&+=:@", "!#$&'()*+,/:;=?@")  # no two libraries agree
_XML_QUOTES = (
    (b'"', b"'"),
    (b"&quot;", b"'"),
    (b"&quot;", b"&apos;"),
    (b"&quot;", b"&#39;"),
    (b"&quot;", b"&#039;"),
    (b"&quot;", b"&#x27;"),
    (b"&#34;", b"&#39;"),
)
_BACKSLASHED_BY_SHELLS = (
    rb'["$\\`]',  # between double quotes
    rb"""^[#~]|(?<=[:=])~|[ !"$&'()*,;<>?\[\\\]^`{|}]""",  # bash's printf %q
    rb"""^=|[ "#$&'()*;<>?\[\\\]^`{|}~]""",  # zsh's
    rb"[^\w@%+=:,./\x80-\xff-]",
)


def forms(secret: bytes) -> set[bytes]:
    """Forms that differ only in blanks need no entry: wrapped base64, spaced hex, UTF-16 of ASCII."""
    found = set(_lines(secret))
    unix = secret.replace(b"\r\n", b"\n")
    for value in {secret, secret.strip(), unix, unix.replace(b"\n", b"\r\n")}:
        if len(value) >= SHORTEST_SECRET:
            found.add(value)
            for encode in (_base64, _hex, _percent, _json, _xml, _shell, _utf16):
                found.update(encode(value))
    return found


def _lines(secret: bytes) -> Iterator[bytes]:
    for line in map(bare, _LINE_END.split(secret)):
        if len(line) >= _LINE_BYTES and len(set(line)) >= _LINE_VARIETY and not _PEM_FRAME.search(line):
            yield line.removesuffix(b",")


def _base64(value: bytes) -> Iterator[bytes]:
    for offset in range(3):
        # The characters at either edge also hold bits of the neighbours, so they are known only at an end.
        first, last = (offset * 8 + 5) // 6, (offset + len(value)) * 8 // 6
        alone, echoed = (base64.b64encode(bytes(offset) + value + end) for end in (b"", b"\n"))
        for encoded in (alone[:last], alone, alone.rstrip(b"="), echoed, echoed.rstrip(b"=")):
            yield encoded[first:]
            yield encoded[first:].translate(_URL_SAFE)


def _hex(value: bytes) -> Iterator[bytes]:
    # With "%" this is a URL that quotes every byte. Its first sign is left out, or each "45%" would be held back.
    for digits in (value.hex(), value.hex(":"), value.hex("%")):
        yield digits.encode()
        yield digits.upper().encode()


def _percent(value: bytes) -> Iterator[bytes]:
    for upper in {quote_from_bytes(value, safe).encode() for safe in _UNQUOTED_IN_URLS}:
        for quoted in (upper, re.sub(rb"%..", lambda code: code[0].lower(), upper)):
            yield quoted
            yield quoted.replace(b"%20", b"+")


def _json(value: bytes) -> Iterator[bytes]:
    for ascii_only in (True, False):
        quoted = json.dumps(value.decode(errors="replace"), ensure_ascii=ascii_only)[1:-1].encode()
        yield quoted
        yield quoted.replace(b"/", rb"\/")  # PHP
        yield re.sub(rb"[<>&]", lambda sign: rb"\u%04x" % ord(sign[0]), quoted)  # Go


def _xml(value: bytes) -> Iterator[bytes]:
    text = value.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")
    for double, single in _XML_QUOTES:
        quoted = text.replace(b'"', double).replace(b"'", single)
        yield quoted
        yield quoted.replace(b"\n", b"&#10;")
        yield quoted.decode(errors="replace").encode("ascii", "xmlcharrefreplace")


def _shell(value: bytes) -> Iterator[bytes]:
    yield value.replace(b"'", rb"'\''")
    yield value.replace(b"'", b"""'"'"'""")
    for special in _BACKSLASHED_BY_SHELLS:
        yield re.sub(special, rb"\\\g<0>", value)
    dollar_quoted = value
    for plain, escaped in ((b"\\", rb"\\"), (b"'", rb"\'"), (b"\n", rb"\n"), (b"\r", rb"\r"), (b"\t", rb"\t")):
        dollar_quoted = dollar_quoted.replace(plain, escaped)
    yield dollar_quoted
    yield re.sub(rb"[^ -~]", lambda byte: rb"\%03o" % ord(byte[0]), dollar_quoted)


def _utf16(value: bytes) -> Iterator[bytes]:
    for order in ("utf-16-le", "utf-16-be"):
        yield value.decode(errors="replace").encode(order)
