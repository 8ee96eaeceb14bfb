"""The server's own key pairs. They follow from its secret key, so every node has the same ones."""

from functools import cache

from django.utils.crypto import salted_hmac

from shellboard.protocol.encoding import to_base64
from shellboard.protocol.identity import Identity


@cache
def server_identity(purpose: str) -> Identity:
    seed = salted_hmac("shellboard.keys", purpose, algorithm="sha512").digest()
    return Identity.load(to_base64(b"\0" + seed[:31] + b"\0" + seed[32:63]))  # each is below the curve's order
