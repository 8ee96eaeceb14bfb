"""The ways that people install it, each from a copy of the source and run outside it."""

import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.stack import BASH, ROOT, Machine, Server, environment, wait_for

pytestmark = pytest.mark.timeout(400)


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture
def source(tmp_path):
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).exists(), listed.splitlines()):
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "source" / name)
    return tmp_path / "source"


def from_git(source):
    run("git", "init", "-q", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Copy", cwd=source)
    return f"git+file://{source}"


def from_wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # an sdist, then a wheel from that
    return next(source.glob("dist/*.whl"))


@pytest.mark.parametrize("package", [from_git, from_wheel])
def test_an_installed_package_runs_a_terminal_in_a_browser(package, source, tmp_path, browse, cleanup):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q", "--no-deps", package(source))
    # Dependencies are borrowed. A folder named in a .pth file has its own .pth files, and so the checkout, ignored.
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    shutil.rmtree(source)
    found = subprocess.check_output([venv / "bin/python", "-c", "import config; print(config.__file__)"], cwd=venv)
    assert Path(found.decode()).is_relative_to(venv)
    server = Server(tmp_path / "server", program=str(venv / "bin/shellboard"))
    cleanup(server.kill)
    machine = Machine(tmp_path / "machine", server.url, program=str(venv / "bin/shellboard"))
    cleanup(machine.stop)
    tab = browse(machine.run(*BASH)["share_url"]).reaches("live")
    tab.type("echo $((6*7))\n")
    tab.sees("^42")


def test_scripts_run_prints_a_working_link_to_a_shell(tmp_path, browse, cleanup):
    log = tmp_path / "log"
    settings = os.environ | environment(tmp_path / "home")
    process = subprocess.Popen([ROOT / "scripts/run", "--port", "0"], env=settings, stdout=log.open("w"), cwd=tmp_path)
    cleanup(process.wait)
    cleanup(process.terminate)
    cleanup(Machine(tmp_path / "home", "").stop)
    tab = browse(wait_for(lambda: re.search(r"^http\S+~\S+", log.read_text(), re.MULTILINE))[0]).reaches("live")
    tab.type("shellboard run -- cat\n")  # finds this server, though its port is not the default
    tab.sees("cat is session(?s:.*)Open it here(?s:.*)^[$#] ?$")
    assert "will work once" not in tab.text()
