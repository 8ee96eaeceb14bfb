import sys
from pathlib import Path

from tests.conftest import SHARED
from tests.rig.puppet import Puppet
from tests.rig.push_service import PushService
from tests.rig.stack import stored_in, wait_for

WAITING = "waiting_for_input"


def test_a_card_follows_an_agents_turns_prompts_and_conversations(server, owner, laptop, agent):
    claude = agent()
    claude.signal("idle")
    owner.sees(claude.id, state=WAITING, summary=None, source="Claude Code", folder="~")
    claude.prompt()
    owner.sees(claude.id, state="working")
    claude.write(type="ai-title", aiTitle="The title")
    claude.reply("The first-marker reply.")
    owner.sees(claude.id, state=WAITING, title="The title", summary="The first-marker reply.")
    claude.prompt()
    claude.write(type="assistant", message={"content": [{"type": "text", "text": "Midway"}], "stop_reason": "tool_use"})
    for signal, state in (
        ("blocked:kind=permission:msg=cm0=", "needs_permission"),
        ("working", "working"),
        ("idle", WAITING),
    ):
        claude.signal(signal)
        owner.sees(claude.id, state=state, summary="The first-marker reply.")
    assert laptop.json("preview", claude.id[:4], "--json") == owner.card(claude.id)
    claude.start_conversation()
    owner.sees(claude.id, state=WAITING, title=None, summary=None)
    assert Path(claude.environment["SHELLBOARD_HOOK_FILE"]).stat().st_mode & 0o777 == 0o600
    claude.reply("The second reply.")
    owner.sees(claude.id, summary="The second reply.")
    laptop.cli("kill", claude.id)
    assert owner.card(claude.id)["state"] == "finished"
    assert not Path(claude.environment["SHELLBOARD_HOOK_FILE"]).parent.exists()
    assert b"first-marker" not in stored_in(server.home)


def test_a_reply_that_reaches_the_file_after_the_signal_is_still_shown(owner, agent):
    claude = agent()
    claude.prompt()
    owner.sees(claude.id, state="working")
    claude.signal("done")
    owner.sees(claude.id, state=WAITING)
    claude.write(type="assistant", message={"content": [{"type": "text", "text": "Late"}], "stop_reason": "end_turn"})
    owner.sees(claude.id, summary="Late")


def test_two_agents_in_one_folder_keep_their_own_cards_and_inherit_no_ids(owner, agent):
    first, second = agent(), agent()
    first.reply("Of the first.")
    second.start_conversation(path=first.transcript)
    second.signal("idle")
    owner.sees(first.id, summary="Of the first.")
    owner.sees(second.id, state=WAITING, summary=None)
    second.reply("Of the second.")
    owner.sees(second.id, summary="Of the second.")
    assert owner.card(first.id)["summary"] == "Of the first."
    assert "CLAUDE_CODE_SESSION_ID" not in first.environment


def test_a_card_comes_and_goes_with_its_consent_and_is_sealed_anew_after_new_links(owner, laptop, agent):
    claude = agent(flags=())
    claude.reply("The reply.")
    assert "--summaries=true" in laptop.cli("preview", claude.id).stderr
    assert owner.card(claude.id) == {}
    owner.consent(claude.id, "summaries")
    owner.sees(claude.id, summary="The reply.")
    before = owner.session(claude.id)
    laptop.cli("link", claude.id, "--rotate")
    assert (after := owner.session(claude.id))["generation"] > before["generation"]
    assert after["envelope"] != before["envelope"]
    owner.sees(claude.id, summary="The reply.")
    laptop.cli("permissions", claude.id, "--summaries=false")
    wait_for(lambda: owner.card(claude.id) == {})
    assert laptop.cli("preview", claude.id).returncode == 1


def test_print_mode_is_launched_untouched_and_gives_no_summary(owner, agent):
    claude = agent("--print", "a prompt")
    assert claude.arguments == ["--print", "a prompt"]
    claude.run("echo the answer; kill $PPID")
    owner.sees(claude.id, state="error", summary=None)


def test_any_other_program_gets_its_last_lines_when_quiet_and_at_its_exit(owner, laptop, watch):
    def start(script):
        return laptop.run("sh", "-c", script, flags=("--summaries",))

    quiet = start("echo Compiled 3 files; echo API_TOKEN=hunter2; sleep 900")["session_id"]
    asking = start("printf 'Deploy now? [y/N] '; read answer; echo Refused; exit 3")
    owner.sees(quiet, state="working", summary=None, source="Terminal")
    owner.sees(quiet, state="idle", summary="Compiled 3 files · API_TOKEN=[REDACTED]")
    envelope = owner.session(quiet)["envelope"]
    owner.sees(asking["session_id"], state=WAITING, summary="Deploy now? [y/N]")
    watch(asking["share_url"]).type("n\r")
    owner.sees(asking["session_id"], state="error", summary="Deploy now? [y/N] n · Refused")
    assert owner.session(quiet)["envelope"] == envelope


def test_the_status_query_is_answered_before_the_attributes(machine, watch, recorder):
    watch(machine.run(*recorder.command("\x1b]7501;?\x1b\\\x1b[c"))["share_url"]).sees("got")
    wait_for(lambda: recorder.read().startswith(b"\x1b]7501;?\x1b\\\x1b[?"))


def test_the_status_of_a_program_that_was_killed_in_a_shell_does_not_stay(owner, laptop, watch):
    session = laptop.run("bash", "--norc", flags=("--summaries",))
    watcher = watch(session["share_url"])
    watcher.type(rf"""{sys.executable} -c 'input("\33]7501;state=blocked\7")'""" + "\r")
    owner.sees(session["session_id"], state="needs_permission")
    watcher.type("\x03")
    owner.sees(session["session_id"], state="working")


def test_a_push_says_that_an_agent_needs_its_owner_and_nothing_of_why(own_server, new_person, new_machine, cleanup):
    cleanup((service := PushService()).shutdown)
    server = own_server(SHELLBOARD_PUSH_ORIGINS=service.url, **SHARED)
    owner = new_person(server.url).found("Platform")
    laptop = owner.link(new_machine(server.url))
    cleanup((claude := Puppet(laptop)).close)
    owner.api("PUT", "push/", **owner.subscription(**service.subscription))
    laptop.cli("permissions", claude.id)  # returns once the host has the policy
    claude.prompt()
    owner.sees(claude.id, state="working")
    claude.reply("A private reply.")
    wait_for(lambda: service.messages)
    assert service.messages == [{"title": "claude needs you", "body": "On laptop", "path": f"sessions/{claude.id}/"}]
    service.status = 410
    claude.signal("blocked:kind=permission")
    wait_for(lambda: owner.api("GET", "push/")["endpoints"] == [])
