"""Connecting to the relay, for hosts and for the CLI viewer."""

import random
from collections.abc import Iterator

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import broadcast
from websockets.exceptions import InvalidStatus, WebSocketException

from shellboard import __version__
from shellboard.protocol import ProtocolError
from shellboard.protocol.packets import MAX_PACKET
from shellboard.site import Site

LINK_ERRORS = (OSError, TimeoutError, WebSocketException, ProtocolError)
_PING_SECONDS = 4
_SILENCE_SECONDS = 6
_LONGEST_PAUSE = 5.0


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """A token would follow one anywhere."""
        return exc


def connect_to_relay(site: Site, session_id: str, end: str) -> connect:
    return connect_to(site, site.socket_url(session_id, end))


def connect_to(site: Site, url: str, headers: dict[str, str] | None = None) -> connect:
    return _Connect(
        url,
        additional_headers=headers,
        compression=None,  # frames are ciphertext
        max_size=MAX_PACKET,
        open_timeout=10,
        ping_interval=_PING_SECONDS,
        ping_timeout=_SILENCE_SECONDS,
        close_timeout=1,
        proxy=None if site.is_loopback else True,
        user_agent_header=f"shellboard/{__version__}",
    )


def send_now(socket: ClientConnection, data: bytes) -> None:
    """Write without yielding to the event loop. The protocol's windows bound what can pile up."""
    broadcast((socket,), data)


def as_packet(message: str | bytes) -> bytes:
    if isinstance(message, str):
        raise ProtocolError("the relay sent text")
    return message


def pauses() -> Iterator[float]:
    """Jittered back-off, so that a restarted server is not met by everyone at once."""
    pause = 0.1
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(pause * 2, _LONGEST_PAUSE)


def describe(error: BaseException) -> str:
    if isinstance(error, ConnectionRefusedError) or "Connect call failed" in str(error):
        return "nothing is listening there"
    if isinstance(error, InvalidStatus):
        return f"it answered HTTP {error.response.status_code} to a WebSocket; check its URL and any proxy"
    return str(error) or "it did not answer"
