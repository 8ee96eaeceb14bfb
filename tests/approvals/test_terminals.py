"""The terminal tools, through a real MCP client."""

from random import Random

import pytest

from shellboard.broker.agents.window import plain_text, read_window
from shellboard.protocol.messages import Up
from tests.rig.mcp_client import RefusedError
from tests.rig.stack import BASH, free_port, is_running, wait_for


def refused(code):
    return pytest.raises(RefusedError, match=f"^{code}: ")


def test_a_terminal_needs_no_server_outlives_its_chat_and_resumes_from_a_cursor(new_machine, connect_agent):
    machine = new_machine(f"http://localhost:{free_port()}")
    first = connect_agent(machine)
    assert {"shell": "bash", "display_name": "bash"} in first("terminal_capabilities")["shells"]
    first.type("kept=漢字; sleep 900 & echo $!.\n", r"^\d+\.")
    terminal, cursor = first.terminal, first("terminal_screen", id=first.terminal)["next_cursor"]
    with refused("not_linked"):
        first("list_catalog")
    first.close()

    second = connect_agent(machine, "--tool-prefix", "other_")
    [listed] = second("other_terminal_list")["items"]
    assert (listed["id"], listed["status"], listed["shell"]) == (terminal, "running", "sh")
    with refused("terminal_attach_required"):
        second("other_terminal_read", id=terminal, cursor=cursor)
    assert not second("other_terminal_attach", id=terminal)["input_granted"]
    for tool, more in (("write", {"data": "x"}), ("resize", {"rows": 9, "cols": 40}), ("interrupt", {}), ("close", {})):
        with refused("terminal_input_required"):
            second(f"other_terminal_{tool}", id=terminal, **more)
    assert second("other_terminal_attach", id=terminal, request_input=True)["input_granted"]
    second("other_terminal_resize", id=terminal, rows=9, cols=40)
    second("other_terminal_write", id=terminal, data="echo $kept $(stty size)\n")
    assert second("other_terminal_read", id=terminal, cursor=cursor, until="^漢字 9 40$")["matched"]
    assert second("other_terminal_close", id=terminal) == {"id": terminal, "closed": True}
    assert not is_running(listed["process_id"])
    with refused("terminal_not_found"):
        second("other_terminal_attach", id=terminal)


def test_a_gap_is_reported_and_bad_arguments_name_their_cause(machine, connect_agent):
    client = connect_agent(machine)
    client.type("seq 50000; echo $((6 * 7))x\n", "^42x")
    for cursor in (0, 10**9):
        read = client("terminal_read", id=client.terminal, cursor=cursor)
        assert (read["truncated"], read["has_more"], read["cursor"]) == (True, True, read["oldest_cursor"])
        assert (read["available_cursor"] - read["oldest_cursor"], len(read["text"])) == (65536, 8192)
    for arguments in ({"max_bytes": 16_385}, {"until": "(?<=x"}, {"cursor": "x"}):
        with refused("invalid_arguments"):
            client("terminal_read", **{"id": client.terminal, "cursor": 0} | arguments)
    with refused("terminal_start_failed"):
        client("terminal_create", working_directory="/no/such/folder")
    client.type("echo started; sleep 900\n", "^started")
    client("terminal_interrupt", id=client.terminal)
    client.type("exit 3\n", "exit 3")
    wait_for(lambda: client("terminal_list")["items"][0]["exit_code"] == 3)
    assert client("terminal_list")["items"][0]["status"] == "exited"


def test_a_person_takes_the_lease_from_an_agent_and_never_the_other_way(owner, laptop, connect_agent, watch):
    client = connect_agent(laptop)
    terminal = client.terminal
    person = watch(owner.link_to(terminal)).joined()
    assert person.state.holder == "An agent"
    person.viewer.command(Up.TAKE)
    person.until(lambda: person.state.mine)
    assert not client("terminal_attach", id=terminal, request_input=True)["input_granted"]
    with refused("terminal_input_required"):
        client("terminal_write", id=terminal, data="echo no\n")
    person.viewer.command(Up.RELEASE)
    person.until(lambda: not person.state.holder)
    client.type("echo $((6 * 7))x\n", "^42x")
    person.sees("^42x")


def test_a_persons_terminal_is_reached_only_while_it_has_the_consent(machine, connect_agent):
    session_id, client = machine.run(*BASH)["session_id"], connect_agent(machine)
    assert client("terminal_list")["items"] == []
    with refused("terminal_consent_required"):
        client("terminal_attach", id=session_id)
    machine.cli("permissions", session_id, "--agent-access=true")
    assert client("terminal_attach", id=session_id, request_input=True)["input_granted"]
    machine.cli("permissions", session_id, "--agent-access=false")
    with refused("terminal_consent_required"):
        client("terminal_read", id=session_id, cursor=0)
    assert machine.row({"session_id": session_id})["lease_holder"] is None


def test_after_a_broker_restart_a_terminal_shows_as_failed(machine, connect_agent):
    client = connect_agent(machine)
    terminal = client.terminal
    machine.stop()
    assert [(each["id"], each["status"]) for each in client("terminal_list")["items"]] == [(terminal, "failed")]


@pytest.mark.parametrize("plain", [False, True])
def test_reads_of_any_size_add_up_to_the_whole_and_never_split_a_character(plain):
    random = Random(1)
    for _ in range(300):
        text = "".join(random.choices(["a", "é", "漢", "🎉", "\n", "\x1b[31m", "\x1b]0;t\x07"], k=40))
        data, cursor, pieces = text.encode(), 7, []
        while cursor < 7 + len(data):
            arrived = data[: cursor - 7 + random.randrange(12)]
            read = read_window(7, arrived, cursor, random.randrange(8, 20), plain=plain, is_final=False)
            cursor, pieces = read["next_cursor"], [*pieces, read["text"]]
        assert "".join(pieces) == (plain_text(text) if plain else text)
