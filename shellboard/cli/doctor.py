"""`doctor`: each check says what it found and, if that is wrong, what to do."""

import asyncio
import json
import platform
import secrets
from collections.abc import Callable
from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

from shellboard import __version__
from shellboard.broker.client import BrokerNotRunningError, log_path, request
from shellboard.errors import UserError
from shellboard.home import home, private_folder
from shellboard.protocol.keys import SessionKeys, new_secret, session_id_of
from shellboard.protocol.packets import Goodbye, Reason, ViewerHello
from shellboard.relay_client import LINK_ERRORS, as_packet, connect_to_relay, describe
from shellboard.site import Site, configured_site
from shellboard.text import one_line


def run_checks() -> int:
    print(f"Shellboard {__version__}, Python {platform.python_version()}, {platform.system()}")
    checks: dict[str, Callable[[], str]] = {
        "Home": _home,
        "Emulator": _emulator,
        "Broker": _broker,
        "Server": _server,
        "Relay": lambda: asyncio.run(_relay(configured_site())),
        "Browsers": _browsers,
    }
    failed = False
    for name, check in checks.items():
        try:
            verdict, finding = "ok", check()
        except UserError as error:
            verdict, finding, failed = "FAIL", str(error), True
        print(f"{verdict:4}  {name:8}  {finding}")
    return int(failed)


def _home() -> str:
    private_folder("broker")
    return str(home())


def _emulator() -> str:
    try:
        from shellboard.screen.emulator import character_width
    except (ImportError, OSError) as error:
        raise UserError(f"pyghostty does not load ({error}). Install Shellboard again.") from error
    if character_width(ord("漢")) != 2:
        raise UserError("pyghostty gives wrong widths. Unset PYGHOSTTY_LIB, or install Shellboard again.")
    return "libghostty works"


def _broker() -> str:
    try:
        status = request("status", start=False)
    except BrokerNotRunningError:
        return f"not running; it starts when it is needed. Log: {log_path()}"
    if status["release"] != __version__:
        raise UserError(f"It is version {status['release']}. When its sessions are done: shellboard broker stop")
    return f"process {status['pid']}, {status['running']} running. Log: {log_path()}"


def _server() -> str:
    site = configured_site()
    opener = build_opener(ProxyHandler({} if site.is_loopback else None))
    try:
        with opener.open(f"{site.url}/healthz", timeout=5) as response:
            allows_unlinked = json.loads(response.read(4096))["unlinked_hosts"]
    except OSError as error:
        cause = one_line(str(getattr(error, "reason", error)), 200)
        raise UserError(
            f"{site.url} does not answer ({cause}). Run `shellboard serve`, or set SHELLBOARD_SERVER."
        ) from error
    except (HTTPException, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{site.url} is not a Shellboard server. Check SHELLBOARD_SERVER.") from error
    if not allows_unlinked:
        raise UserError(f"{site.url} refuses unlinked machines. Its operator can set SHELLBOARD_ALLOW_UNLINKED.")
    return site.url


async def _relay(site: Site) -> str:
    """Ask for a session that cannot exist. Only a working relay says so."""
    keys = SessionKeys.generate(session_id_of(secrets.token_bytes(32)), writable=False)
    try:
        async with asyncio.timeout(5), connect_to_relay(site, keys.session_id, "viewer") as socket:
            await socket.send(ViewerHello(keys.relay_token(), new_secret()).packet())
            goodbye = Goodbye.parse(as_packet(await socket.recv()))
    except LINK_ERRORS as error:
        raise UserError(f"No WebSocket to {site.url}: {one_line(describe(error), 200)}.") from error
    if goodbye.reason != Reason.UNKNOWN_SESSION:
        raise UserError(one_line(str(goodbye), 400))
    return "WebSockets get through"


def _browsers() -> str:
    site = configured_site()
    if site.is_loopback:
        return "links open on this machine only; a phone needs HTTPS (docs/server.md)"
    if site.scheme == "http":
        raise UserError("Browsers decrypt only on HTTPS or localhost. Put the server behind TLS (docs/server.md).")
    return "links open anywhere that reaches the server"
