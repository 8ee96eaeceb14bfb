"""Every page and dialog, on a light desktop and a dark phone. SCREENSHOTS names a folder for pictures."""

import os
import re

import pytest

from shellboard.protocol.lockbox import to_code
from tests.rig.browser import DESKTOP, PHONE
from tests.rig.people import PASSPHRASE, Login, Remote
from tests.rig.stack import BASH, ROOT

AXE = (ROOT / "node_modules/axe-core/axe.min.js").read_text()
LOOKS = {"desktop-light": (DESKTOP, "light"), "phone-dark": (PHONE, "dark")}
ADMIN = "accounts/team accounts/membership accounts/invitation accounts/machine accounts/auditevent"
ADMIN += " sessions_app/session sessions_app/consent approvals/credential approvals/draft"


@pytest.fixture(params=LOOKS)
def look(request):
    device, scheme = LOOKS[request.param]
    return {"device": device, "color_scheme": scheme}


@pytest.fixture
def check(look):
    problems = []

    def inspect(tab, name):
        page = tab.page
        page.evaluate(AXE)
        for violation in page.evaluate("axe.run({ preload: false })")["violations"]:
            if violation["impact"] in ("serious", "critical"):
                problems.append((name, violation["id"], [node["html"][:120] for node in violation["nodes"][:3]]))
        if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
            problems.append((name, "is wider than the screen"))
        for scheme in ("light", "dark") if (folder := os.environ.get("SCREENSHOTS")) else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(
                path=f"{folder}/{page.viewport_size['width']}-{scheme}-{re.sub('[^a-z0-9]+', '_', name)}.png"
            )
        page.emulate_media(color_scheme=look["color_scheme"])

    yield inspect
    assert problems == []


def test_the_way_in(server, owner, browse, visit, look, check):
    tab = browse(f"{server.url}/join#{to_code(owner.invite()[0])}", **look)
    tab.says("has invited you")
    check(tab, "invitation")
    for path in ("/accounts/login/", "/accounts/signup/", "/accounts/inactive/", "/nowhere", "/join#cut"):
        tab.page.goto(server.url + path)
        check(tab, path)
    tab = visit(Remote(server.url).sign_up(), unlock=False, **look)
    tab.fill({"Vault passphrase": PASSPHRASE, "Once more": PASSPHRASE})
    check(tab, "create vault")
    tab.press("Continue")
    key = tab.part("code").text_content()
    check(tab, "recovery key")
    tab.press("I have saved it")
    tab.fill({"Recovery key": key})
    check(tab, "confirm recovery key")
    tab.press("Confirm")
    tab.says("Name your team")
    check(tab, "create team")
    tab.page.goto(f"{server.url}/admin/")
    check(tab, "forbidden")


def test_the_board_and_its_terminal(owner, teammate, laptop, new_person, visit, look, check):
    owner.add(new_person())
    check(tab := visit(owner, **look), "empty board")
    session_id = laptop.run(*BASH, flags=("--name", "api server", "--summaries"))["session_id"]
    laptop.run(*BASH, flags=("--name", "a migration with a very long name that will not fit on a tile"))
    laptop.cli("run", "--name", "nightly build", "--", "sh", "-c", "exit 2")
    owner.share(session_id, teammate)
    tab.says("Shared with")
    check(tab, "board")
    tab.page.get_by_label("As a list").check()
    check(tab, "list")
    tab.press("Manage api server")
    tab.says("Unshare")
    check(tab, "manage")
    tab.page.goto(f"{owner.url}/sessions/{session_id}/")
    check(tab.reaches("live"), "terminal")
    tab = visit(teammate, f"/sessions/{session_id}/", unlock=False, **look)
    tab.says("Your vault is locked")
    check(tab, "locked terminal")
    tab.press("Unlock")
    tab.says("Vault passphrase")
    check(tab, "unlock")
    tab.page.get_by_text("Use your recovery key").click()
    check(tab, "recover")


