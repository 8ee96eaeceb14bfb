"""Checking a Confidential Space token. Nothing can turn a check off, or name another issuer."""

import hashlib
from typing import Any

import jwt

from shellboard.errors import UserError
from shellboard.summaries.files import mapping, mappings, text_of
from shellboard.summarizer.web import fetch_json

ISSUER = "https://confidentialcomputing.googleapis.com"
_CLOCK_SLACK = 10


def nonce_of(keys: str) -> str:
    return hashlib.sha256(keys.encode()).hexdigest()


def check_token(token: str, keys: str, audience: str, digests: list[str]) -> None:
    try:
        key = _issuers_key(jwt.get_unverified_header(token).get("kid"))
        required: Any = {"require": ["iss", "aud", "exp", "nbf"], "strict_aud": True}
        claims = jwt.decode(token, key, ["RS256"], required, audience=audience, issuer=ISSUER, leeway=_CLOCK_SLACK)
    except (jwt.PyJWTError, ValueError, TypeError) as error:
        raise UserError(f"The attestation token is refused: {error}.") from error
    parts = mapping(claims.get("submods"))
    container, nonces = mapping(parts.get("container")), claims.get("eat_nonce")
    support = mapping(parts.get("confidential_space")).get("support_attributes")
    holds = {
        "swname": claims.get("swname") == "CONFIDENTIAL_SPACE",
        "hwmodel": claims.get("hwmodel") == "GCP_INTEL_TDX",
        "dbgstat": claims.get("dbgstat") == "disabled-since-boot",
        "secboot": claims.get("secboot") is True,
        "support_attributes": isinstance(support, list) and "STABLE" in support,
        "image_digest": text_of(container.get("image_digest")) in filter(None, digests),
        "cmd_override": not container.get("cmd_override"),
        "env_override": not container.get("env_override"),
        "eat_nonce": nonce_of(keys) in (nonces if isinstance(nonces, list) else [nonces]),
    }
    if failed := [name for name, is_right in holds.items() if not is_right]:
        raise UserError(f"The attestation token is refused for its {', '.join(failed)}.")


def _issuers_key(key_id: object) -> jwt.PyJWK:
    address = text_of(fetch_json(f"{ISSUER}/.well-known/openid-configuration").get("jwks_uri"))
    published = mappings(fetch_json(address).get("keys")) if address.startswith("https://") else []
    if not (found := next((key for key in published if key_id and key.get("kid") == key_id), None)):
        raise jwt.InvalidKeyError("its key is not one of the issuer's")
    return jwt.PyJWK(found, "RS256")
