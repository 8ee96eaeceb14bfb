import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tests.rig.people import PASSWORD
from tests.rig.provider import Provider
from tests.rig.stack import wait_for


def sign_in(tab, person):
    tab.fill({"Username": person.name, "Password": PASSWORD})
    tab.press("Sign in")


def test_the_admin_site_asks_for_the_same_password_and_second_factor(owner, visit, browse):
    tab = visit(owner.sign_in_again(), "/accounts/2fa/totp/activate/", unlock=False)
    authenticator = TOTP(base64.b32decode(tab.page.locator("#authenticator_secret").input_value()), 6, SHA1(), 30)
    tab.page.locator("[name=code]").fill(authenticator.generate(time.time()).decode())
    tab.press("Activate")
    tab.says("Authenticator app activated")
    fresh = browse(f"{owner.url}/admin/")
    sign_in(fresh, owner)
    fresh.page.wait_for_url("**/2fa/authenticate/")
    assert "/accounts/login/" in fresh.page.request.get(f"{owner.url}/admin/", max_redirects=0).headers["location"]
    fresh.page.locator("[name=code]").fill(authenticator.generate(time.time() + 30).decode())
    fresh.page.keyboard.press("Enter")
    fresh.page.wait_for_url("**/admin/")
    fresh.says("Audit log")


def test_a_passkey_signs_in(owner, visit):
    tab = visit(owner.sign_in_again(), "/accounts/2fa/webauthn/add/", unlock=False)
    tab.add_authenticator()
    tab.page.locator("[name=passwordless]").check()
    tab.press("Add")
    tab.says("Security key added")
    tab.press(f"Account of {owner.name}")
    tab.press("Sign out")
    tab.page.wait_for_url("**/accounts/login/")
    tab.press("Use a passkey")
    tab.says("No sessions yet")


def test_a_provider_signs_people_in_but_is_no_way_around_invitations(own_server, browse, cleanup):
    provider = Provider()
    cleanup(provider.shutdown)
    server = own_server(**provider.settings)
    uninvited = browse(server.url)
    uninvited.press("Continue with Company")
    uninvited.says("Sign-up is by invitation")
    first = browse(wait_for(lambda: re.search(r"(\S+/setup#\S+)\n", server.log.read_text()))[1])
    first.press("Continue with Company")
    first.says("Create your vault")
    assert server.sql("SELECT username, is_superuser FROM accounts_user") == [("federated", 1)]
    again = browse(server.url)
    again.press("Continue with Company")
    again.says("Create your vault")
    assert "Traceback" not in server.log.read_text()
