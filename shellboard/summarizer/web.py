"""Small, bounded requests that follow no redirect."""

import json
from http.client import HTTPException
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from shellboard.errors import UserError
from shellboard.rest_client import NoRedirects
from shellboard.text import one_line

_MOST = 256 * 1024


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return "@" not in urlsplit(url).netloc and (host == "localhost" or ip_address(host).is_loopback)
    except ValueError:
        return False


def fetch(url: str, body: object = None, seconds: float = 10) -> bytes:
    if not url.startswith(("http://", "https://")):
        raise UserError(f"{one_line(url)} is not an http or https URL.")
    data = None if body is None else json.dumps(body).encode()
    opener = build_opener(ProxyHandler({} if is_loopback(url) else None), NoRedirects)
    try:
        with opener.open(Request(url, data, {"Content-Type": "application/json"}), timeout=seconds) as response:
            return bytes(response.read(_MOST))
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(f"{one_line(url, 200)} gave no answer: {one_line(str(error), 200)}.") from error


def fetch_json(url: str, body: object = None, seconds: float = 10) -> dict[str, Any]:
    try:
        return dict(json.loads(fetch(url, body, seconds)))
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{one_line(url, 200)} did not answer with a JSON object.") from error
