"""A session's card, from the launch of its agent to the server."""

import asyncio
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from shellboard.broker.courier import Courier
from shellboard.broker.launch import Launch
from shellboard.broker.modelling import Modelling
from shellboard.broker.observer import Observer
from shellboard.broker.permissions import Permissions
from shellboard.broker.team import Team
from shellboard.broker.terminal import Terminal
from shellboard.errors import UserError
from shellboard.home import home, private_folder
from shellboard.summaries.agents import AGENTS
from shellboard.summaries.card import Card


class Cards:
    def __init__(self, session_id: str, permissions: Permissions) -> None:
        self._session_id = session_id
        self._permissions = permissions
        self._observer: Observer | None = None
        self._courier: Courier | None = None
        self._modelling: Modelling | None = None

    async def arrange(self, terminal: Terminal, launch: Launch) -> Launch:
        """The launch, changed so that an agent's conversation can be found if consent is ever given."""
        kind, agent = AGENTS.get(Path(launch.command[0]).name), None
        if kind and (self._courier or self._has_consent()):
            environment = launch.child_environment()
            agent = kind(environment, Path(launch.directory), private_folder("sessions") / self._session_id)
            if command := await asyncio.to_thread(agent.arrange, launch.command):
                launch = replace(launch, command=command, added=environment)
            else:
                agent = None
        gives_text = bool(agent or not kind)
        self._observer = Observer(
            terminal, agent, Path(launch.directory), self._has_consent, self._changed, gives_text=gives_text
        )
        self._modelling = Modelling(self._observer, lambda: self._courier.recipient() if self._courier else None)
        return launch

    def belong_to(self, team: Team | None) -> None:
        if self._courier:
            self._courier.close()
        self._courier = Courier(self._session_id, team, self._permissions, self._card) if team else None
        self.consents_changed()

    def follow(self, policy: dict[str, Any]) -> None:
        self.consents_changed()
        if self._courier:
            before = self._courier.recipient()
            self._courier.follow(policy)
            if self._modelling and self._courier.recipient() not in (None, before):
                self._modelling.poke()  # a sealed summary is for one generation

    def consents_changed(self) -> None:
        if self._observer:
            self._observer.state_changed()

    async def current(self) -> Card:
        if self._observer:
            await self._observer.look()
        if not (card := self._card()):
            raise UserError(f"It has no card. Run `shellboard permissions {self._session_id[:8]} --summaries=true`.")
        return card

    async def delivered(self) -> None:
        if self._observer and self._courier:
            await self._observer.look()
            await self._courier.settled.wait()

    def close(self) -> None:
        for part in (self._observer, self._courier, self._modelling):
            if part:
                part.close()
        self._observer = self._courier = self._modelling = None
        shutil.rmtree(home() / "sessions" / self._session_id, ignore_errors=True)

    def _has_consent(self) -> bool:
        return self._permissions.consents["summaries"]

    def _card(self) -> Card | None:
        return self._observer.card if self._observer else None

    def _changed(self) -> None:
        if self._courier:
            self._courier.poke()
