import secrets
import uuid
from dataclasses import asdict
from random import Random
from unittest.mock import patch

from shellboard.account import Account
from shellboard.broker.approvals.command import Command
from shellboard.broker.team import Team
from shellboard.protocol.credentials import digest_of
from shellboard.protocol.encoding import to_base64, to_json
from shellboard.protocol.identity import Identity, seal
from shellboard.protocol.lockbox import lock
from shellboard.text import now_ms
from tests.approvals.conftest import SECRET, slot
from tests.approvals.test_terminals import refused
from tests.rig.browser import PHONE, script
from tests.rig.people import PASSPHRASE
from tests.rig.proxies import Wire
from tests.rig.services import Postgres
from tests.rig.stack import stored_in, wait_for


def account_of(machine):
    """Its keys and its token, in the hands of a member who runs no broker."""
    with patch.dict("os.environ", machine.environment):
        return Team(Account.load())


def add_credential(tab, fields, button="Add", approvers=()):
    tab.press(button)
    tab.says("How many must agree")
    tab.fill(fields)
    for person in approvers:
        tab.page.get_by_label(person.name, exact=True).check()


def test_an_agent_reads_rows_from_postgresql_and_the_password_is_nowhere(
    server, owner, teammate, new_machine, connect_agent, visit, cleanup
):
    password = secrets.token_urlsafe(18)
    cleanup((database := Postgres(password)).close)
    cleanup((wire := Wire(server.port)).close)
    laptop = owner.link(new_machine(wire.url))
    sent, tab = [], visit(teammate, "/credentials/", device=PHONE)
    tab.page.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
    add_credential(tab, {"Name": "prod-db", "Value": f" {password}\n", "Only with these programs": "psql"})
    tab.press("Save")
    tab.says("Saved prod-db")
    tab.press("Inbox")

    client = connect_agent(laptop)
    arguments = [
        "-h",
        "127.0.0.1",
        "-p",
        str(database.port),
        "-U",
        "postgres",
        "-c",
        "SELECT generate_series(1, 300) * 7 AS n",
    ]
    draft = client.ask(
        "psql",
        *arguments,
        "-c",
        r"\! printenv PGPASSWORD",
        credential_slots=[slot(variable="PGPASSWORD")],
        reason="<b>Why</b>",
    )
    for text in ("<b>Why</b>", f"{owner.name} on laptop", "SELECT generate_series(1, 300) * 7 AS n"):
        tab.says(text)
    assert owner.request("PUT", f"/api/v1/drafts/{draft}/", owner.decision(draft)).status_code == 403
    tab.press("Approve once")
    run, text = client.outcome(draft)
    assert (run["state"], text.split()[-4:]) == ("succeeded", ["2100", "(300", "rows)", "[REDACTED]"])
    client("terminal_close", id=client.terminal)
    tab.page.get_by_text("Run succeeded").click()
    tab.says("(300 rows)")

    files = [stored_in(server.home, laptop.home)]
    seen = [*files, wire.everything(), *(each.encode() for each in (*client.results, *sent, tab.page.content()))]
    assert b"host/drafts" in wire.everything()
    assert not any(password.encode() in each for each in seen)
    assert not any(b"generate_series" in each for each in (*files, wire.everything()))


def test_the_approver_sees_all_of_a_command_and_a_quorum_releases_only_at_its_end(
    server, owner, teammate, laptop, connect_agent, visit
):
    owner.keep("prod-db", SECRET, [owner, teammate], quorum=2)
    client, long = connect_agent(laptop), "x" * 3000 + "END"
    slots = [slot("argument", None)]
    draft = client.ask(
        "echo", "раy\u202e\u200b", "", " a\nb", long, "{{secret:db}}", credential_slots=slots, stdin_content="input\x1b"
    )
    first = visit(owner, f"/approvals/#{draft}", unlock=False, device=PHONE)
    first.fill({"Vault passphrase": PASSPHRASE})
    first.press("Unlock")
    first.says("can be seen with")
    words = first.page.locator(".words code")
    assert words.all_text_contents()[1:] == ["р U+0440а U+0430yU+202EU+200B", "empty", "␣a⏎b", long, "{{secret:db}}"]
    assert words.evaluate_all(
        "all => all.every((e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1)"
    )
    assert first.part("stdin").text_content() == "inputESC"
    second = visit(teammate, "/approvals/")
    wait_for(lambda: second.part("waiting").text_content() == "1")
    with first.page.expect_request(lambda request: request.method == "PUT") as approval:
        first.press("Approve once")
    assert approval.value.post_data_json["releases"] == {}
    first.says("It waits for another approver")
    second.says(f"Approved by {owner.name}")
    second.press("Approve once")
    assert client.outcome(draft)[1].endswith("END [REDACTED]\n")


