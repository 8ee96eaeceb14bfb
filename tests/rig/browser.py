"""Chromium, and the terminal page in it."""

import os
import re
import shutil
import subprocess
from functools import cache

from tests.rig.stack import PATIENCE, ROOT, wait_for

PHONE = {
    "viewport": {"width": 390, "height": 780},
    "is_mobile": True,
    "has_touch": True,
    "device_scale_factor": 2,
}
DESKTOP = {"viewport": {"width": 1200, "height": 760}}
_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
_TERMINAL = "document.querySelector('[data-part=screen]')?.terminal"


def launch(playwright):
    """Chromium from CHROMIUM or the PATH, else the one that Playwright installed."""
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    # A name for this machine that a browser does not count as localhost.
    rules = "--host-resolver-rules=MAP board.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE localhost"
    return playwright.chromium.launch(executable_path=found, args=[*_QUIET, "--no-proxy-server", rules])


@cache
def script(name):
    """A test's TypeScript, bundled with the product's."""
    command = [ROOT / "node_modules/.bin/esbuild", ROOT / "tests/scripts" / name, "--bundle"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Tab:
    def __init__(self, context):
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: "Content Security" in m.text and self.errors.append(m.text))

    def part(self, name):
        return self.page.locator(f"[data-part={name}]")

    def terminal(self, expression):
        return self.page.evaluate(f"(() => {{ const t = {_TERMINAL}; return t && ({expression}); }})()")

    def lines(self):
        """Scrollback and screen."""
        line = "t.buffer.active.getLine(row).translateToString(true).trimEnd()"
        return self.terminal(f"Array.from({{length: t.buffer.active.length}}, (_, row) => {line})") or []

    def text(self):
        return "\n".join(self.lines()[-(self.terminal("t.rows") or 1) :]).rstrip("\n")

    def sees(self, pattern):
        return wait_for(lambda: re.search(pattern, self.text(), re.MULTILINE), self.text)

    def says(self, text):
        self.page.get_by_text(text).locator("visible=true").first.wait_for()

    def press(self, name):
        """The button or link of that name, in the topmost dialog if one is open."""
        self.page.wait_for_load_state()  # a click that led here did not wait for the page's script
        dialogs = self.page.locator("dialog[open]")
        scope = dialogs.last if dialogs.count() else self.page
        named = {"name": name, "exact": True}
        scope.get_by_role("button", **named).or_(scope.get_by_role("link", **named)).first.click()

    def fill(self, fields):
        self.page.wait_for_load_state()
        for label, value in fields.items():
            self.page.get_by_label(label, exact=True).locator("visible=true").last.fill(value)

    def unlock(self, passphrase):
        self.press("Unlock vault")
        self.fill({"Vault passphrase": passphrase})
        self.press("Unlock")
        self.page.wait_for_selector("body[data-vault=unlocked]")

    def tile(self, name):
        return self.page.locator(".tile").filter(has=self.page.get_by_role("link", name=name, exact=True))

    def tile_names(self):
        return self.page.locator(".tile-name").all_text_contents()

    def add_authenticator(self):
        """Chromium's own stand-in for a passkey device."""
        devtools = self.page.context.new_cdp_session(self.page)
        devtools.send("WebAuthn.enable")
        abilities = dict.fromkeys(("hasResidentKey", "hasUserVerification", "isUserVerified", "hasPrf"), True)
        options = {"protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal", **abilities}
        devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})

    def reaches(self, phase):
        self.page.wait_for_selector(f"[data-phase={phase}]")
        return self

    def type(self, text):
        self.page.keyboard.type(text)

    def size(self):
        return tuple(self.terminal("[t.rows, t.cols]"))
