"""A new server, from its set-up link to a teammate who is cut off, with only what a person sees."""

import re
import subprocess

from tests.rig.people import PASSPHRASE, PASSWORD
from tests.rig.stack import SHELLBOARD, free_port, wait_for


def create_account(tab, name):
    tab.fill({"Username": name, "Password": PASSWORD, "Password (again)": PASSWORD})
    tab.press("Create account")


def create_vault(tab):
    tab.fill({"Vault passphrase": PASSPHRASE, "Once more": PASSPHRASE})
    tab.press("Continue")
    return confirm_recovery_key(tab)


def confirm_recovery_key(tab):
    key = tab.part("code").text_content()
    tab.press("I have saved it")
    tab.fill({"Recovery key": f" {key.lower().replace('-', ' ')} "})
    tab.press("Confirm")
    return key


def test_set_up_invite_share_type_and_unshare(new_machine, cleanup, browse):
    machine = new_machine(f"http://localhost:{free_port()}")
    log = machine.home / "serve.log"
    with log.open("w") as output:
        command = [SHELLBOARD, "serve", "--shell"]
        server = subprocess.Popen(command, env=machine.environment, cwd=machine.home, stdout=output, stderr=output)
    cleanup(lambda: (server.kill(), server.wait()))
    link = wait_for(lambda: re.search(r"(\S+/setup#\S+)\n", log.read_text()), log.read_text)[1]

    first = browse(link)
    create_account(first, "first")
    create_vault(first)
    first.fill({"Team name": "Platform"})
    first.press("Create team")
    first.tile("sh").get_by_text("Online").wait_for()
    browse(link).says("This link has been used")

    first.press("Team")
    first.press("Invite someone")
    first.page.get_by_role("button", name="Make a link").click()
    second = browse(first.part("link").text_content())
    first.press("Done")
    second.says("first has invited you, as member")
    second.press("Create an account")
    create_account(second, "second")
    create_vault(second)
    second.press("Join")
    second.says("No sessions yet")
    first.page.get_by_label("Role of second").wait_for()

    first.press("Board")
    first.press("Manage sh")
    first.page.get_by_label("Access", exact=True).select_option("type")
    first.press("Share")
    second.press("sh")
    second.reaches("live").type("echo $((6 * 7))\n")
    second.sees("^42$")

    first.press("Unshare with second")
    second.says("You no longer have access")
    assert second.text() == ""
    first.press("Close")
    first.press("sh")
    first.reaches("live").sees("^42$")
    assert "Traceback" not in log.read_text()
