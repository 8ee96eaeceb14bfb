"""A session's life: its terminal, its links, and what the server is told."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from shellboard.broker.aside import Aside
from shellboard.broker.cards import Cards
from shellboard.broker.desk import Desk
from shellboard.broker.launch import Launch
from shellboard.broker.lease import Kind
from shellboard.broker.permissions import Permissions, Person
from shellboard.broker.process_tree import Leader, end_tree, is_busy
from shellboard.broker.publisher import Publisher
from shellboard.broker.records import Record
from shellboard.broker.sync import Sync
from shellboard.broker.team import Team
from shellboard.broker.terminal import Terminal
from shellboard.broker.uplink import Uplink
from shellboard.errors import UserError
from shellboard.protocol.encoding import from_base64, to_base64
from shellboard.protocol.keys import SessionKeys, session_id_of
from shellboard.protocol.links import make_link
from shellboard.protocol.messages import Size
from shellboard.protocol.packets import Access, HostHello, Status
from shellboard.site import Site
from shellboard.text import one_line
from shellboard.waiting import at_most

LINGER_SECONDS = 15 * 60  # a finished session's last screen stays at its links this long
_SERVER_WAIT = 2.0  # then the command goes on without the server
_SETTLE_LEAST, _SETTLE_MOST = 0.06, 0.5  # how long `run` watches for a command that exits at once


class Session:
    def __init__(self, record: Record, terminal: Terminal | None, team: Team | None) -> None:
        self.record = record
        self.terminal = terminal
        self.site = Site.parse(record.site_url)
        self.closes_at: float | None = None
        self.epoch = 0
        self.was_ended = False
        self.keys = self._new_keys()
        self._desk: Desk | None = None
        self._uplink: Uplink | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._reported = asyncio.Event()
        self.permissions = Permissions(record.session_id)
        self.cards = Cards(record.session_id, self.permissions)
        self._team: Team | None = None
        self._sync: Sync | None = None
        self._first_owner: tuple[str, str] | None = None
        self._belong_to(team)

    @classmethod
    def create(cls, name: str, site: Site, size: Size, team: Team | None, *, read_only: bool) -> "Session":
        token = secrets.token_bytes(32)
        record = Record(session_id_of(token), name, site.url, to_base64(token), read_only, time.time())
        return cls(record, Terminal(record.session_id, name, size), team)

    @classmethod
    async def recover(cls, record: Record, team: Team | None) -> "Session":
        """A session of an earlier broker. Nothing of it runs again."""
        session = cls(record, None, team)
        if not record.outcome:
            known = record.pid and record.pid_started_at
            await end_tree(record.session_id, Leader(record.pid or 0, record.pid_started_at or 0) if known else None)
            session._record_outcome("interrupted", None)
        session.cards.close()
        if not record.reported:
            session._connect()
        return session

    @property
    def presence(self) -> str:
        return self.record.outcome or ("online" if self._uplink and not self._uplink.problem else "offline")

    @property
    def desk(self) -> Desk:
        if not self._desk:
            self._desk = Desk(self.live_terminal(), self.record.session_id)
        return self._desk

    @cached_property
    def aside(self) -> Aside:
        return Aside(self.live_terminal())

    def describe(self) -> dict[str, Any]:
        terminal, record = self.terminal, self.record
        return {
            "session_id": record.session_id,
            "name": record.name,
            "directory": record.directory,
            "presence": self.presence,
            "exit_code": record.exit_code,
            "created_at": record.created_at,
            "closes_at": None if record.outcome else self.closes_at,
            "pid": None if record.outcome else record.pid,
            "read_only": record.read_only,
            "viewers": len(terminal.participants) if terminal else 0,
            "lease_holder": terminal.lease.holder.name if terminal and terminal.lease.holder else None,
            "owner": self.permissions.owner.user if self.permissions.owner else None,
            "consents": self.permissions.consents,
            "forbidden": self.permissions.forbidden,
            "server": self.site.url,
            "server_problem": self._uplink.problem if self._uplink else None,
        }

    def links(self) -> dict[str, str]:
        self.live_terminal()
        return {
            "share_url": make_link(self.site.url, self.keys),
            "view_url": make_link(self.site.url, self.keys.view_only()),
        }

    async def start(self, launch: Launch, auto_close: float | None) -> None:
        terminal, uplink = self.live_terminal(), self._connect()
        await at_most(_SERVER_WAIT, uplink.tried.wait())
        self.record.program, self.record.directory = Path(launch.command[0]).name, launch.directory
        if uplink.refused and not self.record.by_agent:  # an agent needs no link
            await self.retire()
            raise UserError(f"{self.site.url} refused the session, so nothing was started. {uplink.problem}")
        self._spawn(self._follow(terminal))
        try:
            self.record.pid, self.record.pid_started_at = terminal.start(
                await self.cards.arrange(terminal, launch)
            ).leader
        except UserError as error:
            terminal.mark_exited(error.exit_code)
            await self.finish()
            raise
        self.record.save_if_possible()
        if auto_close:
            self.closes_at = time.time() + auto_close
            self._spawn(self._close_on_time(self.closes_at))

    async def settle(self) -> None:
        """Return when the command has exited, or looks set to stay."""
        terminal, started = self.live_terminal(), time.monotonic()
        await at_most(_SETTLE_LEAST, terminal.exited.wait())
        while not terminal.exited.is_set() and time.monotonic() - started < _SETTLE_MOST:
            busy = is_busy(self.record.pid or 0)
            await at_most(0.01, terminal.exited.wait())
            if not busy:
                break
        await asyncio.sleep(0)  # lets `_follow` record an exit first

    async def rotate(self) -> None:
        self.live_terminal()
        self.epoch += 1
        self.keys = self._new_keys()
        await self._reconnect()

    async def join(self, team: Team | None) -> None:
        """The machine has signed in or out."""
        before = self._team
        self._belong_to(team)
        if self.terminal and self._team is not before:
            await (self.rotate() if before else self._reconnect())

    async def set_consents(self, wanted: dict[str, bool]) -> None:
        self.live_terminal()
        self.permissions.set_here(wanted)
        self.cards.consents_changed()
        await self.in_step()

    async def in_step(self) -> None:
        """Give the server a moment to hear of changes here, and to say what the team forbids."""
        if self._sync and self._uplink and not self._uplink.problem:
            self._sync.poke()
            await at_most(_SERVER_WAIT, self._sync.settled.wait())

    def rename(self, name: str) -> None:
        if self.terminal and (name := one_line(name)) not in ("", self.record.name):
            self.record.name = name
            self.record.save_if_possible()
            self.terminal.rename(name)

    def policy_changed(self) -> None:
        if self._sync:
            self._sync.poke()

    def was_refused(self) -> None:
        self.permissions.end_all()
        self.cards.consents_changed()

    async def kill(self, *, interrupted: bool = False) -> None:
        if terminal := self.terminal:
            if not (interrupted and self.record.outcome):
                terminal.interrupted = interrupted
                await asyncio.shield(terminal.close())
            await at_most(_SERVER_WAIT + 1, terminal.exited.wait())
            if not terminal.exited.is_set():
                raise UserError(f"Process {self.record.pid} would not end. It may belong to another user.")
        elif not interrupted:
            await end_tree(self.record.session_id, None)
        await self.finish()

    async def finish(self) -> None:
        """Give the server a moment to hear the outcome, then retire."""
        if self._uplink and not self._uplink.problem:
            await at_most(_SERVER_WAIT, self._reported.wait())
            await at_most(_SERVER_WAIT, self.cards.delivered())
        await asyncio.sleep(0)
        await self.retire()

    async def retire(self, *, report: bool = True) -> None:
        """Free the screen and close the links. An outcome that the server has not heard is still sent."""
        uplink = self._uplink
        self.terminal = self._uplink = None
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        if self._sync:
            self._sync.stop()
        self.cards.close()
        if self._desk:
            self._desk.close()
        if uplink:
            await uplink.stop()
        if report and self.record.outcome and not self.record.reported:
            self._connect()

    def _belong_to(self, team: Team | None) -> None:
        team = team if team and team.account.site_url == self.site.url else None
        if team:  # another person, or another team, never inherits a running terminal
            owner = (team.account.user, team.account.team)
            self._first_owner = self._first_owner or owner
            team = team if owner == self._first_owner else None
        if team is not self._team:
            if self._sync:
                self._sync.stop()
            self._team, self._sync = team, Sync(self, team) if team and self.terminal else None
            self.permissions.belong_to(Person(team.account.user, team.account.user_keys) if team else None)
            self.cards.belong_to(team if self.terminal else None)

    async def _reconnect(self) -> None:
        uplink, self._uplink = self._uplink, None
        if uplink:
            await uplink.stop()
        if not self._uplink and self.terminal:
            await at_most(_SERVER_WAIT, self._connect().tried.wait())

    def _new_keys(self) -> SessionKeys:
        return SessionKeys.generate(self.record.session_id, writable=not self.record.read_only)

    def live_terminal(self) -> Terminal:
        if not self.terminal:
            how = "was interrupted by a broker restart" if self.record.outcome == "interrupted" else "has ended"
            raise UserError(f"Session {self.record.session_id} {how}. Start another with `shellboard run`.")
        return self.terminal

    def _connect(self) -> Uplink:
        self._uplink = Uplink(self.site, self.record.session_id, self)
        return self._uplink

    def hello(self) -> HostHello:
        # Without a terminal the keys are gone, and the server keeps the hashes that it has.
        access = Access.of(self.keys) if self.terminal else Access("", "")
        token, machine_token = from_base64(self.record.host_token), self._team.account.token if self._team else ""
        was_shared = bool(self._sync and self._sync.was_shared)
        return HostHello(token, self.record.name, access, self._status(), self.epoch, machine_token, was_shared)

    def _status(self) -> Status:
        return Status(self.record.outcome or "online", self.record.exit_code)

    def publish(self, send: Callable[[bytes], None]) -> Publisher | None:
        return Publisher(self.terminal, self.keys, self.epoch, Kind.REMOTE, send) if self.terminal else None

    def recorded(self, status: Status) -> None:
        if status.presence != "online" and not self.record.reported:
            self.record.reported = True
            self.record.save_if_possible()
            self._reported.set()
        if not self.terminal:
            self._spawn(self.retire())
        elif self._sync:
            self._sync.reconnected()

    def _record_outcome(self, outcome: str, exit_code: int | None) -> None:
        self.record.outcome, self.record.exit_code, self.record.ended_at = outcome, exit_code, time.time()
        self.record.save_if_possible()
        if self._uplink:
            self._uplink.report(self._status())

    async def _follow(self, terminal: Terminal) -> None:
        await terminal.exited.wait()
        self.was_ended = terminal.was_ended
        if terminal.interrupted:
            self._record_outcome("interrupted", None)
        else:
            self._record_outcome("ended", terminal.exit_code)
        await asyncio.sleep(LINGER_SECONDS)
        await self.retire()

    async def _close_on_time(self, closes_at: float) -> None:
        # By the wall clock, which goes on while a laptop sleeps.
        while (remaining := closes_at - time.time()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(remaining, 30))
        with suppress(UserError):
            await self.kill()

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(job))
        task.add_done_callback(self._tasks.discard)
