import json
import os
import signal
import socket
import stat
import subprocess
import sys

import pytest

from shellboard import __version__
from tests.rig.stack import BASH, free_port, is_running, stored_in, wait_for


def test_run_prints_both_links_and_list_and_link_find_the_session_by_prefix(machine):
    printed = machine.cli("run", "--name", " my  build ", "--", "cat").stdout
    (row,) = machine.json("list", "--json")
    links = machine.json("link", "--json", f" {row['session_id'][:3].upper()} ")
    assert (row["name"], row["presence"]) == ("my build", "online")
    assert {links["share_url"], links["view_url"]} <= set(printed.splitlines())
    assert links["share_url"].startswith(links["view_url"] + "~")
    assert "█" not in printed
    assert machine.cli("list").stdout.splitlines()[1].split()[:2] == [row["session_id"][:8], "online"]
    assert "No session's id starts with '0'" in machine.cli("kill", "0").stderr


def test_an_ambiguous_prefix_ends_nothing(machine):
    first_letters = []
    while len(first_letters) == len(set(first_letters)):
        first_letters.append(machine.run("cat")["session_id"][0])
    assert "Give more of the id" in machine.cli("kill", first_letters[-1]).stderr
    assert {row["presence"] for row in machine.json("list", "--json")} == {"online"}


def test_a_qr_code_is_printed_where_a_phone_could_reach_the_link(new_machine):
    # 127.0.0.2 is still this machine, but to Shellboard it is a public address.
    result = new_machine(f"https://127.0.0.2:{free_port()}").cli("run", "--", "cat")
    assert "for a phone" in result.stdout
    assert result.stdout.count("█") > 100
    assert "will work once" in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (["no-such-program"], 127, "Command not found: 'no-such-program'"),
        (["ls -l"], 127, "sh -c"),
        (["/etc/passwd"], 126, "Permission denied"),
        (
            ["sh", "-c", "echo oops; exit 3"],
            3,
            "exited at once with status 3, so it has no link. Its screen showed:\n  oops",
        ),
        (["true"], 0, "exited at once with status 0"),
    ],
)
def test_a_command_that_is_missing_or_exits_at_once_prints_no_link(machine, command, status, message):
    result = machine.cli("run", "--", *command)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_the_child_gets_the_callers_surroundings_and_no_key(machine, tmp_path):
    machine.run("cat", env=machine.environment | {"OF_FIRST_CALLER": "1"}, umask=0)
    report = "import json,os,signal; json.dump([os.getcwd(), os.umask(0), dict(os.environ), os.listdir('/dev/fd'), "
    report += "signal.getsignal(signal.SIGHUP)], open('report', 'w')); open('done', 'w'); input()"
    mine = machine.environment | {"MINE": "é\udcff", "TMUX": "x", "SHELLBOARD_SECRET_KEY": "k" * 50}
    session = machine.run(sys.executable, "-c", report, env=mine, cwd=tmp_path, umask=0o027)
    wait_for((tmp_path / "done").exists)
    directory, umask, environment, descriptors, hangup = json.loads((tmp_path / "report").read_text())
    assert (directory, umask, hangup) == (str(tmp_path), 0o027, signal.SIG_DFL)
    assert len(descriptors) == 4  # three standard ones, and the listing's own
    added = {"COLORTERM": "truecolor", "PWD": str(tmp_path), "SHELLBOARD_SESSION": session["session_id"]}
    assert environment == machine.environment | {"MINE": "é\udcff"} | added


def test_a_broker_started_under_nohup_passes_on_no_ignored_signal(machine, watch):
    machine.run("cat", preexec_fn=lambda: [signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGQUIT)])
    watcher = watch(machine.run("cat")["share_url"]).joined()
    watcher.type("\x1c")
    assert watcher.until(lambda: watcher.viewer.finished).state.exit_code == 128 + signal.SIGQUIT


def test_clis_that_start_together_get_one_broker(machine):
    command = [machine.program, "run", "--json", "--", "cat"]
    starters = [subprocess.Popen(command, env=machine.environment, stdout=subprocess.PIPE) for _ in range(5)]
    started = {json.loads(starter.communicate()[0])["session_id"] for starter in starters}
    assert {row["session_id"] for row in machine.json("list", "--json")} == started
    assert machine.broker_log.count("Started as") == 1


