"""The broker's view of its team: the account, and the roster as far as it has been checked."""

import logging
from typing import Any

from shellboard.account import Account
from shellboard.protocol import ProtocolError
from shellboard.protocol.identity import Identity
from shellboard.protocol.roster import Roster
from shellboard.rest_client import call
from shellboard.site import Site

log = logging.getLogger(__name__)


class Team:
    def __init__(self, account: Account) -> None:
        self.account = account
        self.identity = Identity.load(account.identity)
        self.site = Site.parse(account.site_url)
        self._highest: dict[str, int] = {}
        self._entries = account.known_roster()
        self.roster = Roster(account.team, account.root, self._entries)

    def call(self, method: str, route: str, /, **body: object) -> dict[str, Any]:
        """It blocks."""
        return call(self.site, method, f"api/v1/{route}", self.account.token, **body)

    def refuse_older(self, name: str, counter: int) -> None:
        if counter < self._highest.get(name, 0):
            raise ProtocolError("it is older than one that this broker has seen")
        self._highest[name] = counter

    def extend_roster(self, after: int, entries: list[Any]) -> None:
        """Another session may have brought some of these entries already."""
        known = len(self._entries)
        try:
            for entry in entries[known - after :]:
                self.roster.append(str(entry))
                self._entries.append(entry)
        except ProtocolError as error:
            log.warning("Refused the server's roster: %s", error)
        if len(self._entries) > known:
            self.account.remember_roster(self._entries)
