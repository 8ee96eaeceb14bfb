"""A server that puts keys of its own into its database. The browser notices, and seals or signs nothing for them."""

from shellboard.protocol.identity import Identity, claims, seal
from shellboard.protocol.lockbox import handle_of, lock, to_code
from tests.rig.people import PASSPHRASE, Login
from tests.rig.stack import BASH

CAUGHT = "does not check out"
USER = "(SELECT id FROM accounts_user WHERE username = ?)"


def test_a_swapped_vault_locks_and_does_not_open(server, owner, visit):
    tab, false = visit(owner), Identity.generate()
    wraps = claims(owner.api("GET", "me/")["vault"]["wraps"])
    wraps["passphrase"]["box"] = lock(b"a guess", "vault-wrap", secret=false.secret, keys=false.keys)
    statement = false.sign("vault", **wraps)
    server.sql(
        f"UPDATE accounts_vault SET keys = ?, wraps = ? WHERE user_id = {USER}", false.keys, statement, owner.name
    )
    tab.page.reload()
    tab.says("The server has another vault for you")
    tab.press("Unlock vault")
    tab.fill({"Vault passphrase": PASSPHRASE})
    tab.press("Unlock")
    tab.says("not your vault's passphrase")


def test_a_swapped_machine_is_not_linked(server, owner, machine, visit, cleanup):
    login = Login(machine)
    cleanup(login.process.kill)
    offer = lock(b"a guess", "link-offer", name="laptop", keys=Identity.generate().keys)
    server.sql("UPDATE accounts_linkrequest SET offer = ? WHERE id = ?", offer, handle_of(login.secret, "link"))
    visit(owner, login.link.removeprefix(server.url)).says(CAUGHT)
    assert owner.rows("machines/") == []


def test_keys_from_a_swapped_machine_open_no_terminal(server, owner, laptop, visit):
    session_id, false = laptop.run(*BASH)["session_id"], Identity.generate()
    fragment = owner.link_to(session_id).partition("#")[2].encode()
    ids = {"session": session_id, "epoch": 0, "user": owner.name}
    grant = false.sign("keys", **ids, sealed=seal(owner.vault.keys, fragment, "keys", *ids.values()))
    server.sql("UPDATE sessions_app_keygrant SET statement = ? WHERE session_id = ?", grant, session_id)
    tab = visit(owner, f"/sessions/{session_id}/")
    tab.says("the keys statement is not signed by the expected key")
    certificate = false.sign("machine", keys=false.keys, team=owner.team, name="laptop")
    server.sql(f"UPDATE accounts_machine SET certificate = ? WHERE user_id = {USER}", certificate, owner.name)
    tab.page.reload()
    tab.says("the machine statement is not signed by the expected key")


def test_a_swapped_teammate_gets_no_share(server, owner, teammate, laptop, visit):
    session_id = laptop.run(*BASH)["session_id"]
    teammate.vault = Identity.generate()
    server.sql(f"UPDATE accounts_vault SET keys = ? WHERE user_id = {USER}", teammate.vault.keys, teammate.name)
    tab = visit(owner)
    tab.press("Manage bash")
    tab.page.get_by_role("button", name="Share", exact=True).click()
    tab.says("names another keys")  # the browser signed for the roster's key, not the server's
    forged = teammate.entry(teammate, "member")
    team = owner.team.replace("-", "")
    server.sql("INSERT INTO accounts_rosterentry (team_id, number, statement) VALUES (?, 3, ?)", team, forged)
    tab.press("Share")
    tab.says("not signed by an admin")
    assert owner.session(session_id)["shares"] == []


def test_a_swapped_newcomer_is_not_put_on_the_roster(server, owner, new_person, visit):
    newcomer, (secret, invitation) = new_person(), owner.invite()
    newcomer.accept(secret)
    answer = lock(b"a guess", "invitation-answer", user=newcomer.name, keys=Identity.generate().keys)
    server.sql("UPDATE accounts_invitation SET answer = ? WHERE id = ?", answer, invitation)
    visit(owner).says(CAUGHT)
    assert list(owner.roster().members) == [owner.name]


def test_a_roster_that_was_cut_short_is_refused(server, owner, teammate, laptop, visit):
    laptop.run(*BASH)
    tab = visit(owner, f"/teams/{owner.team}/")
    tab.page.get_by_label(f"Role of {teammate.name}").select_option("admin")
    tab.says("is now an admin")
    tab.press("Invite someone")
    tab.page.get_by_role("button", name="Make a link").click()
    tab.says("Send them this link")
    server.sql("DELETE FROM accounts_rosterentry WHERE team_id = ? AND number = 3", owner.team.replace("-", ""))
    tab.page.reload()
    tab.says("leaves out entries")


def test_a_name_that_returns_with_other_keys_needs_a_persons_word(owner, teammate, visit):
    owner.api("DELETE", f"teams/{owner.team}/members/{teammate.name}/")
    teammate.sign_in_again().api("DELETE", "vault/")
    teammate.create_vault().accept(owner.invite()[0])
    tab = visit(owner, f"/teams/{owner.team}/")
    tab.press("Add to the roster")
    tab.says("was on this roster before")
    assert not owner.roster().has(teammate.name, teammate.vault.keys)
    tab.press("Confirm")
    tab.page.get_by_label(f"Role of {teammate.name}").wait_for()
    assert owner.roster().has(teammate.name, teammate.vault.keys)


def test_an_older_pin_of_the_teams_root_is_refused(server, owner, visit):
    newer = owner.vault.sign("team", team=owner.team, root=owner.root, counter=2)
    pin = f"UPDATE accounts_membership SET pin = ? WHERE user_id = {USER}"
    server.sql(pin, newer, owner.name)
    tab = visit(owner, "/teams/")
    tab.press("Invite someone")
    tab.page.get_by_role("button", name="Make a link").click()
    tab.says("Send them this link")
    server.sql(pin, owner.pin(), owner.name)
    tab.page.reload()
    tab.says("older than one that this browser has seen")


def test_a_set_up_link_links_no_machine_unasked_once_there_is_a_vault(server, owner, machine, visit, cleanup):
    cleanup((login := Login(machine)).process.kill)
    tab = visit(owner)
    tab.page.route("**/tickets/", lambda route: route.fulfill(json={"offer": None}))
    tab.page.goto(f"{server.url}/setup#{'0' * 32}~{login.code}")
    tab.says("Link laptop")
    assert owner.rows("machines/") == []


def test_an_invitation_with_another_root_for_a_known_team_is_no_plain_join(server, owner, teammate, visit):
    owner.root, owner.team_name = Identity.generate().keys, "Hackathon"
    tab = visit(teammate, f"/join#{to_code(owner.invite()[0])}")
    tab.says("Trust new keys for a team that you know?")


def test_a_teammates_machine_cannot_sign_for_a_session_that_was_seen(server, owner, teammate, laptop, visit):
    session_id = laptop.run(*BASH)["session_id"]
    tab, false = visit(owner, f"/sessions/{session_id}/").reaches("live"), Identity.generate()
    certificate = teammate.vault.sign("machine", keys=false.keys, team=owner.team, name="laptop")
    server.sql(
        f"UPDATE accounts_machine SET certificate = ?, user_id = {USER} WHERE user_id = {USER}",
        *(certificate, teammate.name, owner.name),
    )
    tab.page.reload()
    tab.says("the session was on another person's machine")
