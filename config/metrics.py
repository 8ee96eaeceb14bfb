"""Prometheus metrics. They hold no path, id or name."""

import time

from prometheus_client import Counter, Gauge, Histogram

from accounts.cluster import link
from accounts.sockets import Application, Receive, Scope, Send
from sessions_app import hub

_requests = Counter("shellboard_requests", "HTTP requests, by status.", ["status"])
_seconds = Histogram("shellboard_request_seconds", "The time until a response starts.")
_sockets = Gauge("shellboard_sockets", "Open WebSockets.")
Gauge("shellboard_hosts", "Sessions whose host is on this node.").set_function(lambda: hub.census()[0])
Gauge("shellboard_viewers", "Viewers of those sessions, on any node.").set_function(lambda: hub.census()[1])
Gauge("shellboard_redis_up", "Whether this node hears the others.").set_function(lambda: link.is_up)


def measured(inner: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def noting(event: Scope) -> None:
            if event["type"] == "http.response.start":
                _requests.labels(event["status"]).inc()
                _seconds.observe(time.monotonic() - started)
            await send(event)

        if scope["type"] == "http":
            await inner(scope, receive, noting)
        else:
            with _sockets.track_inprogress():
                await inner(scope, receive, send)

    return application
