"""A stand-in for a browser's push service, with the keys of one subscribed browser."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from shellboard.protocol.encoding import to_base64


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), secrets.token_bytes(16)
        self.messages, self.status = [], 201
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def subscription(self):
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        return {"endpoint": f"{self.url}/browser", "p256dh": to_base64(point), "auth": to_base64(self.auth)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["Authorization"].startswith("vapid t=")
        self.send_response(service.status)
        service.messages.append(json.loads(http_ece.decrypt(body, private_key=service.key, auth_secret=service.auth)))
        self.end_headers()

    def log_message(self, *_):
        pass
