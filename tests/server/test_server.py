import re
import secrets
import socket
import stat
import subprocess
import sys
from urllib.error import HTTPError

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from shellboard.protocol.packets import Access, Goodbye, HostHello, Status
from tests.rig.nginx import ADDRESS, start_nginx
from tests.rig.stack import BASH, ROOT, direct, environment, free_port


def socket_url(server, session_id="a" * 20, end="viewer"):
    return f"ws://localhost:{server.port}/ws/sessions/{session_id}/{end}"


def test_the_secret_key_is_made_once_and_kept_owner_only(own_server):
    server = own_server()
    path = server.home / "server" / "secret-key.json"
    key = path.read_text()
    server.kill()
    server.start()
    assert path.read_text() == key
    assert (stat.S_IMODE(path.stat().st_mode), stat.S_IMODE(path.parent.stat().st_mode)) == (0o600, 0o700)


def test_debug_is_off(server):
    with pytest.raises(HTTPError) as error:
        direct.open(f"{server.url}/nothing")
    assert "There is no page here" in error.value.read().decode()


def test_the_page_has_a_strict_policy_and_no_inline_or_foreign_script(server):
    response = direct.open(f"{server.url}/s/{'a' * 20}")
    policy = dict(part.strip().split(" ", 1) for part in response.headers["Content-Security-Policy"].split(";"))
    assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == ("'none'", "'self'", "'none'")
    assert re.fullmatch(r"'self' 'nonce-\S+'", policy["style-src"])
    (script,) = re.findall(r"<script.*?</script>", response.read().decode())
    source = re.fullmatch(r'<script type="module" src="(/static/[^"]+)"></script>', script)[1]
    assert "immutable" in direct.open(server.url + source).headers["Cache-Control"]


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://localhost:1"])
def test_a_socket_from_another_origin_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"), connect(socket_url(server), origin=origin, proxy=None):
        pass


def test_a_socket_to_a_rebound_name_is_refused(server):
    url = socket_url(server).replace("localhost", "evil.example")
    link = socket.create_connection(("127.0.0.1", server.port))
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(url, origin=f"http://evil.example:{server.port}", sock=link),
    ):
        pass


def test_nobody_else_can_publish_under_a_sessions_id(server, machine, watch):
    session = machine.run(*BASH)
    with connect(socket_url(server, session["session_id"], "host"), proxy=None) as impostor:
        impostor.send(HostHello(secrets.token_bytes(32), "x", Access("ab", ""), Status("ended", 0)).packet())
        assert Goodbye.parse(impostor.recv()).reason == "refused"
    watch(session["view_url"]).sees(r"^\$")


def test_a_public_server_refuses_unlinked_machines_by_default(own_server, new_machine):
    machine = new_machine(own_server(SHELLBOARD_SERVER="https://board.example.com").url)
    result = machine.cli("run", "--", "sh", "-c", "touch ran; cat")
    assert (result.returncode, result.stdout) == (1, "")
    assert "SHELLBOARD_ALLOW_UNLINKED" in result.stderr
    assert machine.json("list", "--json") == []
    assert not (machine.home / "ran").exists()


@pytest.mark.parametrize("strip_prefix", [False, True])
def test_the_documented_proxy_serves_a_sub_path_over_tls(
    own_server, new_machine, browse, cleanup, tmp_path, strip_prefix
):
    url = f"https://{ADDRESS}:{(port := free_port())}/board"
    server = own_server(SHELLBOARD_SERVER=f"{url}/", SHELLBOARD_ALLOW_UNLINKED=" True ")
    nginx, certificate = start_nginx(tmp_path, port, server.port, strip_prefix=strip_prefix)
    cleanup(nginx.wait)
    cleanup(nginx.terminate)
    machine = new_machine(url, SSL_CERT_FILE=str(certificate))
    assert machine.cli("doctor").returncode == 0
    tab = browse(machine.run(*BASH)["share_url"].replace("#", "/#"), ignore_https_errors=True).reaches("live")
    tab.type("echo $((6*7))\n")
    tab.sees("^42")
    assert tab.page.goto(url).ok


@pytest.mark.parametrize(
    ("name", "value"),
    [("SHELLBOARD_ALLOW_UNLINKED", "maybe"), ("SHELLBOARD_SECRET_KEY", "short"), ("SHELLBOARD_SECRET_KEY_FILE", "/no")],
)
def test_a_bad_setting_stops_the_start_with_one_sentence(new_machine, name, value):
    result = new_machine("", **{name: value}).cli("serve", "--port", "0")
    assert result.returncode == 1
    assert name in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_manage_py_migrates_checks_and_makes_a_superuser(tmp_path):
    settings = environment(tmp_path, DJANGO_SUPERUSER_PASSWORD="a long password")
    superuser = ["createsuperuser", "--no-input", "--username", "operator", "--email", "operator@example.com"]
    for arguments in (["migrate"], ["check", "--fail-level", "WARNING"], superuser):
        subprocess.run([sys.executable, ROOT / "manage.py", *arguments], env=settings, check=True)


def test_no_form_can_put_its_fields_in_a_url():
    """A browser's default is GET, which would hand the server a secret that was typed before the script ran."""
    forms = {
        (str(file.relative_to(ROOT)), tag)
        for file in (ROOT / "templates").rglob("*.html")
        for tag in re.findall(r"<form\b[^>]*>", file.read_text())
    }
    assert [name for name, tag in forms if not re.search('method="(post|dialog)"', tag)] == [
        "templates/admin/search_form.html"
    ]
