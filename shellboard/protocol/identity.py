"""The key pairs of a vault or a machine, and the two things done with them: sealing and signing."""

from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature, encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import context, from_base64, from_json, pack_stored, to_base64, to_json, unpack_stored

_CURVE = ec.SECP256R1()
_POINT_SIZE = 65
_SCALAR_SIZE = 32
_SUITE = hpke.Suite(hpke.KEM.P256, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)


@dataclass(frozen=True, repr=False)
class Identity:
    sealing: ec.EllipticCurvePrivateKey
    signing: ec.EllipticCurvePrivateKey

    @classmethod
    def generate(cls) -> "Identity":
        return cls(ec.generate_private_key(_CURVE), ec.generate_private_key(_CURVE))

    @classmethod
    def load(cls, secret: str) -> "Identity":
        data = from_base64(secret, 2 * _SCALAR_SIZE)
        halves = (data[:_SCALAR_SIZE], data[_SCALAR_SIZE:])
        return cls(*(ec.derive_private_key(int.from_bytes(half), _CURVE) for half in halves))

    @property
    def secret(self) -> str:
        numbers = (key.private_numbers().private_value for key in (self.sealing, self.signing))
        return to_base64(b"".join(number.to_bytes(_SCALAR_SIZE) for number in numbers))

    @property
    def keys(self) -> str:
        """Both public keys as one text, so that comparing identities is comparing texts."""
        public = (key.public_key() for key in (self.sealing, self.signing))
        return to_base64(b"".join(key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint) for key in public))

    def sign(self, purpose: str, **fields: object) -> str:
        payload = to_json(**fields)
        numbers = decode_dss_signature(self.signing.sign(context(purpose) + payload, ec.ECDSA(SHA256())))
        return pack_stored(payload, b"".join(number.to_bytes(_SCALAR_SIZE) for number in numbers))

    def unseal(self, sealed: str, purpose: str, *ids: object) -> bytes:
        (data,) = unpack_stored(sealed, 1)
        try:
            return _SUITE.decrypt(data, self.sealing, info=context(purpose, *ids))
        except (InvalidTag, ValueError):
            raise ProtocolError("it was sealed to another key, or for something else") from None


def public_keys(keys: str) -> tuple[ec.EllipticCurvePublicKey, ec.EllipticCurvePublicKey]:
    data = from_base64(keys, 2 * _POINT_SIZE)
    try:
        load = ec.EllipticCurvePublicKey.from_encoded_point
        return load(_CURVE, data[:_POINT_SIZE]), load(_CURVE, data[_POINT_SIZE:])
    except ValueError as error:
        raise ProtocolError("a public key is not on the curve") from error


def seal(keys: str, plaintext: bytes, purpose: str, *ids: object) -> str:
    """It says nothing of who sealed it, so it always travels inside a signed statement."""
    return pack_stored(_SUITE.encrypt(plaintext, public_keys(keys)[0], info=context(purpose, *ids)))


def claims(statement: str) -> dict[str, Any]:
    """What a statement says, unchecked: only for finding out whose keys should have signed it."""
    return from_json(unpack_stored(statement, 2)[0])


def verify(keys: str, purpose: str, statement: str, /, **expected: object) -> dict[str, Any]:
    """The statement's fields, if these keys signed it for this purpose and it says all that is expected."""
    payload, signature = unpack_stored(statement, 2)
    halves = (int.from_bytes(signature[:_SCALAR_SIZE]), int.from_bytes(signature[_SCALAR_SIZE:]))
    try:
        if len(signature) != 2 * _SCALAR_SIZE:
            raise InvalidSignature
        public_keys(keys)[1].verify(encode_dss_signature(*halves), context(purpose) + payload, ec.ECDSA(SHA256()))
    except InvalidSignature:
        raise ProtocolError(f"the {purpose} statement is not signed by the expected key") from None
    fields = from_json(payload)
    for name, value in expected.items():
        if fields.get(name) != value:
            raise ProtocolError(f"the {purpose} statement names another {name}")
    return fields
