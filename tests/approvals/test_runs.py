"""Drafts and runs, with a real broker, server and MCP client."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

from shellboard.broker.shell_filter import ShellFilter
from tests.approvals.conftest import SECRET, slot
from tests.approvals.test_terminals import refused
from tests.rig.stack import PATIENCE, complete, is_running, wait_for


def in_a_minute():
    return int(time.time() * 1000) + 60_000


def test_each_way_of_injecting_reaches_the_program_and_none_reaches_the_agent(owner, client):
    script = """if 1:
        import base64, os, stat, sys
        given = [os.environ["TOKEN"], open(sys.argv[1]).read(), sys.argv[2], sys.stdin.readline()[:-1]]
        print([len(each) for each in given], sys.stdin.read(), os.isatty(1), os.isatty(0))
        print(oct(stat.S_IMODE(os.stat(sys.argv[1]).st_mode)), "PS1" in os.environ, os.environ["PAGER"])
        print(*given, base64.b64encode(b"user:" + given[0].encode()).decode()[:-4], "\\x1b[31mred")
        print(sys.argv[1])"""
    slots = [slot(), slot("file", None, name="f"), slot("argument", None, name="a"), slot("stdin", None, name="s")]
    draft = client.ask(
        sys.executable, "-c", script, "{{secret:f}}", "{{secret:a}}", credential_slots=slots, stdin_content="more"
    )
    assert client("get_approval", id=draft)["state"] == "pending"
    with refused("approval_pending"):
        client("create_run", approval_id=draft, idempotency_key="early")
    owner.decide(draft)
    run, text = client.outcome(draft)
    lengths, surroundings, printed, path = text.splitlines()
    assert (run["state"], run["exit_code"]) == ("succeeded", 0)
    assert (lengths, surroundings) == (f"{[len(SECRET)] * 4} more True False", "0o600 False cat")
    assert printed.startswith("[REDACTED] " * 4)
    assert not Path(path).exists()
    assert "\x1b[31mred" in client("read_run_output", id=run["id"], cursor=0)["items"][0]["text"]
    assert client("create_run", approval_id=draft, idempotency_key="any") == {"run": run, "replayed": True}
    assert not any(SECRET in result for result in client.results)


def test_the_agents_shell_has_no_part_in_a_run_and_stays_usable_and_masked(owner, client):
    client.type("alias printenv=false; PATH=/nowhere:$PATH; export LD_PRELOAD=; echo $((6 * 7))x\n", r"^42x\n\$ ")
    client.type("echo half", "half")
    draft = client.ask(
        "sh", "-c", r"printf '\033[2J\033[?1049h\033[6nfirst\n'; printenv TOKEN | tee leak", credential_slots=[slot()]
    )
    owner.decide(draft)
    run, _ = client.outcome(draft)
    screen = client("terminal_screen", id=client.terminal)
    assert screen["text"].endswith("42x\n── Approved: A command\nfirst\n[REDACTED]\n── Run succeeded\n$ echo half")
    assert screen["cursor"]["column"] == len("$ echo half")
    shown = client.type("-line; cat leak; base64 < leak; echo ${TOKEN:-unset}\n", "^unset")
    assert "\nhalf-line\n[REDACTED]\n[REDACTED]" in shown
    client("terminal_close", id=client.terminal)
    assert client.output(run["id"])[1] == "first\n[REDACTED]\n"


def test_typing_the_start_of_a_secret_echoes_like_anything_else(owner, client):
    owner.decide(draft := client.ask("true", credential_slots=[slot()]))
    client.outcome(draft)
    for letter in SECRET[:6]:
        assert client.type(letter, ".") == letter


@pytest.mark.parametrize("change", ["script", "program", "new file"])
def test_a_file_changed_while_its_draft_waited_does_not_run(owner, client, change):
    for name in ("program", "script"):
        (client.home / name).write_text("#!/bin/sh\ntouch ran\n")
        (client.home / name).chmod(0o755)
    draft = client.ask("./program", "--file=script", "new file", credential_slots=[slot()])
    (client.home / change).write_text("#!/bin/sh\ntouch ran; echo $TOKEN\n")
    owner.decide(draft)
    run, text = client.outcome(draft)
    assert (run["state"], run["result_status"], (client.home / "ran").exists()) == ("failed", "files_changed", False)
    assert text.strip().endswith(change)


@pytest.mark.parametrize(("how", "result"), [("timeout", "timeout"), ("cancel", "cancelled"), ("revoke", "cancelled")])
def test_ending_a_run_ends_its_tree_and_not_its_terminal(owner, client, how, result):
    script = "setsid sleep 900 & printf '%s\\r 45%%' $!; wait"
    owner.decide(
        draft := client.ask(
            "sh", "-c", script, credential_slots=[slot()], timeout_seconds=2 if how == "timeout" else 99
        )
    )
    run_id = client.decided(draft)["run_id"]
    [item] = client("read_run_output", id=run_id, cursor=0, wait_ms=20_000)["items"]
    assert "\r 45" in item["text"]
    if how == "cancel":
        client("cancel_run", run_id=run_id)
    elif how == "revoke":
        owner.api("DELETE", f"drafts/{draft}/")
    assert client.output(run_id)[0]["result_status"] == result
    assert not is_running(int(item["text"].split()[0]))
    client.type("echo $((6 * 7))x\n", "^42x")


def test_a_window_runs_once_for_each_key_until_it_is_revoked(owner, client):
    draft = client.ask("sh", "-c", "echo x >> count", credential_slots=[slot()], authorization_mode="time_window")
    owner.decide(draft, until=in_a_minute())
    assert (client.decided(draft)["state"], client.decided(draft)["run_id"]) == ("approved", None)
    started = [client("create_run", approval_id=draft, idempotency_key=key) for key in "aba"]
    assert [each["replayed"] for each in started] == [False, False, True]
    for each in started:
        client.output(each["run"]["id"])
    owner.api("DELETE", f"drafts/{draft}/")
    with refused("approval_revoked"):
        client("create_run", approval_id=draft, idempotency_key="c")
    assert (client.home / "count").read_text() == "x\nx\n"
    wait_for(lambda: [run["state"] for run in owner.api("GET", f"drafts/{draft}/")["runs"]] == ["succeeded"] * 2)


def test_a_denial_carries_its_note_and_the_broker_keeps_the_time_itself(owner, client):
    owner.decide(denied := client.ask("true"), deny="Use the replica.")
    assert client.decided(denied).items() >= {"state": "denied", "decision_note": "Use the replica."}.items()
    late = client.ask("true", expires_in_seconds=2)
    assert client.decided(late)["state"] == "expired"
    wait_for(lambda: owner.api("GET", f"drafts/{late}/")["state"] == "expired")


def test_a_draft_that_could_never_run_is_refused_at_once(owner, client):
    owner.keep("only-psql", SECRET, programs=["psql"])
    owner.keep("four-eyes", SECRET, self_approval=False)
    (client.home / "psql").symlink_to("/bin/sh")
    for code, words, slots in [
        ("program_not_allowed", ["./psql"], [slot(credential=" Only-PSQL")]),
        ("no_approver", ["true"], [slot(credential="four-eyes")]),
        ("credential_not_found", ["true"], [slot(credential="other")]),
        ("program_not_found", ["no-such-program"], []),
        ("invalid_arguments", ["true", "x={{secret:db}}"], [slot("argument", None)]),
        ("invalid_arguments", ["true"], [slot(variable="A=B")]),
        ("invalid_arguments", ["true", "x" * 70_000], []),
    ]:
        with refused(code):
            client.ask(*words, credential_slots=slots)
    assert owner.rows("drafts/") == []
    assert [set(each) for each in client("list_catalog")["resources"]] == [
        {"id", "name", "kind", "address", "username", "programs"}
    ] * 3


def requesting(machine, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    process = subprocess.Popen(
        [machine.program, "request", *arguments], env=machine.environment, cwd=machine.home, **pipes
    )
    return process, process.stderr.readline().decode().strip().partition("#")[2]


def test_request_streams_every_byte_and_passes_on_the_status(owner, laptop):
    owner.keep("prod-db", SECRET)
    script = "echo $TOKEN $MODE; head -c 3000000 /dev/urandom | tee sent; exit 7"
    process, draft = requesting(laptop, "--env", "TOKEN=prod-db", "--set", "MODE=a=b", "--", "sh", "-c", script)
    owner.decide(draft)
    output, _ = process.communicate(timeout=PATIENCE)
    assert (process.returncode, output) == (7, b"[REDACTED] a=b\n" + (laptop.home / "sent").read_bytes())
    process, draft = requesting(laptop, "--", "true")
    owner.decide(draft, deny="Not now.")
    assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"Not run: denied. Not now.\n", 125)
    process, draft = requesting(laptop, "--", "touch", "ran")
    process.kill()
    process.communicate()
    wait_for(lambda: owner.api("GET", f"drafts/{draft}/")["state"] == "expired")
    assert "There is no credential 'other'" in laptop.cli("request", "--env", "A=other", "--", "true").stderr


def test_a_later_run_neither_prints_nor_joins_an_earlier_secret(owner, client):
    owner.decide(first := client.ask("sh", "-c", "printenv TOKEN > leak", credential_slots=[slot()]))
    client.outcome(first)
    owner.decide(second := client.ask("sed", "p;s/pass/\u200b&/", "leak"))
    assert client.outcome(second)[1].startswith("[REDACTED]\n")
    assert SECRET not in client("terminal_screen", id=client.terminal)["text"]


@pytest.mark.parametrize("padding", [(300, 0), (0, 9000), (200_000, 5000)])
def test_where_a_shells_output_pauses_does_not_tell_a_right_guess_from_a_wrong_one(padding):
    async def pieces(guess):
        shown = []
        (shell := ShellFilter(shown.append)).masker.add([SECRET.encode()])
        shell.feed(b"!" * padding[0] + guess.encode() + b" " * padding[1])
        shell.flush()
        return [len(piece) for piece in shown]

    assert complete(pieces(SECRET[:7])) == complete(pieces("#" * 7))


def test_piped_input_is_never_dropped_in_silence(laptop):
    assert "--input -" in laptop.cli("request", "--", "cat", input="select 1;").stderr
