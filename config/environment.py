"""Settings from the environment, strictly parsed."""

import fcntl
import os
import secrets
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import dj_database_url

from shellboard.errors import UserError
from shellboard.home import read_private, write_private

_SECRET_FILE_VERSION = 1
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def text(name: str) -> str:
    """The variable, or the content of the file that NAME_FILE names."""
    if not (path := os.environ.get(f"{name}_FILE", "").strip()):
        return os.environ.get(name, "").strip()
    if os.environ.get(name):
        raise UserError(f"Both {name} and {name}_FILE are set. Unset one.")
    try:
        return Path(path).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot read {name}_FILE: {error}.") from error


def flag(name: str, *, default: bool) -> bool:
    value = text(name).lower()
    if value and value not in _TRUE + _FALSE:
        raise UserError(f"{name} is {value!r}. Set it to true or false.")
    return value in _TRUE if value else default


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        found = [ip_network(part) for part in text(name).replace(",", " ").split()]
    except ValueError as error:
        raise UserError(f"{name} takes addresses or networks, such as 127.0.0.1: {error}.") from error
    if any(network.prefixlen == 0 for network in found):
        raise UserError(f"{name} would let anyone claim any address. Name only your proxies.")
    return found


def services() -> tuple[str, str]:
    database, redis = text("DATABASE_URL"), text("REDIS_URL")
    if database and not database.startswith(("postgres://", "postgresql://")):
        raise UserError("DATABASE_URL must start with postgres://. For SQLite, unset it.")
    if redis and not redis.startswith(("redis://", "rediss://")):
        raise UserError("REDIS_URL must start with redis:// or rediss://. For one node, unset it.")
    shared = ("DATABASE_URL", "SHELLBOARD_SECRET_KEY", "SHELLBOARD_SERVER")
    if missing := [name for name in shared if redis and not text(name)]:
        raise UserError(
            f"REDIS_URL makes this one of several nodes, which must share {' and '.join(missing)}. Set that too."
        )
    return database, redis


def postgresql(url: str) -> dict[str, Any]:
    """Connections are borrowed for one request or one check, so an open socket holds none."""
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise UserError("DATABASE_URL cannot be read. Percent-encode any signs in its password.") from None
    pool = {"min_size": 1, "max_size": 10, "timeout": 10, "reconnect_timeout": 2}
    # A node that stalls inside a transaction must not hold up the others for long.
    patience = "-c lock_timeout=10s -c idle_in_transaction_session_timeout=30s"
    return database | {
        "OPTIONS": {"connect_timeout": 5, "pool": pool, "options": patience} | database.get("OPTIONS", {})
    }


def oidc_provider(issuer: str) -> dict[str, object]:
    client = {"client_id": text("SHELLBOARD_OIDC_CLIENT_ID"), "secret": text("SHELLBOARD_OIDC_CLIENT_SECRET")}
    if not all(client.values()):
        raise UserError("SHELLBOARD_OIDC_ISSUER needs SHELLBOARD_OIDC_CLIENT_ID and SHELLBOARD_OIDC_CLIENT_SECRET too.")
    name = text("SHELLBOARD_OIDC_NAME") or "single sign-on"
    return {
        "provider_id": "sso",
        "name": name,
        "settings": {"server_url": issuer, "oauth_pkce_enabled": True},
        **client,
    }


def secret_key(folder: Path) -> str:
    """The operator's, or one made on the first start and kept owner-only."""
    if configured := text("SHELLBOARD_SECRET_KEY"):
        if len(configured) < 50:
            raise UserError("SHELLBOARD_SECRET_KEY is too short. Give it 50 random characters or more, or unset it.")
        return configured
    path = folder / "secret-key.json"
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two first starts must agree on one key
        if not (stored := read_private(path, _SECRET_FILE_VERSION)):
            write_private(path, _SECRET_FILE_VERSION, stored := {"key": secrets.token_urlsafe(48)})
    finally:
        os.close(lock)
    return str(stored["key"])
