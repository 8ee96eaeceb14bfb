"""Keeping one session in step with the server: its sealed keys go up, and people's decisions come down."""

import asyncio
import logging
from typing import Any, Protocol

from shellboard.broker.cards import Cards
from shellboard.broker.permissions import Permissions, Person
from shellboard.broker.team import Team
from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import field
from shellboard.protocol.identity import seal
from shellboard.protocol.keys import SessionKeys
from shellboard.protocol.links import fragment_of
from shellboard.protocol.messages import MAX_COUNTER
from shellboard.relay_client import pauses
from shellboard.rest_client import ServerError
from shellboard.waiting import at_most

log = logging.getLogger(__name__)


class Shared(Protocol):
    keys: SessionKeys
    epoch: int
    permissions: Permissions
    cards: Cards

    async def rotate(self) -> None: ...
    def rename(self, name: str) -> None: ...


class Sync:
    def __init__(self, session: Shared, team: Team) -> None:
        self._session = session
        self._team = team
        self._wanted = asyncio.Event()
        self._published: tuple[int, dict[Person, bool]] | None = None
        self._holders: tuple[int, dict[Person, bool]] = (session.epoch, {})  # all who may have these keys
        self.settled = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    @property
    def was_shared(self) -> bool:
        return bool(self._current_holders.keys() - {self._session.permissions.owner})

    @property
    def _current_holders(self) -> dict[Person, bool]:
        epoch, holders = self._holders
        return holders if epoch == self._session.epoch else {}

    def poke(self) -> None:
        self.settled.clear()
        self._wanted.set()

    def reconnected(self) -> None:
        self._published = None
        self.poke()

    def stop(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        waits = pauses()
        while await self._wanted.wait():
            self._wanted.clear()
            try:
                await self._exchange()
                waits = pauses()
            except (ServerError, ProtocolError, OSError) as error:
                self._published = None
                log.info("Session %s is not in step: %s", self._session.keys.session_id, error)
                if getattr(error, "status", None) not in (401, 404):  # those end with the next connection
                    await at_most(next(waits), self._wanted.wait())
                    self._wanted.set()
            if not self._wanted.is_set():
                self.settled.set()

    async def _exchange(self) -> None:
        session, permissions = self._session, self._session.permissions
        publishing = (session.epoch, permissions.readers())
        reported, known = dict(permissions.unreported), self._team.roster.length
        report = {
            "epoch": session.epoch,
            "counter": min(permissions.counter, MAX_COUNTER),
            "roster_length": known,
            "grants": {} if publishing == self._published else self._grants(publishing[1]),
            "consents": reported,
            "challenges": dict(permissions.challenges),
            "serials": dict(permissions.serials),
        }
        self._published = publishing  # before the call, since a reconnection during it starts over
        policy = await asyncio.to_thread(self._team.call, "PUT", f"host/sessions/{session.keys.session_id}/", **report)
        permissions.unreported = {k: v for k, v in permissions.unreported.items() if reported.get(k) != v}
        self._team.extend_roster(known, field(policy, "roster", list))
        permissions.apply(policy, self._team.roster)
        session.cards.follow(policy)
        session.rename(field(policy, "name", str))
        if self._someone_lost_access() or (policy.get("rotate") and session.epoch == report["epoch"]):
            await session.rotate()  # its reconnection brings the next exchange
        elif permissions.readers() != publishing[1] or permissions.unreported.keys() - reported.keys():
            self._wanted.set()

    def _someone_lost_access(self) -> bool:
        holders, readers = self._current_holders, self._session.permissions.readers()
        return any(person not in readers or may_type > readers[person] for person, may_type in holders.items())

    def _grants(self, readers: dict[Person, bool]) -> dict[str, str]:
        holders = self._current_holders
        gained = {person: may_type or holders.get(person, False) for person, may_type in readers.items()}
        self._holders = (self._session.epoch, holders | gained)
        return {person.user: self._grant(person, may_type=may_type) for person, may_type in readers.items()}

    def _grant(self, person: Person, *, may_type: bool) -> str:
        keys, epoch = self._session.keys, self._session.epoch
        fragment = fragment_of(keys if may_type else keys.view_only()).encode()
        ids: dict[str, Any] = {"session": keys.session_id, "epoch": epoch, "user": person.user}
        return self._team.identity.sign("keys", **ids, sealed=seal(person.keys, fragment, "keys", *ids.values()))
