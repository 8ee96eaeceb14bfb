"""Sealed frames: AES-256-GCM, one key per stream, counter nonces, the header as associated data."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from isal import isal_zlib

from shellboard.protocol import ProtocolError

MAX_MESSAGE = 65 * 1024  # 64 KiB of output, and its fields
TAG_SIZE = 16
_HEADER_SIZE = 2
_COMPRESS_ABOVE = 300  # smaller messages gain too little to pay for it
_COMPRESSED = 0x80
_PAD_PLAIN_TO = 32  # so one key looks like any other
_PAD_COMPRESSED_TO = 64  # blurs how well the text compressed
_RAW_DEFLATE = -15


class Sealer:
    """The sending end of a stream."""

    def __init__(self, kind: int, key: bytes, *, compress: bool = True) -> None:
        self._kind = kind
        self._cipher = AESGCM(key)
        self._compress = compress
        self.counter = 0

    def seal(self, message: bytes) -> bytes:
        body, flag, block = message, 0, _PAD_PLAIN_TO
        if self._compress and len(message) > _COMPRESS_ABOVE:
            # Each frame on its own: with a shared context, sizes would betray earlier text.
            packed = isal_zlib.compress(message, 1, _RAW_DEFLATE)
            if len(packed) < len(message):
                body, flag, block = packed, _COMPRESSED, _PAD_COMPRESSED_TO
        padding = -(len(body) + 1) % block
        header = bytes((self._kind, len(message) >> 10))
        plaintext = b"".join((bytes((flag | padding,)), body, bytes(padding)))
        nonce = self.counter.to_bytes(12)
        self.counter += 1
        return header + self._cipher.encrypt(nonce, plaintext, header)


class Opener:
    """The receiving end. The counter is never sent, so a dropped, repeated or moved frame does not open."""

    def __init__(self, key: bytes, counter: int = 0) -> None:
        self._cipher = AESGCM(key)
        self._counter = counter

    def open(self, frame: bytes) -> bytes:
        try:
            plaintext = self._cipher.decrypt(self._counter.to_bytes(12), frame[_HEADER_SIZE:], frame[:_HEADER_SIZE])
        except InvalidTag:
            raise ProtocolError("a frame was altered, repeated or out of order") from None
        self._counter += 1
        flags = int.from_bytes(plaintext[:1])
        message = plaintext[1 : max(len(plaintext) - (flags & ~_COMPRESSED), 0)]
        if flags & _COMPRESSED:
            message = _inflate(message)
        if not message:
            raise ProtocolError("a frame is empty")
        return message


def _inflate(body: bytes) -> bytes:
    inflater = isal_zlib.decompressobj(_RAW_DEFLATE)
    try:
        message = inflater.decompress(body, MAX_MESSAGE + 1)
    except isal_zlib.error as error:  # type: ignore[misc]  # its stub calls the class an instance
        raise ProtocolError("a frame does not decompress") from error
    if not inflater.eof or len(message) > MAX_MESSAGE:
        raise ProtocolError("a frame is too large or cut short")
    return message
