"""nginx with TLS in front of a server, configured by the recipe in the docs."""

import re
import shutil
import socket
import subprocess
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.rig.stack import ROOT, wait_for

ADDRESS = "127.0.0.2"  # still this machine, but to Shellboard a public address


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Shellboard test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(ADDRESS))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)


def start_nginx(folder, port, server_port, *, strip_prefix):
    write_certificate(certificate := folder / "site.pem")
    recipe = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)[1]
    recipe = recipe.replace("127.0.0.1:8420", f"127.0.0.1:{server_port}" + "/" * strip_prefix)
    site = f"listen {ADDRESS}:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}; {recipe}"
    return run_nginx(folder, port, f"server {{ {site} }}"), certificate


def run_nginx(folder, port, text):
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {temporary}\n{text}\n}}")
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    process = subprocess.Popen([program, "-c", folder / "nginx.conf", "-e", folder / "error.log"])

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex((ADDRESS, port)) == 0

    wait_for(is_listening, (folder / "error.log").read_text)
    return process
