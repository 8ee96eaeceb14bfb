from shellboard.protocol.lockbox import to_code
from tests.browser.test_first_minute import confirm_recovery_key, create_vault
from tests.rig.browser import Tab
from tests.rig.people import PASSPHRASE, PASSWORD, Login, Remote
from tests.rig.stack import BASH, wait_for

NEW = "another passphrase entirely"
STORED_KEYS = """() => new Promise((resolve) => {
  const opening = indexedDB.open("shellboard/vault");
  opening.onsuccess = () => {
    const reading = opening.result.transaction("keys").objectStore("keys").getAll();
    reading.onsuccess = () => resolve(reading.result.flatMap((k) => [k.sealing.extractable, k.signing.extractable]));
  };
})"""


def lock(tab):
    with tab.page.expect_navigation():
        tab.press("Lock vault")


def open_with(tab, passphrase):
    tab.fill({"Vault passphrase": passphrase})
    tab.press("Unlock")


def terminal_in_another_tab(tab, person, machine):
    other = Tab(tab.page.context)
    other.page.goto(f"{person.url}/sessions/{machine.run(*BASH)['session_id']}/")
    other.reaches("live").type("echo $((6 * 7))\n")
    other.sees("^42$")
    return other


def test_a_vault_counts_only_once_its_recovery_key_is_confirmed(server, visit):
    person = Remote(server.url).sign_up()
    tab = visit(person, unlock=False)
    for first, again, problem in (("short", "short", "12 characters"), (PASSPHRASE, NEW, "differ")):
        tab.fill({"Vault passphrase": first, "Once more": again})
        tab.press("Continue")
        tab.page.get_by_role("alert").filter(has_text=problem).wait_for()
    tab.fill({"Once more": PASSPHRASE})
    tab.press("Continue")
    tab.press("I have saved it")
    tab.fill({"Recovery key": "A" * 26})
    tab.press("Confirm")
    tab.says("That is not the recovery key")
    assert person.api("GET", "me/")["vault"] is None
    tab.press("Show it again")
    confirm_recovery_key(tab)
    tab.says("Name your team")
    assert person.api("GET", "me/")["vault"]
    assert tab.page.evaluate(STORED_KEYS) == [False, False]


def test_locking_drops_keys_and_screens_in_every_tab_and_unlocking_brings_them_back(owner, laptop, visit):
    tab = visit(owner)
    other = terminal_in_another_tab(tab, owner, laptop)
    lock(tab)
    other.says("Your vault is locked")
    assert (other.text(), tab.page.evaluate(STORED_KEYS)) == ("", [])
    tab.press("Unlock vault")
    open_with(tab, "not the passphrase")
    tab.says("not your vault's passphrase")
    open_with(tab, f"{PASSPHRASE} ")
    other.reaches("live").sees("^42$")


def test_signing_out_drops_the_keys_in_every_tab(owner, laptop, visit):
    tab = visit(owner)
    other = terminal_in_another_tab(tab, owner, laptop)
    tab.press(f"Account of {owner.name}")
    tab.press("Sign out")
    other.page.wait_for_url("**/accounts/login/**")
    tab.page.wait_for_url("**/accounts/login/**")  # with ?next=, if its socket heard of it first
    wait_for(lambda: tab.page.evaluate(STORED_KEYS) == [])


def test_a_long_idle_time_locks_the_vault(owner, visit):
    tab = visit(owner, unlock=False)
    tab.page.clock.install()
    tab.page.reload()
    tab.unlock(PASSPHRASE)
    tab.page.clock.fast_forward("12:02:00")
    tab.page.wait_for_selector("body[data-vault=locked]")
    assert tab.page.evaluate(STORED_KEYS) == []


