"""The images that may be sent terminal text, signed with a release key."""

import re
import time
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from shellboard.errors import UserError
from shellboard.home import private_folder, read_private, write_private
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import context, field, from_base64, from_json, pack_stored, to_json, unpack_stored

_VERSION = 1
_CLOCK_SLACK = 300


class Allowlist(NamedTuple):
    serial: int
    digests: list[str]


def sign_allowlist(key: Ed25519PrivateKey, serial: int, digests: list[str], seconds: float) -> str:
    if wrong := next((digest for digest in digests if not re.fullmatch("sha256:[0-9a-f]{64}", digest)), None):
        raise UserError(f"{wrong!r} is not an image digest: sha256: and 64 hex digits.")
    now = int(time.time())
    payload = to_json(serial=serial, digests=digests, not_before=now - _CLOCK_SLACK, expires_at=now + int(seconds))
    return pack_stored(payload, key.sign(context("allowlist") + payload))


def accept_allowlist(text: str, release_keys: list[str]) -> Allowlist:
    """Its serial is remembered, so that no older one is taken again."""
    try:
        payload, signature = unpack_stored(text.strip(), 2)
        if not any(_is_signed(key, payload, signature) for key in release_keys):
            raise ProtocolError("no release key of this machine signed it")
        fields = from_json(payload)
        allowlist = Allowlist(field(fields, "serial", int), field(fields, "digests", list))
        if not field(fields, "not_before", int) <= time.time() < field(fields, "expires_at", int):
            raise ProtocolError("it is out of date")
        path = private_folder("account") / "allowlist-serial.json"
        if allowlist.serial < (highest := (read_private(path, _VERSION) or {}).get("serial", 0)):
            raise ProtocolError(f"its serial is {allowlist.serial}, and this machine has seen {highest}")
    except ProtocolError as error:
        raise UserError(f"The allowlist is refused: {error}.") from error
    if allowlist.serial > highest:
        write_private(path, _VERSION, {"serial": allowlist.serial})
    return allowlist


def _is_signed(key: str, payload: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(from_base64(key, 32)).verify(signature, context("allowlist") + payload)
    except InvalidSignature:
        return False
    return True
