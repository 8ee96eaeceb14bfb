"""All of a broker's sessions, found by id."""

import asyncio
import time
from contextlib import suppress

from shellboard.account import Account
from shellboard.broker.approvals.office import Office
from shellboard.broker.launch import Launch
from shellboard.broker.records import Record
from shellboard.broker.session import Session
from shellboard.broker.team import Team
from shellboard.errors import UserError
from shellboard.protocol.messages import Size
from shellboard.site import Site

MAX_SESSIONS = 200
_MAX_LINGERING = 20  # each holds its screen and a connection
_MAX_ENDED = 100
_ENDED_LISTED_SECONDS = 24 * 3600


class Registry:
    def __init__(self) -> None:
        self.sessions: list[Session] = []
        self.team: Team | None = None
        self.office = Office()

    async def recover(self) -> None:
        with suppress(UserError):  # `run` will say what is wrong with the file
            await self.read_account()
        records = sorted(Record.load_all(), key=lambda record: record.created_at)
        self.sessions = list(await asyncio.gather(*(Session.recover(record, self.team) for record in records)))
        await self.office.recover(self.team)
        await self.tidy()

    async def read_account(self) -> None:
        account = Account.load()
        if account != (self.team.account if self.team else None):
            self.team = Team(account) if account else None
            await asyncio.gather(self.office.join(self.team), *(session.join(self.team) for session in self.sessions))

    def find(self, prefix: str) -> Session:
        wanted = prefix.strip().lower()
        found = [session for session in self.sessions if wanted and session.record.session_id.startswith(wanted)]
        if not found:
            raise UserError(f"No session's id starts with {prefix!r}. See `shellboard list`.")
        if len(found) > 1:
            ids = ", ".join(f"{session.record.session_id[:8]} ({session.record.name})" for session in found)
            raise UserError(f"{prefix!r} could be {ids}. Give more of the id.")
        return found[0]

    async def create(self, name: str, site: Site, size: Size, *, read_only: bool, summaries: bool) -> Session:
        await self.tidy()
        await self.read_account()
        if sum(not other.record.outcome for other in self.sessions) >= MAX_SESSIONS:
            raise UserError(f"{MAX_SESSIONS} sessions are running, which is the limit. End one first.")
        self.sessions.append(session := Session.create(name, site, size, self.team, read_only=read_only))
        if summaries:
            session.permissions.set_here({"summaries": True})
        return session

    async def start(self, session: Session, launch: Launch, auto_close: float | None) -> None:
        try:
            await session.start(launch, auto_close)
        except UserError:
            await self.forget(session)
            raise

    async def forget(self, session: Session) -> None:
        if session in self.sessions:
            self.sessions.remove(session)
        await session.retire(report=False)
        session.record.delete()

    async def tidy(self) -> None:
        self.office.tidy()
        ended = [session for session in self.sessions if session.record.outcome]
        ended.sort(key=lambda session: -(session.record.ended_at or 0))
        for rank, session in enumerate(ended):
            if rank >= _MAX_ENDED or time.time() - (session.record.ended_at or 0) > _ENDED_LISTED_SECONDS:
                await self.forget(session)
            elif rank >= _MAX_LINGERING and session.terminal:
                await session.retire()

    async def interrupt_all(self) -> None:
        ending = (session.kill(interrupted=True) for session in self.sessions)
        await asyncio.gather(self.office.join(None), *ending, return_exceptions=True)
