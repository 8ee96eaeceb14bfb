"""One draft's life in the broker: it follows the decisions, holds the secrets, and starts and reports the runs."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from shellboard.broker.approvals.command import Command
from shellboard.broker.approvals.ledger import DraftEntry, RunEntry
from shellboard.broker.approvals.run import Order, Run
from shellboard.broker.approvals.tally import Tally
from shellboard.broker.changes import Changes
from shellboard.broker.team import Team
from shellboard.errors import CodedError
from shellboard.protocol import ProtocolError
from shellboard.protocol.credentials import MAX_RUNS, digest_of
from shellboard.protocol.encoding import field as field_of
from shellboard.protocol.encoding import from_base64
from shellboard.protocol.lockbox import unlock
from shellboard.relay_client import pauses
from shellboard.rest_client import ServerError
from shellboard.text import now_ms, one_line
from shellboard.waiting import at_most

_LONGEST_WINDOW = 24 * 3600 * 1000
_NEXT = {
    "pending": "Tell the person to open console_url, then call get_approval with wait_ms.",
    "approved": "Call read_run_output with run_id.",
    "window": "Call create_run with a new idempotency_key for each run, until it expires.",
    "denied": "Do not ask again unchanged. Follow decision_note.",
    "expired": "Look at its runs first. Ask again only if the work is still needed.",
    "revoked": "Stop. Ask the person why.",
}

log = logging.getLogger(__name__)


@dataclass
class Live:
    """What exists only in the memory of the broker that made the draft."""

    command: Command
    hashes: dict[str, str]
    tally: Tally
    asks_for_window: bool
    prepare: Callable[[Run, list[bytes]], Callable[[bytes], None]]  # binds the secrets, and says where output goes
    verbatim: bool
    secrets: dict[str, str] = field(default_factory=dict, repr=False)


class Draft:
    def __init__(self, entry: DraftEntry, runs: list[RunEntry], live: Live | None = None) -> None:
        self.entry = entry
        self.changes = Changes()
        self._key = from_base64(entry.key)
        self._live = live
        self._wanted = asyncio.Event()
        self._exchanging = asyncio.Lock()
        self._reported: dict[str, str] = {}
        self._team: Team | None = None
        self._task: asyncio.Task[None] | None = None
        self.runs = [Run(run, self._key, self.poke) for run in sorted(runs, key=lambda run: run.created_at)]

    @property
    def is_followed(self) -> bool:
        return bool(self._task and not self._task.done())

    def describe(self) -> dict[str, Any]:
        entry = self.entry
        self._check_time()
        return {
            "id": entry.id,
            "state": entry.state,
            "decision_note": entry.note,
            "expires_at_unix_ms": entry.expires_at,
            "console_url": entry.console_url,
            "next_actions": [_NEXT["window" if entry.state == "approved" and entry.is_window else entry.state]],
            "run_id": self.runs[-1].entry.id if self.runs else None,
        }

    def follow(self, team: Team | None) -> None:
        if team and team.account.machine == self.entry.machine and not self.entry.reported:
            self._team, self._task = team, asyncio.create_task(self._follow())

    def poke(self) -> None:
        self._wanted.set()

    async def void(self) -> None:
        """Nothing of it runs after this."""
        if self._may_still_run:
            self._end("expired")
        await asyncio.gather(*(run.interrupt() for run in self.runs))

    async def create_run(self, idempotency_key: str) -> tuple[Run, bool]:
        """The run, and whether it existed before."""
        if self._may_still_run and not any(run.entry.idempotency_key == idempotency_key for run in self.runs):
            try:
                await self._exchange()  # a revocation may be on its way
            except (ServerError, ProtocolError) as error:
                raise CodedError(
                    "server_unavailable", f"Nothing was run. Try again with the same key. {error}"
                ) from error
        for run in self.runs:
            if not self.entry.is_window or run.entry.idempotency_key == idempotency_key:
                return run, True
        if self.describe()["state"] != "approved":
            raise CodedError(f"approval_{self.entry.state}", _NEXT[self.entry.state])
        if len(self.runs) >= MAX_RUNS:
            raise CodedError("limit_reached", f"An approval allows {MAX_RUNS} runs. Ask for a new one.")
        return self._start(idempotency_key), False

    @property
    def _may_still_run(self) -> bool:
        entry = self.entry
        return entry.state == "pending" or (entry.state == "approved" and (entry.is_window or not self.runs))

    def _check_time(self) -> None:
        is_out_of_date = any(run.entry.result == "files_changed" for run in self.runs)
        if self._may_still_run and (is_out_of_date or now_ms() >= self.entry.expires_at):
            self._end("expired")

    async def _follow(self) -> None:
        waits = pauses()
        while not self.entry.reported:
            self._wanted.clear()
            self._check_time()
            try:
                await self._exchange()
                waits, wait = (
                    pauses(),
                    min((self.entry.expires_at - now_ms()) / 1000, 30) if self._may_still_run else 30,
                )
            except (ServerError, ProtocolError) as error:
                log.info("Draft %s is not in step: %s", self.entry.id, error)
                wait = next(waits)
                if getattr(error, "status", None) in (401, 404):
                    await self._withdraw("revoked")
                    self.entry.reported = True
            await at_most(0 if self.entry.reported else wait, self._wanted.wait())
        self._save()

    async def _exchange(self) -> None:
        team = self._team
        assert team
        async with self._exchanging:
            run = next((run for run in self.runs if self._reported.get(run.entry.id) != run.entry.state), None)
            state, known, was_open = run and run.entry.state, team.roster.length, self._may_still_run
            report = {"state": self.entry.state, "roster_length": known, "run": run and self._record(run, team)}
            answer = await asyncio.to_thread(team.call, "PUT", f"host/drafts/{self.entry.id}/", **report)
            team.extend_roster(known, field_of(answer, "roster", list))
            if run and state:
                self._reported[run.entry.id] = state
                self.poke()
            await self._apply(answer, team)
            self.entry.reported = not (was_open or run) and all(
                self._reported.get(r.entry.id) == r.entry.state and r.is_over for r in self.runs
            )

    def _record(self, run: Run, team: Team) -> dict[str, str]:
        output = run.entry.output
        return {"statement": team.identity.sign("run", **run.describe(), output=digest_of(output)), "output": output}

    async def _apply(self, answer: dict[str, Any], team: Team) -> None:
        self._check_time()
        state, decisions, live = field_of(answer, "state", str), field_of(answer, "decisions", list), self._live
        if state in ("denied", "revoked", "expired"):  # taking away needs no signature
            for denial in (
                live.tally.signed("decision", decisions, live.tally.everyone(team.roster), approves=False)
                if live
                else ()
            ):
                with suppress(ProtocolError):
                    self.entry.note = (
                        one_line(str(unlock(self._key, "note", str(denial.get("note"))).get("text")), 1000) or None
                    )
            await self._withdraw(state)
        elif (
            live
            and self.entry.state == "pending"
            and (approval := live.tally.approval(decisions, field_of(answer, "releases", list), team.roster))
        ):
            live.secrets, until = approval
            self.entry.state, self.entry.is_window = "approved", bool(until and live.asks_for_window)
            if self.entry.is_window:
                self.entry.expires_at = min(until, now_ms() + _LONGEST_WINDOW)
            else:
                self._start("")
            self._changed()

    async def _withdraw(self, state: str) -> None:
        is_running = not all(run.is_over for run in self.runs)
        if self._may_still_run or (is_running and state == "revoked"):
            self._end(state)
        if state == "revoked":
            await asyncio.gather(*(run.cancel() for run in self.runs))

    def _start(self, idempotency_key: str) -> Run:
        live = self._live
        assert live
        run = Run(RunEntry(str(uuid.uuid4()), self.entry.id, idempotency_key, now_ms()), self._key, self.poke)
        self.runs.append(run)
        show = live.prepare(run, [secret.encode() for secret in live.secrets.values()])
        run.start(Order(live.command, live.hashes, live.secrets, show, live.verbatim))
        if not self.entry.is_window:
            self._live = None
        return run

    def _end(self, state: str) -> None:
        self.entry.state, self._live = state, None
        self._changed()

    def _changed(self) -> None:
        self._save()
        self.changes.announce()
        self.poke()

    def _save(self) -> None:
        try:
            self.entry.save()
        except OSError as error:
            log.warning("Cannot record draft %s: %s", self.entry.id, error)