def test_a_failed_probe_never_deletes_a_live_socket(machine):
    session, path = machine.run("cat"), machine.home / "broker" / "socket"
    before = path.stat()
    os.kill(machine.broker_pid, signal.SIGSTOP)
    try:
        # What a CLI does when the broker does not answer it.
        subprocess.run([sys.executable, "-m", "shellboard.broker"], env=machine.environment, check=True)
    finally:
        os.kill(machine.broker_pid, signal.SIGCONT)
    assert path.stat().st_ino == before.st_ino
    assert machine.row(session)["presence"] == "online"


def test_the_brokers_files_are_owner_only_and_hold_no_key_or_argument(machine):
    session = machine.run("sh", "-c", "cat # private-argument", umask=0)
    for path in [*machine.home.glob("*"), machine.home / "broker/socket", *machine.home.glob("sessions/*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    stored = stored_in(machine.home).decode()
    assert not any(text in stored for text in ["private-argument", *session["share_url"].split("#")[1].split("~")])


def test_a_home_too_deep_for_a_socket_path_works(new_machine, server, tmp_path):
    machine = new_machine(server.url, home=tmp_path / ("deep" * 30))
    assert machine.row(machine.run("cat"))["presence"] == "online"


TREE = """
trap '' HUP TERM
sleep 900 & echo $! >> pids
(env -i sleep 900 & echo $! >> pids)
{python} -c 'import os,time; os.fork() and exit(); os.setsid(); print(os.getpid(), flush=True); time.sleep(900)' >> pids
echo $$ >> pids; echo started; wait
"""


def start_tree(machine):
    session, file = machine.run("sh", "-c", TREE.format(python=sys.executable)), machine.home / "pids"
    pids = wait_for(lambda: file.exists() and len(found := file.read_text().split()) == 4 and list(map(int, found)))
    assert all(map(is_running, pids))
    return session, pids


def test_kill_ends_the_whole_process_tree_and_nothing_else(machine, watch):
    (session, pids), other = start_tree(machine), machine.run("cat")
    watcher = watch(session["view_url"]).joined()
    assert machine.cli("kill", session["session_id"]).stdout.startswith("Ended sh")
    assert not any(map(is_running, pids))
    assert watcher.until(lambda: watcher.viewer.finished).state.exit_code == 137
    wait_for(lambda: watch(session["view_url"]).goodbye().reason == "ended")
    assert watch(session["view_url"]).goodbye().exit_code == 137
    assert machine.row(other)["presence"] == "online"
    assert machine.cli("kill", session["session_id"]).stdout.startswith("Removed sh")
    assert len(machine.json("list", "--json")) == 1


@pytest.mark.parametrize("how", ["stop", "crash"])
def test_a_broker_restart_interrupts_sessions_and_replays_nothing(machine, watch, how):
    session, pids = start_tree(machine)
    if how == "stop":
        assert machine.cli("broker", "stop").stdout == "Stopped the broker and 1 running session.\n"
    else:
        os.kill(broker := machine.broker_pid, signal.SIGKILL)
        wait_for(lambda: not is_running(broker))
    row = machine.row(session)
    assert (row["presence"], row["lease_holder"]) == ("interrupted", None)
    assert not any(map(is_running, pids))
    assert len((machine.home / "pids").read_text().split()) == 4
    wait_for(lambda: watch(session["share_url"]).goodbye().reason == "interrupted")
    assert "interrupted by a broker restart" in machine.cli("link", session["session_id"]).stderr


def test_auto_close_ends_the_session(machine):
    assert "is not a duration" in machine.cli("run", "--auto-close", "soon", "--", "cat").stderr
    session = machine.run("cat", flags=("--auto-close", "1s"))
    wait_for(lambda: machine.row(session)["presence"] == "ended")


def test_rotating_cuts_off_the_old_links(machine, watch):
    old = machine.run(*BASH)
    watcher = watch(old["share_url"]).joined()
    new = machine.json("link", "--rotate", "--json", old["session_id"])
    assert watcher.goodbye().reason == "host_left"
    assert {watch(old[link]).goodbye().reason for link in ("share_url", "view_url")} == {"wrong_key"}
    watcher = watch(new["share_url"]).joined()
    watcher.type("echo $((6*7))\r")
    watcher.sees("^42")


def test_foreground_into_a_pipe_loses_nothing_and_passes_on_the_status(machine):
    command = [machine.program, "run", "--foreground", "--", "sh", "-c", "seq 2000000; exit 7"]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=machine.environment, **options) as process:
        assert process.stderr.readline().startswith(b"sh is session")
        output, _ = process.communicate()
    assert process.returncode == 7
    assert output == b"".join(b"%d\r\n" % number for number in range(1, 2000001))


def test_foreground_passes_piped_input_and_its_end(machine):
    result = machine.cli("run", "--foreground", "--", "sh", "-c", "exit $(wc -l)", input="a\nb\nc")
    assert result.returncode == 2


def test_doctor_passes_a_working_setup_and_names_a_missing_server(machine, new_machine):
    assert machine.cli("doctor").returncode == 0
    result = new_machine(f"http://localhost:{free_port()}").cli("doctor")
    assert result.returncode == 1
    assert "Run `shellboard serve`" in result.stdout


def test_version_help_and_completion(machine):
    assert machine.cli("--version").stdout == f"shellboard {__version__}\n"
    assert "--auto-close" in machine.cli("run", "--help").stdout
    session_id = machine.run("cat")["session_id"]
    script = f'eval "$({machine.program} completion bash)"; COMP_WORDS=(shellboard kill ""); COMP_CWORD=2; '
    script += f"_shellboard_completion {machine.program}; echo $COMPREPLY"
    assert subprocess.check_output(["bash", "-c", script], env=machine.environment, text=True).split() == [session_id]


def test_windows_is_told_about_wsl():
    code = "import sys; from shellboard.__main__ import main; sys.platform = 'win32'; main()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 1
    assert "WSL" in result.stderr


def test_a_busy_port_is_named(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in machine.cli("serve", "--port", str(taken.getsockname()[1])).stderr


def test_piped_input_arrives_unchanged_and_is_not_echoed(machine):
    data = b"x" * 10_001 + b"\n" + bytes(range(256)) * 40
    command = [machine.program, "run", "--foreground", "--", "sh", "-c", "cat > copy"]
    result = subprocess.run(command, env=machine.environment, cwd=machine.home, input=data, capture_output=True)
    assert (result.returncode, result.stdout, (machine.home / "copy").read_bytes()) == (0, b"", data)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 129)])
