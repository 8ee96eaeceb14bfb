"""Asking a model about one session, after each quiet spell. Until it answers, the plain card stays."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from shellboard.broker.observer import Observer
from shellboard.broker.team import Team
from shellboard.errors import UserError
from shellboard.summarizer.choice import Enclave, chosen_summarizer
from shellboard.summarizer.minimise import MOST_READ, minimise

_FIRST_RETRY, _LONGEST_RETRY = 30.0, 900.0
_one_at_a_time = asyncio.Lock()  # a model is slow, and must not take up the broker's threads

log = logging.getLogger(__name__)


class Recipient(NamedTuple):
    team: Team
    vault: str
    ids: dict[str, Any]  # of the envelope


class Modelling:
    def __init__(self, observer: Observer, recipient: Callable[[], Recipient | None]) -> None:
        self._observer = observer
        self._recipient = recipient
        self._wanted = asyncio.Event()
        self._task = asyncio.create_task(self._run())
        observer.on_new_text = self.poke

    def poke(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        pause = _FIRST_RETRY
        while await self._wanted.wait():
            try:
                async with _one_at_a_time:
                    self._wanted.clear()
                    await self._summarise()
                pause = _FIRST_RETRY
            except (UserError, OSError) as error:
                log.info("No summary by a model: %s", error)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_RETRY)
                self._wanted.set()

    async def _summarise(self) -> None:
        observer = self._observer
        offset, summarizer = observer.text_offset, chosen_summarizer()
        if not summarizer or not observer.consented_output(offset, 1):
            return
        if not isinstance(summarizer, Enclave):
            if text := await self._text(offset):
                observer.improve(offset, source="Local model", **await asyncio.to_thread(summarizer.summarise, text))
        elif recipient := self._recipient():
            from shellboard.summarizer.attestation import nonce_of

            keys, route = (
                await asyncio.to_thread(summarizer.attest),
                f"host/sessions/{recipient.ids['session']}/ticket/",
            )
            ticket = str(
                (await asyncio.to_thread(recipient.team.call, "POST", route, enclave=nonce_of(keys))).get("ticket")
            )
            if (text := await self._text(offset)) and self._recipient() == recipient:  # the consent may have ended
                sealed = await asyncio.to_thread(
                    summarizer.summarise, keys, ticket, text, recipient.vault, recipient.ids
                )
                observer.improve(offset, sealed_summary=(recipient.ids["generation"], sealed))

    async def _text(self, offset: int) -> str:
        # One byte more than is kept tells `minimise` that the first line is cut.
        return await asyncio.to_thread(minimise, self._observer.consented_output(offset, MOST_READ + 1))
