"""The server's public URL, as hosts and the server itself find it."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from shellboard.errors import UserError
from shellboard.home import home, private_folder, read_private, write_private

DEFAULT_PORT = 8420
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_ADDRESS_FILE_VERSION = 1


class Site(NamedTuple):
    scheme: str
    host: str
    port: int | None
    path: str

    @classmethod
    def parse(cls, url: str) -> "Site":
        try:
            parts = urlsplit(url.strip())
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must start with https:// or http:// and a host name")
            if parts.query or parts.fragment or parts.username:
                raise ValueError("it must have no query, fragment or user name")
            host = parts.hostname.encode("idna").decode()
            port = None if parts.port == {"http": 80, "https": 443}[parts.scheme] else parts.port
        except ValueError as error:
            raise UserError(f"{url!r} is not a server URL: {error}. An example: https://board.example.com") from error
        return cls(parts.scheme, f"[{host}]" if ":" in host else host, port, parts.path.rstrip("/"))

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}" + (f":{self.port}" if self.port else "")

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def is_loopback(self) -> bool:
        return self.host in LOOPBACK_NAMES

    @property
    def sockets(self) -> str:
        return f"ws{self.url.removeprefix('http')}/ws"

    def socket_url(self, session_id: str, end: str) -> str:
        return f"{self.sockets}/sessions/{session_id}/{end}"


def configured_site() -> Site:
    """SHELLBOARD_SERVER, else the server last started from this home, else the default port."""
    if url := url_from_environment():
        return Site.parse(url)
    if address := read_private(home() / "server" / "address.json", _ADDRESS_FILE_VERSION):
        return Site.parse(address["url"])
    return Site("http", "localhost", DEFAULT_PORT, "")


def remember_site(site: Site) -> None:
    write_private(private_folder("server") / "address.json", _ADDRESS_FILE_VERSION, {"url": site.url})


def url_from_environment() -> str:
    return os.environ.get("SHELLBOARD_SERVER", "").strip()