def test_a_signal_ends_a_piped_foreground_command_that_reads_nothing(machine, number, status):
    command = [machine.program, "run", "--foreground", "--", "sh", "-c", "echo started; exec sleep 900"]
    with (
        open("/dev/zero") as endless,  # noqa: PTH123
        subprocess.Popen(command, env=machine.environment, stdin=endless, stdout=subprocess.PIPE) as process,
    ):
        process.stdout.readline()
        process.send_signal(number)
        process.stdout.read()  # with the pipe closed, the echo of ^C would end it as SIGPIPE
    assert process.returncode == status


def test_kill_finds_what_outlived_the_command(machine):
    session = machine.run("sh", "-c", "trap '' HUP; env -i sleep 900 & echo $! > pid")
    wait_for(lambda: machine.row(session)["presence"] == "ended")
    assert is_running(pid := int((machine.home / "pid").read_text()))
    machine.cli("kill", session["session_id"])
    assert not is_running(pid)


def test_the_broker_answers_after_a_full_garbage_collection(new_machine, server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import gc, signal; signal.signal(signal.SIGUSR1, lambda *_: (gc.collect(), open(__file__ + '.done', 'w')))"
    )
    machine = new_machine(server.url, PYTHONPATH=str(tmp_path))
    session = machine.run("cat")
    os.kill(machine.broker_pid, signal.SIGUSR1)
    wait_for((tmp_path / "sitecustomize.py.done").exists)
    assert machine.row(session)["presence"] == "online"


def test_list_tells_sessions_of_one_name_apart_by_their_folders(machine):
    for name in ("api", "web\x1b[31m"):
        (machine.home / name).mkdir()
        machine.run("sleep", "900", cwd=machine.home / name)
    _, first, second = machine.cli("list").stdout.splitlines()
    assert (first.split()[-2:], "~/web" in second, second.isprintable()) == (["sleep", "~/api"], True, True)
