"""A session's secrets, and every key and token derived from them."""

import base64
import hashlib
import secrets
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from shellboard.protocol import VERSION

SECRET_SIZE = 16
SESSION_ID_PATTERN = "[a-z2-7]{20}"


def new_secret() -> bytes:
    return secrets.token_bytes(SECRET_SIZE)


def hkdf(secret: bytes, salt: bytes, info: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, info).derive(secret)


def session_id_of(host_token: bytes) -> str:
    """The id is a hash of the host's token, so nobody else can publish under it, even on an empty server."""
    digest = hashlib.sha256(b"shellboard session id" + host_token).digest()
    return base64.b32encode(digest).decode().lower()[:20]


def token_hash(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()


@dataclass(frozen=True)
class SessionKeys:
    session_id: str
    read_key: bytes = field(repr=False)
    write_secret: bytes | None = field(repr=False)

    @classmethod
    def generate(cls, session_id: str, *, writable: bool) -> "SessionKeys":
        return cls(session_id, new_secret(), new_secret() if writable else None)

    def view_only(self) -> "SessionKeys":
        return SessionKeys(self.session_id, self.read_key, None)

    def relay_token(self) -> bytes:
        """What a viewer shows the relay. It opens no frame."""
        return self._derive(self.write_secret or self.read_key, "relay", b"")

    def broadcast_key(self, epoch: int, stream: bytes) -> bytes:
        return self._derive(self.read_key, f"broadcast/{epoch}", stream)

    def direct_key(self, epoch: int, nonce: bytes, challenge: bytes) -> bytes:
        return self._derive(self.read_key, f"direct/{epoch}", nonce + challenge)

    def upstream_key(self, epoch: int, nonce: bytes, challenge: bytes) -> bytes:
        """From the write secret where there is one, so a view link cannot seal input."""
        return self._derive(self.write_secret or self.read_key, f"upstream/{epoch}", nonce + challenge)

    def _derive(self, secret: bytes, purpose: str, salt: bytes) -> bytes:
        info = f"shellboard/{VERSION}/{self.session_id}/{purpose}".encode()
        return hkdf(secret, salt, info)
