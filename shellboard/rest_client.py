"""Calling the server's REST API as a machine."""

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from shellboard.errors import UserError
from shellboard.site import Site
from shellboard.text import one_line

_MAX_ANSWER = 32 * 1024 * 1024  # a roster of some 40,000 entries


class ServerError(UserError):
    def __init__(self, message: str, status: int | None = None) -> None:
        """No `status` means no answer."""
        super().__init__(message)
        self.status = status


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """The token would follow one anywhere."""


def call(site: Site, method: str, path: str, token: str = "", **body: object) -> dict[str, Any]:
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    request = Request(f"{site.url}/{path}", json.dumps(body).encode() if body else None, headers, method=method)
    opener = build_opener(ProxyHandler({} if site.is_loopback else None), NoRedirects)
    try:
        with opener.open(request, timeout=10) as response:
            return dict(json.loads(response.read(_MAX_ANSWER) or "{}"))
    except HTTPError as error:
        raise ServerError(f"{site.url} answered {error.code}: {_detail(error)}", error.code) from error
    except OSError as error:
        cause = one_line(str(getattr(error, "reason", error)), 200)
        raise ServerError(
            f"{site.url} does not answer ({cause}). Run `shellboard serve`, or set SHELLBOARD_SERVER."
        ) from error
    except (HTTPException, ValueError, TypeError, RecursionError) as error:
        raise ServerError(f"{site.url} is not a Shellboard server. Check SHELLBOARD_SERVER.") from error


def _detail(error: HTTPError) -> str:
    try:
        with error:
            return one_line(str(json.loads(error.read(4096))["detail"]), 300)
    except (OSError, HTTPException, ValueError, TypeError, KeyError):
        return one_line(str(error.reason))
