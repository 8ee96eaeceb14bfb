"""All of a broker's drafts, and the socket on which the server says that one was decided."""

import asyncio
import json
import logging

from shellboard.broker.approvals.catalog import Catalog
from shellboard.broker.approvals.draft import Draft
from shellboard.broker.approvals.drafting import Request, make_draft
from shellboard.broker.approvals.ledger import DraftEntry, RunEntry
from shellboard.broker.approvals.run import Run
from shellboard.broker.team import Team
from shellboard.errors import CodedError
from shellboard.relay_client import LINK_ERRORS, connect_to, pauses
from shellboard.rest_client import ServerError
from shellboard.text import now_ms

MAX_OPEN = 50
_MOST_RECORDS = 500  # of drafts and runs together; a run's is under 500 kB

log = logging.getLogger(__name__)


class Office:
    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}
        self._team: Team | None = None
        self._listening: asyncio.Task[None] | None = None

    @property
    def team(self) -> Team:
        if not self._team:
            raise CodedError("not_linked", "Approvals need a linked machine. A person must run `shellboard login`.")
        return self._team

    async def recover(self, team: Team | None) -> None:
        self._team, runs = team, RunEntry.load_all()
        for entry in DraftEntry.load_all():
            draft = self._drafts[entry.id] = Draft(entry, [run for run in runs if run.draft == entry.id])
            await draft.void()
            draft.follow(team)
        self.tidy()

    async def join(self, team: Team | None) -> None:
        """The machine has signed in or out, or the broker is stopping."""
        await asyncio.gather(*(draft.void() for draft in self._drafts.values()))
        if self._listening:
            self._listening.cancel()
        self._team, self._listening = team, None

    def draft(self, draft_id: str) -> Draft:
        if not (draft := self._drafts.get(draft_id.strip().lower())):
            raise CodedError("approval_not_found", "No approval has that id, or it is past the team's retention.")
        return draft

    def run(self, run_id: str) -> Run:
        runs = (run for draft in self._drafts.values() for run in draft.runs)
        if not (run := next((run for run in runs if run.entry.id == run_id.strip().lower()), None)):
            raise CodedError("run_not_found", "No run has that id, or it is past the team's retention.")
        return run

    async def submit(self, request: Request, catalog: Catalog) -> Draft:
        self.tidy()
        if sum(draft.entry.state == "pending" for draft in self._drafts.values()) >= MAX_OPEN:
            raise CodedError("limit_reached", f"{MAX_OPEN} drafts are waiting. Wait for their decisions.")
        entry, live, upload = await make_draft(request, catalog, team := self.team)
        entry.save()
        draft = self._drafts[entry.id] = Draft(entry, [], live)
        try:
            await asyncio.to_thread(team.call, "POST", "host/drafts/", **upload)
        except ServerError as error:
            await draft.void()  # it may have arrived all the same
            raise CodedError("server_unavailable", f"Nothing was asked. {error}") from error
        finally:
            draft.follow(team)
        self._listening = self._listening or asyncio.create_task(self._listen(team))
        return draft

    def tidy(self) -> None:
        records = 0
        for draft in sorted(self._drafts.values(), key=lambda draft: -draft.entry.expires_at):
            entry, records = draft.entry, records + 1 + len(draft.runs)
            ended_at = max([entry.expires_at, *(run.entry.finished_at or 0 for run in draft.runs)])
            is_old = now_ms() > ended_at + entry.retention_hours * 3_600_000
            if (is_old or records > _MOST_RECORDS) and not draft.is_followed:
                for each in (*(run.entry for run in draft.runs), entry):
                    each.delete()
                del self._drafts[entry.id]

    async def _listen(self, team: Team) -> None:
        waits, headers = pauses(), {"Authorization": f"Bearer {team.account.token}"}
        while any(draft.is_followed for draft in self._drafts.values()):
            try:
                async with connect_to(team.site, f"{team.site.sockets}/host", headers) as socket:
                    waits = pauses()
                    self._poke(["*"])
                    async for message in socket:
                        self._poke(json.loads(message))
            except (*LINK_ERRORS, ValueError, TypeError) as error:
                log.info("No word from the server on drafts: %s", error)
            self._poke(["*"])
            await asyncio.sleep(next(waits))
        self._listening = None

    def _poke(self, subjects: list[str]) -> None:
        for draft in self._drafts.values():
            if "*" in subjects or draft.entry.id in subjects:
                draft.poke()
