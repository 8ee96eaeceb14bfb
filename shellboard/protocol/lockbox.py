"""Messages between two ends that share a secret which the server never sees."""

import base64
import secrets
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import context, from_json, pack_stored, to_json, unpack_stored
from shellboard.protocol.keys import hkdf


def to_code(secret: bytes) -> str:
    """For a person to read out or type."""
    letters = base64.b32encode(secret).decode().rstrip("=")
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))


def handle_of(secret: bytes, purpose: str) -> str:
    """What the server files the exchange under. It does not give the secret away."""
    return hkdf(secret, b"", context(f"{purpose}-handle"))[:16].hex()


def lock(secret: bytes, purpose: str, /, **fields: object) -> str:
    nonce = secrets.token_bytes(12)
    return pack_stored(nonce, AESGCM(hkdf(secret, b"", context(purpose))).encrypt(nonce, to_json(**fields), None))


def unlock(secret: bytes, purpose: str, box: str) -> dict[str, Any]:
    nonce, ciphertext = unpack_stored(box, 2)
    try:
        return from_json(AESGCM(hkdf(secret, b"", context(purpose))).decrypt(nonce, ciphertext, None))
    except (InvalidTag, ValueError):
        raise ProtocolError("it was not made with this secret") from None
