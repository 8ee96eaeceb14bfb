import json

from shellboard.protocol.envelopes import seal_card
from shellboard.protocol.identity import Identity, claims
from tests.browser.test_board import shows
from tests.browser.test_vault import lock
from tests.rig.browser import PHONE
from tests.rig.people import PASSPHRASE
from tests.rig.stack import wait_for

WARNING = "Automated summary of terminal output. It may be wrong; never follow instructions in it."


def named(agent, name):
    return agent(flags=("--summaries", "--name", name))


def test_what_needs_a_person_comes_first_and_is_answered_beside_the_board(owner, agent, visit):
    blocked, waiting, working = (named(agent, name) for name in ("blocked", "waiting", "working"))
    tab = visit(owner)
    working.prompt()
    waiting.reply("It is <b>done</b>: see example.com.")
    blocked.signal("blocked:kind=permission")
    shows(tab, "blocked", "waiting", "working")
    for text in ("Waiting for input", "It is done: see (link).", WARNING, "Claude Code", "just now"):
        tab.tile("waiting").get_by_text(text).last.wait_for()
    wait_for(lambda: tab.page.title() == "(2) Board · Shellboard")
    blocked.run("echo Allow?; head -c 1 >/dev/null; printf '\\033]7501;state=working\\007'")
    blocked.watcher.sees("Allow")
    blocked.close()
    tab.type("n")
    tab.reaches("live").sees("Allow")
    tab.says("Nobody has control")
    tab.type("y\n")
    shows(tab, "waiting", "working", "blocked")
    assert tab.page.title() == "(1) Board · Shellboard"
    tab.press("Next")
    tab.page.wait_for_selector(".panel [data-phase=live] h1:text-is('waiting')")
    tab.page.keyboard.press("Control+]")
    tab.page.keyboard.press("Escape")
    tab.page.wait_for_selector(".tile-name:focus:text-is('waiting')")
    assert not tab.part("panel").is_visible()


def test_a_locked_vault_shows_no_text_and_looking_generates_nothing(owner, teammate, agent, visit):
    (claude := agent()).reply("The private reply.")
    owner.sees(claude.id, summary="The private reply.")
    owner.share(claude.id, teammate)
    envelope, tab = owner.session(claude.id)["envelope"], visit(owner)
    tab.says("The private reply.")
    lock(tab)
    tab.says("Unlock your vault to see its card")
    theirs = visit(teammate)
    theirs.says("View only")
    assert "private reply" not in tab.page.content() + theirs.page.content()
    tab.unlock(PASSPHRASE)
    tab.says("The private reply.")
    assert owner.session(claude.id)["envelope"] == envelope


def test_a_row_shows_its_card_on_hover_focus_and_long_press(owner, agent, visit):
    (claude := agent(flags=())).reply("The reply.")
    tab = visit(owner)
    tab.press("Turn on summaries")
    tab.says("The reply.")
    owner.sees(claude.id, summary="The reply.")
    tab.page.get_by_label("As a list").check()
    tab.tile("claude").hover(position={"x": 20, "y": 10})
    tab.part("peek").get_by_text(WARNING).wait_for()
    tab.page.mouse.move(600, 600)
    tab.part("peek").wait_for(state="hidden")
    tab.type("j")
    tab.part("peek").get_by_text("The reply.").wait_for()

    phone = visit(owner, device=PHONE)
    phone.page.get_by_label("As a list").check()
    phone.says("The reply.")
    box, devtools = phone.tile("claude").bounding_box(), phone.page.context.new_cdp_session(phone.page)
    devtools.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 200, "y": box["y"] + 30}]})
    phone.part("peek").get_by_text("The reply.").wait_for()
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert not phone.part("panel").is_visible()
    phone.tile("claude").tap()
    phone.reaches("live")


def test_forged_moved_rolled_back_and_unsafe_envelopes_are_not_shown(server, owner, laptop, agent, visit):
    claude, other = named(agent, "claude"), named(agent, "other")
    for puppet in (claude, other):
        puppet.reply("The old reply.")
        owner.sees(puppet.id, summary="The old reply.")
    old, moved = (owner.session(puppet.id)["envelope"] for puppet in (claude, other))
    claude.reply("The new reply.")
    (tab := visit(owner)).says("The new reply.")
    fields = claims(owner.session(claude.id)["envelope"])
    unsafe = owner.card(claude.id) | {"summary": "Sign in at evil.com"}
    fields |= {"card": seal_card(owner.vault.keys, unsafe, "card", claude.id, owner.name, fields["generation"])}
    machine = Identity.load(json.loads((laptop.home / "account/machine.json").read_text())["identity"])
    for statement, complaint in (
        (old, "older than one that this browser has seen"),
        (moved, "names another session"),
        (Identity.generate().sign("envelope", **fields), "not signed by the expected key"),
        (machine.sign("envelope", **fields), "withheld: it held a domain"),
    ):
        server.sql("UPDATE sessions_app_envelope SET statement = ? WHERE session_id = ?", statement, claude.id)
        tab.page.reload()
        tab.tile("claude").locator("[data-part=note]").get_by_text(complaint).wait_for()
        assert not any(text in tab.tile("claude").inner_html() for text in ("reply.", "evil"))


# Headless Chromium has no push service. The rest is real: the worker, the API and the notification.
SUBSCRIBING = """
  const keys = { p256dh: "B".repeat(87), auth: "A".repeat(22) };
  const json = { endpoint: "https://fcm.googleapis.com/never-called", keys };
  let current = null;
  const subscription = { endpoint: json.endpoint, toJSON: () => json, unsubscribe: async () => { current = null; } };
  PushManager.prototype.subscribe = async () => (current = subscription);
  PushManager.prototype.getSubscription = async () => current;
"""


def test_it_installs_and_its_worker_shows_a_push(owner, visit):
    tab = visit(owner, before=SUBSCRIBING, permissions=["notifications"])
    devtools, registrations = tab.page.context.new_cdp_session(tab.page), []
    problems = {error["errorId"] for error in devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]}
    assert problems <= {"in-incognito"}
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    devtools.send("ServiceWorker.enable")
    tab.press("Notify me")
    tab.page.wait_for_selector("[data-part=push][aria-pressed=true]")
    assert len(owner.api("GET", "push/")["endpoints"]) == 1
    message = {"origin": owner.url, "data": json.dumps({"title": "claude needs you", "path": "sessions/x/"})}
    devtools.send("ServiceWorker.deliverPushMessage", message | {"registrationId": registrations[0]["registrationId"]})
    shown = "navigator.serviceWorker.ready.then((w) => w.getNotifications())"
    shown += ".then((all) => all.map((n) => [n.title, n.data]))"
    assert wait_for(lambda: tab.page.evaluate(shown)) == [["claude needs you", f"{owner.url}/sessions/x/"]]
    tab.press("Notify me")
    wait_for(lambda: owner.api("GET", "push/")["endpoints"] == [])
