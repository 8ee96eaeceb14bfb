"""What may stand between the bytes of a secret without hiding it: whitespace, controls and escape sequences."""

import re

ESC = 0x1B
BLANKS = bytes([*range(0x21), 0x7F])
WIDE_BLANK_LEAD = b"\xc2"  # how the C1 controls and the no-break space begin in UTF-8

# Python's re and RE2 read these alike. An ending is optional, because a sequence may be cut short or abandoned.
BLANK_SOURCE = rb"[\x00-\x20\x7f]"
_STRING = rb"[\]PX^_][^\x07\x18\x1a\x1b]*"  # a title, a link, an image; what ends it is noise in its own right
_CONTROL = rb"\[[\x00-\x17\x19\x1c-?]*"
_SHORT = rb"[ -/]*"
SEQUENCE_SOURCE = rb"\x1b(?:%b|%b[@-~]?|%b[0-~]?)" % (_STRING, _CONTROL, _SHORT)

SEQUENCE = re.compile(SEQUENCE_SOURCE)
UNFINISHED_SEQUENCE = re.compile(rb"\x1b(?:%b|%b|%b)" % (_STRING, _CONTROL, _SHORT))
STYLING = re.compile(rb"(?:\x1b\[[0-9;]*[@-~]\s*)+")
_WIDE_BLANK = re.compile(rb"\xc2[\x80-\xa0]")


def narrow(text: bytes) -> bytes:
    """Turn each two-byte blank into two NULs, so that one byte tells a blank and no offset moves."""
    return _WIDE_BLANK.sub(b"\0\0", text) if WIDE_BLANK_LEAD[0] in text else text


def bare(text: bytes) -> bytes:
    return narrow(text).translate(None, BLANKS)
