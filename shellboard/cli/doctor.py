"""`doctor`: each check says what it found and, if that is wrong, what to do."""

import asyncio
import platform
import secrets
from collections.abc import Callable

from shellboard import __version__
from shellboard.account import Account, site_for_sessions
from shellboard.broker.client import BrokerNotRunningError, log_path, request
from shellboard.cli.summarizer import describe_summarizer
from shellboard.errors import UserError
from shellboard.home import home, private_folder
from shellboard.protocol.keys import SessionKeys, new_secret, session_id_of
from shellboard.protocol.packets import Goodbye, Reason, ViewerHello
from shellboard.relay_client import LINK_ERRORS, as_packet, connect_to_relay, describe
from shellboard.rest_client import call
from shellboard.site import Site
from shellboard.text import one_line


def run_checks() -> int:
    print(f"Shellboard {__version__}, Python {platform.python_version()}, {platform.system()}")
    checks: dict[str, Callable[[], str]] = {
        "Home": _home,
        "Emulator": _emulator,
        "Broker": _broker,
        "Server": _server,
        "Account": _account,
        "Relay": lambda: asyncio.run(_relay(site_for_sessions())),
        "Browsers": _browsers,
        "Model": describe_summarizer,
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
    site = site_for_sessions()
    if "unlinked_hosts" not in call(site, "GET", "healthz"):
        raise UserError(f"{site.url} is not a Shellboard server. Check SHELLBOARD_SERVER.")
    return site.url


def _account() -> str:
    site, account = site_for_sessions(), Account.load()
    if account and account.site_url == site.url:
        call(site, "GET", "api/v1/host/", account.token)
        return f"linked to {account.user} in {account.team_name}"
    if not call(site, "GET", "healthz").get("unlinked_hosts"):
        raise UserError(f"{site.url} takes only linked machines. Run `shellboard login`.")
    return "not linked: sessions get links, but are on no board. `shellboard login` links it"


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
    site = site_for_sessions()
    if site.is_loopback:
        return "links open on this machine only; a phone needs HTTPS (docs/server.md)"
    if site.scheme == "http":
        raise UserError("Browsers decrypt only on HTTPS or localhost. Put the server behind TLS (docs/server.md).")
    return "links open anywhere that reaches the server"
