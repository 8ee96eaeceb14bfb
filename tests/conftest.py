import sys
from contextlib import ExitStack

import pytest

from tests.rig.browser import DESKTOP, Tab, launch
from tests.rig.console import Console
from tests.rig.mcp_client import McpClient
from tests.rig.people import PASSPHRASE, Remote, own_address
from tests.rig.puppet import Puppet
from tests.rig.services import database_for_a_server
from tests.rig.stack import Machine, Server
from tests.rig.viewer import Watcher

SHARED = {"SHELLBOARD_OPEN_SIGNUP": "true", "SHELLBOARD_TRUSTED_PROXIES": "127.0.0.1"}


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack.callback


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server"), **SHARED, **database_for_a_server())
    yield started
    started.kill()
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def own_server(tmp_path_factory, cleanup):
    def start(**settings):
        started = Server(tmp_path_factory.mktemp("server"), **database_for_a_server() | settings)
        cleanup(started.kill)
        return started

    return start


@pytest.fixture
def new_machine(tmp_path_factory, cleanup):
    def check_and_stop(made):
        made.stop()
        assert "Traceback" not in made.broker_log

    def make(url, home=None, **extra):
        made = Machine(home or tmp_path_factory.mktemp("machine"), url, **extra)
        cleanup(check_and_stop, made)
        return made

    return make


@pytest.fixture
def machine(new_machine, server):
    return new_machine(server.url)


@pytest.fixture
def new_person(server):
    return lambda url=server.url, name=None: Remote(url, name).sign_up().create_vault()


@pytest.fixture
def owner(new_person):
    return new_person().found("Platform")


@pytest.fixture
def teammate(owner, new_person):
    return owner.add(new_person())


@pytest.fixture
def laptop(owner, machine):
    return owner.link(machine)


@pytest.fixture
def agent(laptop, cleanup):
    def start(*arguments, **options):
        cleanup((started := Puppet(laptop, *arguments, **options)).close)
        return started

    return start


@pytest.fixture
def connect_agent(cleanup):
    def connect(machine, *options):
        cleanup((client := McpClient(machine, *options)).close)
        return client

    return connect


@pytest.fixture
def recorder(tmp_path):
    """A program in raw mode that appends all of its input to a file, and prints how much it has had."""

    class Recorder:
        file = tmp_path / "input"

        def command(self, first="", wait_for_go=False):
            gate = str(tmp_path / "go") if wait_for_go else "/"
            return sys.executable, "-c", _RECORDER, str(self.file), first, gate

        def go(self):
            (tmp_path / "go").touch()

        def read(self):
            return self.file.read_bytes()

    return Recorder()


_RECORDER = """
import os, sys, time, tty
tty.setraw(0)
file = open(sys.argv[1], "wb", buffering=0)
os.write(1, sys.argv[2].encode() + b"ready\\r\\n")
while not os.path.exists(sys.argv[3]):
    time.sleep(0.01)
while data := os.read(0, 500):
    file.write(data)
    os.write(1, b"\\rgot %d." % file.tell())
"""


@pytest.fixture
def watch(cleanup):
    def connect(link, **options):
        watcher = Watcher(link, **options)
        cleanup(watcher.close)
        return watcher

    return connect


@pytest.fixture
def console(cleanup):
    def open_window(machine, *arguments, **options):
        window = Console(machine, *arguments, **options)
        cleanup(window.close)
        return window

    return open_window


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def browse(chromium, cleanup):
    def check_and_close(tab, context):
        context.close()
        assert tab.errors == []

    def open_tab(url, device=DESKTOP, before=None, cookies=(), **options):
        context = chromium.new_context(**device | options, extra_http_headers=own_address())
        context.add_cookies(cookies)
        tab = Tab(context)
        cleanup(check_and_close, tab, context)
        if before:
            tab.page.add_init_script(before)
        tab.page.goto(url)
        return tab

    return open_tab


@pytest.fixture
def visit(browse):
    """A page in a browser where this person is signed in."""

    def open_tab(person, path="/", unlock=True, **options):
        tab = browse(person.url + ("/" if unlock else path), cookies=person.browser_cookies, **options)
        if unlock:
            tab.unlock(PASSPHRASE)
            if path != "/":
                tab.page.goto(person.url + path)
        return tab

    return open_tab
