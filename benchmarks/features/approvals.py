"""Approving, an agent's round trip beside tmux, and what the filter costs a terminal."""

import re
import secrets
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.build_log import build_log
from benchmarks.features.stage import Figures, Stage, timed
from tests.rig.mcp_client import McpClient
from tests.rig.stack import wait_for

_SECRETS = 20
_COPIES = 40
_CAT = "import sys, time; t = time.perf_counter(); sys.stdout.buffer.write(open(sys.argv[1], 'rb').read() * {}); "
_CAT += "print('\\nTook', time.perf_counter() - t)"


def measure(stage: Stage) -> Figures:
    with closing(McpClient(stage.machine)) as bound, closing(McpClient(stage.machine)) as free:
        slots = [
            {
                "name": name,
                "credential_id": stage.owner.keep(name, secrets.token_urlsafe(24)),
                "injection": "environment",
                "environment_variable": name,
            }
            for name in (f"S{number}" for number in range(_SECRETS))
        ]
        yield from _round_trips(stage, free)
        stage.tab.page.goto(f"{stage.server.url}/approvals/")
        yield "Click on Approve to the process's start, ms", [_approve(stage, bound, slots[:1]) for _ in range(10)]
        _approve(stage, bound, slots)
        coloured = re.sub(rb"\b[a-z]{7,}\b", rb"\033[1;32m\g<0>\033[0m", build_log())
        for kind, text in (("Plain", build_log()), ("Coloured", coloured)):
            (file := stage.home / "log").write_bytes(text)
            pairs = [
                [len(text) * _COPIES / 1e6 / _seconds(client, str(file)) for client in (free, bound)] for _ in range(9)
            ]
            yield f"{kind} output, unfiltered, MB/s", [unfiltered for unfiltered, _ in pairs]
            yield (
                f"{kind} output with {_SECRETS} secrets bound, times that",
                [filtered / unfiltered for unfiltered, filtered in pairs],
            )


def _approve(stage: Stage, client: McpClient, slots: list[dict[str, str]]) -> float:
    draft = client.ask("perl", "-MTime::HiRes=time", "-e", "print time", credential_slots=slots)
    button = stage.tab.page.locator(f"[id='{draft}']").get_by_role("button", name="Approve once")
    clicked = button.evaluate("(button) => { button.click(); return Date.now(); }")
    return float(client.outcome(draft)[1]) * 1000 - float(clicked)


def _seconds(client: McpClient, file: str) -> float:
    client(
        "terminal_write",
        id=client.terminal,
        data=f'{sys.executable} -c "{_CAT.format(_COPIES)}" {file}; echo > {file}.done\n',
    )
    while not (done := Path(f"{file}.done")).exists():
        time.sleep(0.05)
    done.unlink()
    screen = partial(client, "terminal_screen", id=client.terminal)
    return float(wait_for(lambda: re.search(r"^Took ([\d.]+)\n", screen()["text"], re.MULTILINE))[1])  # it may lag


def _round_trips(stage: Stage, client: McpClient) -> Figures:
    tmux, numbers = ["tmux", "-S", str(stage.home / "tmux"), "-f", "/dev/null"], count()
    terminal, cursor = client.terminal, 0

    def through_mcp() -> None:
        nonlocal cursor
        client("terminal_write", id=terminal, data=f"echo {(number := next(numbers))}x\n")
        cursor = client("terminal_read", id=terminal, cursor=cursor, until=f"^(\\$ )?{number}x")["next_cursor"]

    def through_tmux() -> None:
        subprocess.run([*tmux, "send-keys", f"echo {(number := next(numbers))}x", "Enter"], check=True)
        while f"\n{number}x".encode() not in subprocess.check_output([*tmux, "capture-pane", "-p"]):
            pass

    subprocess.run([*tmux, "new-session", "-d", "sh"], env=stage.machine.environment, check=True)
    stage.callback(partial(subprocess.run, [*tmux, "kill-server"], check=False))
    rounds = [(timed(through_mcp, 30), timed(through_tmux, 30)) for _ in range(5)]
    yield "A command and its output, over MCP, ms", [sample for ours, _ in rounds for sample in ours]
    yield "The same by tmux send-keys and capture-pane, ms", [sample for _, theirs in rounds for sample in theirs]
