"""Session links. The keys ride in the fragment, which a browser never sends."""

import re

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import from_base64, to_base64
from shellboard.protocol.keys import SECRET_SIZE, SESSION_ID_PATTERN, SessionKeys

_ADDRESS = re.compile(rf"(?P<site>[^?]+)/s/(?P<id>{SESSION_ID_PATTERN})/?(?:\?.*)?")


def fragment_of(keys: SessionKeys) -> str:
    return "~".join(to_base64(secret) for secret in (keys.read_key, keys.write_secret) if secret)


def keys_in(session_id: str, fragment: str) -> SessionKeys:
    read_key, _, write_secret = fragment.replace("%7E", "~").partition("~")
    return SessionKeys(
        session_id,
        from_base64(read_key, SECRET_SIZE),
        from_base64(write_secret, SECRET_SIZE) if write_secret else None,
    )


def make_link(site_url: str, keys: SessionKeys) -> str:
    return f"{site_url}/s/{keys.session_id}#{fragment_of(keys)}"


def parse_link(link: str) -> tuple[str, SessionKeys]:
    """The site's URL and the keys."""
    address, _, fragment = link.strip().strip("<>").partition("#")
    if not (match := _ADDRESS.fullmatch(address)):
        raise ProtocolError("it is not a session link, which ends in /s/ID#KEY")
    if not fragment:
        raise ProtocolError("its key, the part after #, is missing")
    try:
        return match["site"], keys_in(match["id"], fragment)
    except ProtocolError:
        raise ProtocolError("its key, the part after #, is cut short or damaged") from None
