"""`serve`: the only command that loads Django."""

import os
import socket
import sys
from importlib.util import find_spec

from shellboard.account import Account
from shellboard.cli.account import finish_linking, log_out, machine_name, standing
from shellboard.cli.run import Options, run_command
from shellboard.errors import UserError
from shellboard.linking import Linking
from shellboard.site import DEFAULT_PORT, Site, remember_site, url_from_environment

_SETUP_TEXT = "Set-up link, for your account, team and board. It works once, and makes you the operator:\n{}\n"


def run_server(bind: str, port: int | None, *, share_shell: bool) -> None:
    if not find_spec("daphne"):
        raise UserError("The server is not installed. In Shellboard's checkout, run: pip install '.[server]'")
    url = url_from_environment()
    site = Site.parse(url) if url else None
    if port is None:
        is_direct = site and site.is_loopback and site.scheme == "http"
        port = site.port if site and site.port and is_direct else DEFAULT_PORT
    try:
        listener = socket.create_server((bind, port), backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UserError(f"Cannot listen on {bind}:{port}: {cause}. Choose another with --port or --bind.") from error
    address = "{}:{}".format(*listener.getsockname())
    site = site or Site("http", "localhost", listener.getsockname()[1], "")
    if site.is_loopback and not url and not address.startswith("127."):
        raise UserError(f"To listen on {bind}, set SHELLBOARD_SERVER to the URL that people will open.")
    caller_environment = dict(os.environ)
    os.environ["SHELLBOARD_SERVER"] = site.url
    remember_site(site)

    def ready(setup_token: str | None) -> None:
        print(f"Shellboard is serving {site.url} on {address}. Ctrl-C stops it.\n", flush=True)
        if share_shell:
            _first_minute(site, setup_token, caller_environment)
        elif setup_token:
            print(_SETUP_TEXT.format(f"{site.url}/setup#{setup_token}"), flush=True)

    from config.embedded import serve

    serve(listener, ready)


def _first_minute(site: Site, setup_token: str | None, environment: dict[str, str]) -> None:
    """Share a shell. On a new server, the set-up link also links this machine, so the shell lands on the board."""

    def share_shell() -> bool:
        try:
            return run_command([], Options(), environment) == 0
        except UserError as error:
            print(f"Your shell is not shared yet: {error}", file=sys.stderr)
            return False

    if setup_token and (stale := Account.load()) and stale.site_url == site.url and standing(stale) == "revoked":
        log_out()
    is_shared = share_shell()
    if not setup_token:
        return
    linking = None if Account.load() else Linking(site, machine_name())
    try:
        if linking:
            linking.ask()
    except UserError as error:
        print(f"This machine will need `shellboard login`: {error}", file=sys.stderr)
        linking = None
    print(
        "\n" + _SETUP_TEXT.format(f"{site.url}/setup#{setup_token}" + (f"~{linking.code}" if linking else "")),
        flush=True,
    )
    while linking and not Account.load():
        if account := linking.wait():
            finish_linking(account)
            if not is_shared:
                share_shell()
        else:
            linking.ask()