def test_the_account_and_team_pages(owner, teammate, laptop, new_machine, visit, look, check, cleanup):
    owner.invite(note="The new tester")
    owner.consent(laptop.run(*BASH)["session_id"], "daily_briefing")
    tab = visit(owner.sign_in_again(), **look)
    factors = ["", "totp/activate/", "webauthn/", "webauthn/add/", "recovery-codes/generate/"]
    accounts = ["delete/", "password/change/", "reauthenticate/", "logout/", *(f"2fa/{page}" for page in factors)]
    for path in ("/machines/", "/briefing/", *(f"/accounts/{page}" for page in accounts), "/vault/", "/teams/"):
        tab.page.goto(owner.url + path)
        check(tab, path)
    tab.press("Invite someone")
    tab.says("Who is it for?")
    check(tab, "invite")
    tab.page.goto(f"{owner.url}/vault/")
    tab.press("Reset vault…")
    check(tab, "reset")
    cleanup((login := Login(new_machine(owner.url), "build-box")).process.kill)
    tab.page.goto(login.link)
    tab.says("Link build-box?")
    check(tab, "link")


def test_the_admin_site(owner, teammate, laptop, visit, look, check):
    owner.invite(note="The new tester")
    owner.share(laptop.run(*BASH, flags=("--summaries",))["session_id"], teammate)
    tab = visit(owner, unlock=False, **look)
    for page in ("", "accounts/", f"accounts/team/{owner.team}/change/", *(f"{page}/" for page in ADMIN.split())):
        tab.page.goto(f"{owner.url}/admin/{page}")
        check(tab, f"admin {page.replace(owner.team, '')}")


def test_cards(owner, agent, laptop, visit, look, check):
    work = {
        "api": ("Migrate invoices to UUID keys", "blocked", "The migration is written. It rewrites 3 tables."),
        "parser": ("Fix the date parser", "done", "I fixed `parse.py` so it accepts leap days. All 12 tests pass."),
        "web": ("Dark mode for the settings page", "working", "The colours now come from tokens. Charts are next."),
        "docs": ("Rewrite the install guide", "working", "The guide has three steps now, and each was run."),
    }
    for (folder, (title, signal, reply)), branch in zip(
        work.items(), ("uuid-keys", "leap-days", "dark-mode", "main"), strict=True
    ):
        (repository := laptop.home / "src" / folder / ".git").mkdir(parents=True)
        (repository / "HEAD").write_text(f"ref: refs/heads/{branch}")
        claude = agent(cwd=repository.parent)
        claude.write(type="ai-title", aiTitle=title)
        claude.reply(reply)
        owner.sees(claude.id, title=title)
        claude.signal(signal)
    laptop.cli("run", "--summaries", "--name", "tests", "--", "sh", "-c", "echo 2 failed, 310 passed in 41s; exit 1")
    laptop.run(*BASH)
    (tab := visit(owner, **look)).says("310 passed")
    check(tab, "cards")
    tab.page.get_by_label("As a list").check()
    tab.page.locator(".tile").first.hover()
    check(tab, "card rows")
    tab.page.get_by_label("As a board").check()
    tab.press("claude")
    check(tab.reaches("live"), "panel")


def test_approvals(owner, teammate, laptop, connect_agent, visit, look, check):
    check(tab := visit(owner, "/approvals/", **look), "empty inbox")
    owner.keep("prod-db", "a-password", [owner, teammate], programs=["psql", "echo"])
    client, slot = connect_agent(laptop), {"name": "db", "credential_id": "prod-db", "injection": "environment"}
    slots = [slot | {"environment_variable": "PGPASSWORD"}]
    done = client.ask("echo", "12 rows", name="Count the invoices", credential_slots=slots)
    owner.decide(done)
    client.outcome(done)
    query = "ALTER TABLE invoices ADD COLUMN uuid uuid;\nDROP TABLE іnvoices_old\u200b;"
    more = {"reason": "The migration needs this column before the backfill.", "authorization_mode": "time_window"}
    client.ask("psql", "-h", "db.internal", "-c", query, name="Migrate invoices", credential_slots=slots, **more)
    tab.says("Migrate invoices")
    tab.page.get_by_text("Run succeeded").click()
    tab.page.locator(".output", has_text="12 rows").wait_for()
    tab.page.evaluate("scrollTo(0, 0)")
    check(tab, "inbox")
    tab.page.get_by_text("Files that must not change").first.click()
    tab.press("Save as a fixed program…")
    tab.page.get_by_label("Type of argument 2").select_option("choice")
    check(tab, "fixed program")
    tab.page.goto(f"{owner.url}/credentials/")
    check(tab, "credentials")
    tab.press("Change prod-db")
    tab.says("to rotate it")
    check(tab, "credential")
