"""`serve`: the only command that loads Django."""

import os
import socket
import sys
from importlib.util import find_spec

from shellboard.cli.run import Options, run_command
from shellboard.errors import UserError
from shellboard.site import DEFAULT_PORT, Site, remember_site


def run_server(bind: str, port: int | None, *, share_shell: bool) -> None:
    if not find_spec("daphne"):
        raise UserError("The server is not installed. In Shellboard's checkout, run: pip install '.[server]'")
    url = os.environ.get("SHELLBOARD_SERVER", "").strip()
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

    def ready() -> None:
        print(f"Shellboard is serving {site.url} on {address}. Ctrl-C stops it.\n", flush=True)
        if share_shell:
            try:
                run_command([], Options(), caller_environment)
            except UserError as error:
                print(f"Your shell was not shared: {error}", file=sys.stderr)

    from config.embedded import serve

    serve(listener, ready)
