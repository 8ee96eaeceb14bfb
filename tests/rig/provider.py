"""A stand-in for an OpenID Connect provider, which signs in whoever asks."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.person = {"sub": "1", "preferred_username": "federated"}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def settings(self):
        values = {"ISSUER": self.url, "CLIENT_ID": "board", "CLIENT_SECRET": "secret", "NAME": "Company"}
        return {f"SHELLBOARD_OIDC_{name}": value for name, value in values.items()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, (_, _, path, query, _) = self.server, urlsplit(self.path)
        if path == "/authorization":
            asked = dict(parse_qsl(query))
            provider.challenge = asked["code_challenge"]
            self.send_response(302)
            self.send_header("Location", f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}")
            self.end_headers()
        elif path == "/userinfo":
            self.answer(provider.person)
        elif path == "/keys":
            self.answer({"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), True) | {"kid": "1"}]})
        else:
            endpoints = {
                f"{name}_endpoint": f"{provider.url}/{name}" for name in ("authorization", "token", "userinfo")
            }
            self.answer({"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})

    def do_POST(self):
        provider, asked = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        digest = hashlib.sha256(asked["code_verifier"].encode()).digest()
        assert base64.urlsafe_b64encode(digest).decode().rstrip("=") == provider.challenge
        claims = {"iss": provider.url, "aud": "board", "exp": time.time() + 600, **provider.person}
        token = jwt.encode(claims, provider.key, "RS256", {"kid": "1"})
        self.answer({"access_token": "a", "token_type": "Bearer", "id_token": token})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
