from tests.rig.people import PASSPHRASE
from tests.rig.stack import BASH, wait_for


def start(machine, name, *command):
    return machine.run(*command or BASH, flags=("--name", name))["session_id"]


def shows(tab, *names):
    wait_for(lambda: tab.tile_names() == list(names), tab.tile_names)


def test_the_board_follows_sessions_live_and_cleans_up(owner, laptop, visit):
    tab = visit(owner)
    tab.says("shellboard claude")
    first, hostile = start(laptop, "first"), "<img src=x onerror=alert(1)>"
    start(laptop, hostile)
    shows(tab, hostile, "first")
    laptop.cli("kill", first)
    tab.page.locator("[data-group=over]").get_by_text("first").wait_for()
    tab.press("Clean up")
    tab.press("Clean up")
    shows(tab, hostile)


def test_search_filters_and_the_keyboard(owner, teammate, laptop, new_machine, visit):
    for name in ("api tests", "web build"):
        start(laptop, name)
    teammate.share(start(teammate.link(new_machine(owner.url), "desk"), "their build"), owner)
    tab = visit(owner)
    shows(tab, "their build", "web build", "api tests")
    tab.type("/ BUILD  laptop")
    shows(tab, "web build")
    tab.fill({"Search sessions": ""})
    tab.page.get_by_label("Owner").select_option("shared")
    shows(tab, "their build")
    tab.page.get_by_label("State").select_option("over")
    tab.says("Nothing matches")
    tab.page.reload()
    shows(tab, "their build", "web build", "api tests")
    tab.type("vjjjk")
    tab.page.keyboard.press("ArrowDown")
    tab.page.wait_for_selector("[data-view=list] .tile-name:focus:text-is('api tests')")
    tab.type("m")
    tab.fill({"Name": "  api\tchecks "})
    tab.press("Rename")
    tab.says("Renamed")
    tab.press("Close")
    shows(tab, "their build", "web build", "api checks")
    tab.page.keyboard.press("Enter")
    tab.reaches("live").says("api checks")


def test_a_toggle_grants_one_consent_after_asking_for_the_vault(server, owner, laptop, visit):
    session = laptop.run(*BASH)
    [(row,)] = server.sql(
        "SELECT id FROM sessions_app_consent WHERE session_id = ? AND kind = 'agent_access'", session["session_id"]
    )
    tab = visit(owner, unlock=False)
    owner.post_form("/admin/sessions_app/consent/", action="ask", _selected_action=row, index=0)
    tab.says("Consent requested")
    tab.press("Manage bash")
    tab.says("asks you to turn this on")
    tab.page.get_by_role("switch", name="Agent access").click()
    tab.fill({"Vault passphrase": PASSPHRASE})
    tab.press("Unlock")
    wait_for(
        lambda: laptop.row(session)["consents"] == {"summaries": False, "daily_briefing": False, "agent_access": True}
    )
    tab.page.get_by_text("asks you to turn this on").wait_for(state="hidden")
    tab.page.get_by_role("switch", name="Agent access").click()
    wait_for(lambda: not any(laptop.row(session)["consents"].values()))


def test_an_open_terminal_follows_new_keys_and_a_handover(owner, teammate, laptop, visit):
    session_id = start(laptop, "job")
    owner.share(session_id, teammate)
    mine, theirs = (visit(person, f"/sessions/{session_id}/").reaches("live") for person in (owner, teammate))
    theirs.says("View only")
    theirs.says(f"{owner.name}'s laptop")
    laptop.cli("link", session_id, "--rotate")
    mine.page.reload()
    mine.reaches("live").type("echo $((6 * 7))\n")
    theirs.sees("^42$")
    mine.press("Menu")
    mine.press("Share and consents…")
    mine.page.get_by_role("button", name="Hand over…").click()
    mine.page.get_by_role("button", name="Hand over", exact=True).click()
    mine.says("You no longer have access")
    theirs.page.wait_for_selector("[data-phase=live][data-access=type]")
    theirs.type("echo $((7 * 7))\n")
    theirs.sees("^49$")


def test_the_team_page_changes_roles_removes_and_hands_over(owner, teammate, new_person, visit):
    third = owner.add(new_person(), "viewer")
    tab, theirs = visit(owner, "/teams/"), visit(third, "/teams/", unlock=False)
    tab.press(f"Remove {third.name}")
    tab.press("Remove")
    theirs.says("Your vault is locked")  # with no team left, they are led to make one
    wait_for(lambda: third.name not in owner.roster().members)
    tab.press(f"Make owner: {teammate.name}")
    tab.press("Hand over")
    tab.says("Leave")
    assert owner.roster().members[teammate.name].role == "owner"


def test_the_machines_page_revokes(owner, laptop, visit):
    tab = visit(owner, "/machines/", unlock=False)
    tab.says("last seen")
    tab.press("Revoke laptop")
    tab.press("Revoke")
    tab.says("No machine is linked yet")
    assert "revoked" in laptop.cli("whoami").stdout


def test_one_change_among_a_thousand_sessions_touches_one_tile(server, owner, laptop, visit):
    session_id = start(laptop, "real")
    server.copy_session(session_id, 999)
    tab = visit(owner)
    wait_for(lambda: len(tab.tile_names()) == 1000)
    tab.page.evaluate("""() => {
      window.touched = new Set();
      const note = (record) => touched.add(record.target.closest(".tile")?.dataset.id ?? "the list");
      const observer = new MutationObserver((records) => records.forEach(note));
      document.querySelectorAll(".tiles").forEach((e) => observer.observe(e, { subtree: true, childList: true }));
    }""")
    owner.api("PUT", f"sessions/{session_id}/", name="renamed")
    tab.tile("renamed").wait_for()
    assert tab.page.evaluate("[...touched]") == [session_id]