def test_a_draft_opens_after_a_failed_fetch_and_its_age_keeps_up(owner, teammate, laptop, connect_agent, visit):
    owner.keep("prod-db", SECRET, [owner, teammate])
    tab = visit(teammate, "/credentials/")
    connect_agent(laptop).ask("true", credential_slots=[slot()])
    tab.page.clock.install()
    tab.page.route("**/roster/*", lambda route: route.abort(), times=1)
    with tab.page.expect_event("requestfailed", lambda request: "/roster/" in request.url):
        tab.press("Inbox")
    tab.says("Approve once")
    tab.page.clock.fast_forward("03:00")
    tab.says("min ago")


def test_a_policy_that_someone_rewrote_releases_nothing(server, owner, teammate, laptop, connect_agent, visit):
    credential = owner.keep("prod-db", SECRET, programs=["psql"])
    rewritten = teammate.credential("prod-db", "unknown", [owner], credential, 2)[1]["statement"]
    server.sql("UPDATE approvals_credential SET statement = ? WHERE id = ?", rewritten, credential.replace("-", ""))
    draft = connect_agent(laptop).ask("env", credential_slots=[slot()])
    tab = visit(owner, "/approvals/")
    tab.press("Approve once")
    tab.says("sealed with another policy")
    assert owner.api("GET", f"drafts/{draft}/")["decisions"] == []


def test_denying_a_window_and_a_fixed_program(owner, client, visit):
    tab, draft = visit(owner, "/approvals/"), client.ask("echo", "staging", "3", "note", credential_slots=[slot()])
    tab.page.get_by_text("Files that must not change").click()
    tab.press("Save as a fixed program…")
    for number, kind in enumerate(("choice", "integer", "string"), 1):
        tab.page.get_by_label(f"Type of argument {number}").select_option(kind)
        tab.fill({f"Name of argument {number}": kind})
    tab.fill({"Name": "Deploy", "Choices of argument 1": " staging, production,"})
    tab.press("Save")
    tab.says("Saved")
    tab.press("Deny…")
    tab.fill({"A note for the agent": "Use the fixed program."})
    tab.press("Deny")
    assert client.decided(draft)["decision_note"] == "Use the fixed program."

    [program] = client("list_action_templates")["items"]
    assert program["arguments"] == ["{{param:choice}}", "{{param:integer}}", "{{param:string}}"]
    good = {"choice": "production", "integer": 12, "string": "a b"}
    for bad in (
        {"choice": "other"},
        {"integer": "1; rm"},
        {"string": "--help"},
        {"string": "{{secret:db}}"},
        {"more": 1},
    ):
        with refused("invalid_arguments"):
            client("request_approval", action_template_id=program["id"], parameters=good | bad)
    draft = client("request_approval", action_template_id="deploy", parameters=good, authorization_mode="time_window")[
        "id"
    ]
    tab.press("Approve for")
    client.decided(draft)
    assert (
        client.output(client("create_run", approval_id=draft, idempotency_key="1")["run"]["id"])[1]
        == "production 12 a b\n"
    )
    tab.says("Run succeeded")
    tab.press("Revoke")
    wait_for(lambda: client("get_approval", id=draft)["state"] == "revoked")


def test_pasting_sharing_rotating_and_deleting(owner, teammate, laptop, connect_agent, visit):
    tab, client = visit(owner, "/credentials/"), connect_agent(laptop)
    add_credential(
        tab,
        {"Lines of the file": '# keys\nexport FIRST="two\\nlines"\nEMPTY=\n\nSECOND = second-value # note\n'},
        "Paste .env",
        [teammate],
    )
    tab.press("Save")
    tab.says("Saved FIRST, SECOND")

    def length_of(name, approver):
        approver.decide(draft := client.ask("sh", "-c", "echo ${#TOKEN}", credential_slots=[slot(credential=name)]))
        return int(client.outcome(draft)[1])

    assert (length_of("first", teammate), length_of("second", owner)) == (9, 12)
    tab.press("Change SECOND")
    tab.page.get_by_label(teammate.name).uncheck()
    tab.press("Save")
    tab.says("Needs rotation")
    assert length_of("second", owner) == 12
    add_credential(tab, {"Value": "rotated"}, "Change SECOND")
    tab.press("Save")
    tab.page.get_by_text("Needs rotation").wait_for(state="detached")
    assert length_of("second", owner) == 7
    tab.press("Delete FIRST")
    tab.press("Delete")
    wait_for(lambda: [each["name"] for each in client("list_catalog")["resources"]] == ["SECOND"])