def test_a_decryption_under_way_when_the_vault_locks_shows_nothing(owner, laptop, visit):
    session_id = laptop.run("sh", "-c", "echo the-marker; sleep 900")["session_id"]
    owner.link_to(session_id)
    tab = visit(owner)
    other = Tab(tab.page.context)
    # Each decryption ends only once the lock has come, and the page is watched until it is gone.
    other.page.add_init_script("""
      const decrypt = crypto.subtle.decrypt.bind(crypto.subtle);
      const locked = new Promise((resolve) => addEventListener("beforeunload", resolve));
      crypto.subtle.decrypt = (...all) => { window.isDecrypting = true; return locked.then(() => decrypt(...all)); };
      new MutationObserver(() => document.querySelector(".xterm") && localStorage.setItem("shown", "yes"))
        .observe(document, { subtree: true, childList: true });
    """)
    other.page.goto(f"{owner.url}/sessions/{session_id}/")
    wait_for(lambda: other.page.evaluate("window.isDecrypting"))
    lock(tab)
    other.says("Your vault is locked")
    assert other.page.evaluate("localStorage.getItem('shown')") is None


def test_changing_the_passphrase_and_the_recovery_key_ends_the_old_ones(owner, visit):
    tab = visit(owner, "/vault/")
    tab.press("Change passphrase")
    open_with(tab, PASSPHRASE)
    tab.fill({"New passphrase": NEW, "Once more": NEW})
    tab.press("Change")
    tab.says("Your passphrase is changed")
    tab.press("Replace key")
    open_with(tab, PASSPHRASE)
    tab.says("not your vault's passphrase")
    open_with(tab, NEW)
    key = confirm_recovery_key(tab)
    tab.says("Your recovery key is replaced")
    lock(tab)
    tab.press("Unlock vault")
    tab.page.get_by_text("Use your recovery key").click()
    tab.fill({"Recovery key": to_code(owner.recovery_key), "New passphrase": PASSPHRASE, "Once more": PASSPHRASE})
    tab.press("Recover")
    tab.says("not this vault's recovery key")
    tab.fill({"Recovery key": key})
    tab.press("Recover")
    tab.page.wait_for_selector("body[data-vault=unlocked]")
    lock(tab)
    tab.unlock(PASSPHRASE)
    assert owner.api("GET", "me/")["vault"]["keys"] == owner.vault.keys


def test_a_passkey_unlocks_the_vault_until_it_is_removed(owner, visit):
    tab = visit(owner, "/vault/")
    tab.add_authenticator()
    tab.press("Add a passkey")
    open_with(tab, PASSPHRASE)
    tab.fill({"Name": "Desk key"})
    tab.press("Add")
    tab.says("Desk key")
    lock(tab)
    tab.press("Unlock vault")
    tab.page.get_by_role("button", name="Use a passkey").click()
    tab.page.wait_for_selector("body[data-vault=unlocked]")
    tab.press("Remove Desk key")
    tab.page.get_by_role("button", name="Remove", exact=True).click()
    tab.page.get_by_text("Desk key").wait_for(state="detached")
    lock(tab)
    tab.press("Unlock vault")
    tab.says("Vault passphrase")
    assert not tab.part("passkey").is_visible()


def test_after_a_reset_an_owner_starts_over_and_links_again(owner, laptop, visit):
    session_id = laptop.run(*BASH)["session_id"]
    tab = visit(owner, "/vault/")
    tab.press("Sign in again to reset")
    tab.fill({"Password": PASSWORD})
    tab.press("Confirm")
    tab.press("Reset vault…")
    tab.says("Your machines are revoked")
    tab.fill({"Type “reset” to go on": "Reset"})
    tab.press("Reset vault")
    create_vault(tab)
    tab.press("See what to do")
    tab.press("Start the roster again")
    tab.page.get_by_role("button", name="Start again").click()
    tab.says("Invite someone")
    assert "revoked" in laptop.cli("whoami").stdout
    login = Login(laptop)
    tab.press("Machines")
    tab.fill({"Code": f"{login.code.lower()}\u00a0"})
    tab.press("Continue")
    tab.press("Link machine")
    assert login.finish() == 0
    tab.tile("bash").wait_for()
    tab.page.goto(f"{owner.url}/sessions/{session_id}/")
    tab.reaches("live")
