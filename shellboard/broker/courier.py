"""Taking a session's card to the server, sealed to its owner's vault and signed by the machine."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from shellboard.broker.modelling import Recipient
from shellboard.broker.permissions import Permissions
from shellboard.broker.team import Team
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field
from shellboard.protocol.envelopes import seal_card
from shellboard.protocol.identity import verify
from shellboard.relay_client import pauses
from shellboard.rest_client import ServerError
from shellboard.summaries.card import NEEDS_A_PERSON, Card, State
from shellboard.text import now_ms

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, session_id: str, team: Team, permissions: Permissions, card: Callable[[], Card | None]) -> None:
        self._session_id = session_id
        self._team = team
        self._permissions = permissions
        self._card = card
        self._generation: int | None = None  # none while the server knows of no consent
        self._wants_push = False
        self._sent: tuple[int, Card] | None = None
        self._told: State | None = None
        self._counter = 0
        self._wanted = asyncio.Event()
        self.settled = asyncio.Event()
        self.settled.set()
        self._task = asyncio.create_task(self._run())

    def close(self) -> None:
        self._task.cancel()

    def poke(self) -> None:
        self.settled.clear()
        self._wanted.set()

    def recipient(self) -> Recipient | None:
        owner = self._permissions.owner
        if not owner or self._generation is None or not self._permissions.consents["summaries"]:
            return None
        return Recipient(
            self._team, owner.keys, {"session": self._session_id, "owner": owner.user, "generation": self._generation}
        )

    def follow(self, policy: dict[str, Any]) -> None:
        self._generation = field(policy, "generation", int) if "summaries" in policy["consents"] else None
        self._sent = self._sent if policy.get("has_envelope") else None
        self._wants_push = False
        with suppress(ProtocolError):  # only the owner's word lets the server learn when a person is needed
            if (owner := self._permissions.owner) and policy.get("push"):
                self._wants_push = bool(verify(owner.keys, "push", str(policy["push"]), user=owner.user))
        self.poke()

    async def _run(self) -> None:
        waits = pauses()
        while await self._wanted.wait():
            self._wanted.clear()
            card, recipient = self._card(), self.recipient()
            try:
                if card and recipient and (recipient.ids["generation"], card) != self._sent:
                    await self._send(card, recipient)
                    waits = pauses()
            except ServerError as error:
                log.info("The card of %s was not taken: %s", self._session_id, error)
                if error.status not in (401, 404, 409):  # after those, a new policy comes first
                    await asyncio.sleep(next(waits))
                    self._wanted.set()
            if not self._wanted.is_set():
                self.settled.set()

    async def _send(self, card: Card, recipient: Recipient) -> None:
        self._counter = max(self._counter + 1, now_ms())
        ids, generation = recipient.ids, recipient.ids["generation"]
        sealed = seal_card(recipient.vault, card.content, "card", *ids.values())
        summary = card.sealed_summary[1] if card.sealed_summary and card.sealed_summary[0] == generation else None
        statement = self._team.identity.sign("envelope", **ids, at=self._counter, card=sealed, summary=summary)
        is_news = card.state in NEEDS_A_PERSON and self._told not in (None, card.state)
        is_blank = card.state == State.WAITING and not card.summary  # an agent that has only just started
        body = {"statement": statement, "notify": self._wants_push and is_news and not is_blank}
        await asyncio.to_thread(self._team.call, "PUT", f"host/sessions/{self._session_id}/envelope/", **body)
        self._sent, self._told = (generation, card), card.state