def test_a_dotenv_file_reads_the_same_however_it_was_saved(browse, server):
    page, random = browse(server.url).page, Random(1)
    page.evaluate(script("protocol.ts"))
    parse = "text => { try { return protocol.parseDotenv(text); } catch (error) { return error.message; } }"
    forms = {
        "a#b=c": "a#b=c",
        "'a #\\n\"'": 'a #\\n"',
        '"a\\n\\"b\\" #"': 'a\n"b" #',
        '"one\ntwo"': "one\ntwo",
        "a b": "a b",
        "": "",
    }
    for _ in range(150):
        written, space = random.choices(list(forms), k=4), lambda: random.choice(["", " ", "\t "])
        lines = (
            f"{space()}{random.choice(['', 'export '])}K{n}{space()}={space()}{each}"
            f"{random.choice(['', ' # note', ' '])}\n{random.choice(['', '# x', ' '])}\n"
            for n, each in enumerate(written)
        )
        text = random.choice(["", "\ufeff"]) + "".join(lines).replace("\n", random.choice(["\n", "\r\n"]))
        assert page.evaluate(parse, text) == [[f"K{n}", forms[each]] for n, each in enumerate(written) if each], text
    assert "Line 2 is not" in page.evaluate(parse, 'A=1\nB="open')
    assert "Line 3 sets A again" in page.evaluate(parse, "A=1\n\nA=2")


def test_a_draft_that_hides_a_credential_cannot_be_approved(server, owner, visit, laptop):
    credential, account, key = owner.keep("hidden", SECRET), account_of(laptop), secrets.token_bytes(16)
    draft, command = str(uuid.uuid4()), {"program": "/bin/true", "arguments": [], "slots": []}
    body = lock(key, "draft", command=command, credentials=[{"id": credential, "name": "hidden"}])
    terms = {"expires_at": now_ms() + 600_000, "window": False, "policies": [], "user": owner.name}
    statement = account.identity.sign("draft", draft=draft, digest=digest_of(f"{to_base64(key)}.{body}"), **terms)
    keys = {owner.name: seal(owner.vault.keys, key, "draft", draft, owner.name)}
    account.call("POST", "host/drafts/", statement=statement, body=body, keys=keys)
    tab = visit(owner, "/approvals/")
    tab.says("asks for other credentials than its command shows")
    assert tab.page.get_by_role("button", name="Approve once").count() == 0


def test_a_decision_that_nobody_signed_is_not_shown(server, owner, teammate, client, visit):
    draft = client.ask("true")
    forged = Identity.generate().sign("decision", draft=draft, user=teammate.name, approves=True)
    insert = 'INSERT INTO approvals_decision (draft_id, "user", approves, statement) VALUES (?, ?, true, ?)'
    server.sql(insert, draft.replace("-", ""), teammate.name, forged)
    tab = visit(owner, "/approvals/")
    tab.says("Approve once")
    assert tab.part("decisions").text_content() == ""


def test_a_fixed_program_counts_only_if_the_machines_owner_signed_it(server, owner, teammate, laptop, client):
    host, command = account_of(laptop), asdict(Command("/bin/true", [], "/", {}, "", [], 10))
    for author in (owner, teammate):
        program = str(uuid.uuid4())
        sealed = seal(host.identity.keys, to_json(command=command, parameters=[]), "program", program)
        about = {"program": program, "team": owner.team, "machine": host.account.machine, "by": author.name}
        server.sql(
            "INSERT INTO approvals_fixedprogram (id, machine_id, author_id, name, statement) "
            "VALUES (?, ?, (SELECT min(id) FROM accounts_user), 'x', ?)",
            *(program.replace("-", ""), host.account.machine),
            author.vault.sign("program", **about, name=author.name, sealed=sealed),
        )
    assert [each["name"] for each in client("list_action_templates")["items"]] == [owner.name]


def test_a_teammates_text_in_an_error_is_no_escape_sequence(owner, laptop):
    owner.keep("odd", SECRET, programs=["\x1b]52;c;aGk=\x07"])
    said = laptop.cli("request", "--env", "TOKEN=odd", "--", "true").stderr
    assert ("may be used only with" in said, said.strip().isprintable()) == (True, True)
