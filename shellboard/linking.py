"""The machine's end of linking. The link's secret, which the server never sees, vouches for both ends."""

import secrets
import time

from shellboard.account import Account
from shellboard.errors import UserError
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import Identity, verify
from shellboard.protocol.keys import new_secret, token_hash
from shellboard.protocol.lockbox import handle_of, lock, to_code, unlock
from shellboard.rest_client import ServerError, call
from shellboard.site import Site
from shellboard.text import one_line

PATIENCE = 14 * 60  # just under the time that the server keeps a request
_POLL_SECONDS = 0.5


class Linking:
    def __init__(self, site: Site, name: str) -> None:
        self._site = site
        self._name = name
        self._secret = new_secret()
        self._handle = handle_of(self._secret, "link")
        self._token = secrets.token_urlsafe(32)
        self._identity = Identity.generate()
        self.code = to_code(self._secret)

    def ask(self) -> None:
        offer = lock(self._secret, "link-offer", name=self._name, keys=self._identity.keys)
        hashed = token_hash(self._token.encode())
        call(self._site, "POST", "api/v1/links/", handle=self._handle, token_hash=hashed, offer=offer)

    def wait(self) -> Account | None:
        """None, if nobody approved in time."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                return self._accept(call(self._site, "GET", "api/v1/host/", self._token))
            except ServerError:  # not approved yet, or the server is restarting
                time.sleep(_POLL_SECONDS)
            except ProtocolError as error:
                raise UserError(
                    f"Not linked: the answer did not come from the browser that you gave the code to ({error}). "
                    "Do not trust this server until you know why."
                ) from error
        return None

    def _accept(self, machine: dict[str, object]) -> Account:
        answer = unlock(self._secret, "link-answer", field(machine, "answer", str))
        user, keys, team, root = (field(answer, name, str) for name in ("user", "keys", "team", "root"))
        certificate = field(machine, "certificate", str)
        verify(keys, "machine", certificate, machine=self._handle, keys=self._identity.keys, team=team)
        return Account(
            site_url=self._site.url,
            machine=self._handle,
            machine_name=self._name,
            token=self._token,
            identity=self._identity.secret,
            user=one_line(user, 150),
            user_keys=keys,
            team=team,
            team_name=one_line(field(answer, "team_name", str)),
            root=root,
        )
