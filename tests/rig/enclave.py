"""Stand-ins for Google's issuer, the Confidential Space launcher and a model, all on loopback.

The product cannot be told of another issuer, so this one is reached as an HTTPS proxy with a certificate of its own.
"""

import json
import re
import ssl
import subprocess
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from shellboard.summarizer.attestation import ISSUER
from tests.rig.proxies import in_background
from tests.rig.stack import SHELLBOARD

DIGEST = "sha256:" + "ab" * 32
AUDIENCE = "https://summarizer.test"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append((self.path, body))
        status, answer = self.server.answer(self.path, body)
        self.send_response(status)
        if status // 100 == 3:
            self.send_header("Location", answer)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_POST = do_GET

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)

    def log_message(self, *_):
        pass


def stand_in(answer, path=None):
    """`answer` gives a status and a body, for a path and a body."""
    server = ThreadingUnixStreamServer(path, _Handler) if path else ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.answer, server.requests, server.daemon_threads = answer, [], True
    server.url = None if path else f"http://127.0.0.1:{server.server_port}"
    in_background(server.serve_forever, 0.02)
    return server


def saying(title, summary):
    content = json.dumps({"title": title, "summary": summary})
    return lambda path, body: (200, {"choices": [{"message": {"content": content}}]})


class Issuer:
    def __init__(self, folder):
        self.key = rsa.generate_private_key(65537, 2048)
        host, certificate, secret = ISSUER.removeprefix("https://"), folder / "issuer.pem", folder / "issuer.key"
        names = ["-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host}"]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", secret, "-out", certificate]
        subprocess.run([*command, *names], check=True, capture_output=True)
        published = {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), True) | {"kid": "1"}]}
        self.server = stand_in(lambda path, _: (200, published if path == "/keys" else {"jwks_uri": f"{ISSUER}/keys"}))
        self.server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.tls.load_cert_chain(certificate, secret)
        self.environment = {"https_proxy": self.server.url, "SSL_CERT_FILE": str(certificate)}

    @staticmethod
    def claims(nonce):
        now = int(time.time())
        parts = {
            "confidential_space": {"support_attributes": ["LATEST", "STABLE"]},
            "container": {"image_digest": DIGEST},
        }
        machine = {
            "swname": "CONFIDENTIAL_SPACE",
            "hwmodel": "GCP_INTEL_TDX",
            "dbgstat": "disabled-since-boot",
            "secboot": True,
        }
        return {
            "iss": ISSUER,
            "aud": AUDIENCE,
            "nbf": now,
            "exp": now + 3600,
            "eat_nonce": nonce,
            "submods": parts,
            **machine,
        }

    def token(self, claims):
        return jwt.encode(claims, self.key, "RS256", {"kid": "1"})


class RunningSummarizer:
    """The real service."""

    def __init__(self, issuer, ticket_key, model_url):
        self._folder = tempfile.TemporaryDirectory()
        path = str(Path(self._folder.name, "launcher"))
        self.launcher = stand_in(lambda _, asked: (200, issuer.token(issuer.claims(asked["nonces"]))), path)
        options = ["--audience", AUDIENCE, f"--ticket-key={ticket_key}", "--model-url", model_url, "--launcher", path]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen([SHELLBOARD, "summarizer", *options, "--port", "0"], **output)
        self.url = "http://" + re.search(r"127\S+\d", self.process.stdout.readline())[0]

    def close(self):
        """All that it printed after its first line."""
        self.process.kill()
        self.launcher.shutdown()
        self._folder.cleanup()
        return self.process.communicate()[0] if not self.process.stdout.closed else ""
