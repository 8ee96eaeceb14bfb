"""What every connection passes first: it is placed at the site's public URL, and a socket's origin is checked."""

from contextlib import suppress
from functools import cache
from ipaddress import ip_address

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts import hints
from accounts.cluster import link
from accounts.sockets import Application, Receive, Scope, Send, refuse_socket
from sessions_app import tunnels


def public_url(inner: Application) -> Application:
    """The proxy may strip the sub-path or keep it. The scheme comes from settings, so no header is trusted."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        prefix, path = settings.SITE.path, scope.get("path", "")
        if path == prefix:
            path += "/"
        elif not path.startswith(f"{prefix}/"):
            path = prefix + path
        scheme = {"scheme": settings.SITE.scheme} if scope["type"] == "http" else {}
        await inner(scope | {"path": path, "root_path": prefix, "client": _client(scope)} | scheme, receive, send)

    return application


def in_cluster(inner: Application) -> Application:
    """daphne has no start-up event, so the node joins the others with its first connection."""

    @cache
    def join() -> None:
        hints.start()
        tunnels.start()
        link.start()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        join()
        await inner(scope, receive, send)

    return application if settings.REDIS_URL else inner


def _client(scope: Scope) -> object:
    """Rate limits go by this address. Only a named proxy may say whose request it passes on."""
    forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    with suppress(ValueError, TypeError):
        if forwarded and any(ip_address(scope["client"][0]) in network for network in settings.TRUSTED_PROXIES):
            return str(ip_address(forwarded.rpartition(b",")[2].decode().strip())), 0
    return scope.get("client")


def same_origin(inner: Application) -> Application:
    """Browsers always say where a page came from. The CLI sends no Origin, and needs none."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        host = headers.get(b"host", "")
        origins = {None, settings.SITE.origin}
        if settings.SITE.is_loopback:
            origins.add(f"http://{host}")  # 127.0.0.1, or a port forwarded by SSH
        if validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS) and headers.get(b"origin") in origins:
            await inner(scope, receive, send)
        else:
            await refuse_socket(scope, receive, send)

    return application
