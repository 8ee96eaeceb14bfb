"""The summarizer in its enclave. Its keys exist only in memory, and it logs and stores no text."""

import json
import socket
import threading
import time
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from shellboard.errors import UserError
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field, from_json
from shellboard.protocol.envelopes import seal_card
from shellboard.protocol.identity import Identity, public_keys, verify
from shellboard.summarizer.attestation import nonce_of
from shellboard.summarizer.minimise import MOST_SENT
from shellboard.summarizer.model import Model

LAUNCHER_SOCKET = "/run/container_launcher/teeserver.sock"
_TOKEN_SECONDS = 30 * 60  # they last an hour
_MAX_REQUEST = 128 * 1024
_MOST_AT_ONCE = 4


class Summarizer:
    def __init__(self, audience: str, ticket_keys: str, model: Model, launcher: str) -> None:
        self._audience = audience
        self._ticket_keys = ticket_keys
        self._model = model
        self._launcher = launcher
        self._identity = Identity.generate()
        self._token = ("", 0.0)
        self._used: dict[str, int] = {}  # tickets, until they expire
        self._lock = threading.Lock()
        self._places = threading.Semaphore(_MOST_AT_ONCE)

    def identity(self) -> dict[str, str]:
        with self._lock:
            if time.monotonic() >= self._token[1]:
                self._token = (self._ask_launcher(), time.monotonic() + _TOKEN_SECONDS)
        return {"keys": self._identity.keys, "token": self._token[0]}

    def summarise(self, request: dict[str, Any]) -> dict[str, str]:
        ticket = self._spend(field(request, "ticket", str))
        asked = from_json(self._identity.unseal(field(request, "sealed", str), "summarize", ticket))
        ids = {
            "session": field(asked, "session", str),
            "owner": field(asked, "owner", str),
            "generation": field(asked, "generation", int),
        }
        public_keys(vault := field(asked, "vault", str))
        if len(text := field(asked, "text", str)) > MOST_SENT:
            raise ProtocolError("its text is too long")
        if not self._places.acquire(blocking=False):
            raise UserError("It is busy.")
        try:
            sealed = seal_card(vault, self._model.summarise(text), "summary", *ids.values())
        finally:
            self._places.release()
        return {"statement": self._identity.sign("summary", ticket=ticket, vault=vault, **ids, sealed=sealed)}

    def _spend(self, statement: str) -> str:
        """A ticket names one enclave's keys, so no other copy of this image would take it."""
        fields = verify(self._ticket_keys, "ticket", statement, enclave=nonce_of(self._identity.keys))
        ticket, expires_at = field(fields, "ticket", str), field(fields, "expires_at", int)
        with self._lock:
            now = time.time()
            self._used = {used: until for used, until in self._used.items() if until > now}
            if expires_at <= now or ticket in self._used:
                raise ProtocolError("its ticket is used or has expired")
            self._used[ticket] = expires_at
        return ticket

    def _ask_launcher(self) -> str:
        asked = {"audience": self._audience, "token_type": "OIDC", "nonces": [nonce_of(self._identity.keys)]}
        connection = HTTPConnection("localhost")
        try:
            with socket.socket(socket.AF_UNIX) as connection.sock:
                connection.sock.settimeout(10)
                connection.sock.connect(self._launcher)
                connection.request("POST", "/v1/token", json.dumps(asked), {"Content-Type": "application/json"})
                if (response := connection.getresponse()).status != 200:
                    raise HTTPException(f"status {response.status}")
                return response.read().decode().strip()
        except (OSError, HTTPException) as error:
            raise UserError(
                f"The launcher at {self._launcher} gave no token ({error}). This runs only in Confidential Space."
            ) from error


def serve(summarizer: Summarizer, address: tuple[str, int]) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 20

        def do_GET(self) -> None:
            self._answer("/v1/identity")

        def do_POST(self) -> None:
            self._answer("/v1/summaries")

        def _answer(self, path: str) -> None:
            try:
                if self.path != path or not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _MAX_REQUEST:
                    raise ProtocolError("its path or its length is wrong")
                status, body = (
                    200,
                    summarizer.summarise(from_json(self.rfile.read(length)))
                    if self.command == "POST"
                    else summarizer.identity(),
                )
            except (ProtocolError, ValueError):
                status, body = 400, {"detail": "The request or its ticket is refused."}
            except UserError:
                status, body = 503, {"detail": "No summary now. Try again later."}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: Any) -> None:
            """A traceback could quote text."""

    summarizer.identity()
    with Server(address, Handler) as server:
        print(f"The summarizer is listening on {address[0]}:{server.server_port}.", flush=True)
        server.serve_forever()
