"""Making a draft: exact, signed by the machine, and sealed to those who decide it."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from shellboard.broker.approvals.catalog import Catalog
from shellboard.broker.approvals.command import Command, clean_environment, find_program
from shellboard.broker.approvals.draft import Live
from shellboard.broker.approvals.ledger import DraftEntry
from shellboard.broker.approvals.run import Run
from shellboard.broker.approvals.tally import Tally
from shellboard.broker.team import Team
from shellboard.errors import CodedError
from shellboard.protocol.credentials import digest_of
from shellboard.protocol.encoding import to_base64
from shellboard.protocol.identity import Identity, seal
from shellboard.protocol.keys import new_secret
from shellboard.protocol.lockbox import lock
from shellboard.text import now_ms


@dataclass(frozen=True)
class Request:
    name: str
    reason: str
    command: Command
    expires_in: int
    asks_for_window: bool
    prepare: Callable[[Run, list[bytes]], Callable[[bytes], None]]
    verbatim: bool = False


async def make_draft(request: Request, catalog: Catalog, team: Team) -> tuple[DraftEntry, Live, dict[str, object]]:
    """The last is what the server is sent."""
    command, account = request.command, team.account
    command.check()
    slots = [replace(slot, credential=catalog.policy(slot.credential).id) for slot in command.slots]
    command = replace(command, program=find_program(command.program, command.directory), slots=slots)
    policies = [catalog.policy(credential) for credential in dict.fromkeys(slot.credential for slot in slots)]
    hashes = await asyncio.to_thread(command.hashes)
    draft_id, key, release_key = str(uuid.uuid4()), new_secret(), Identity.generate()
    body = lock(
        key,
        "draft",
        name=request.name,
        reason=request.reason,
        command=asdict(command),
        clean_environment=clean_environment(),
        hashes=list(hashes.items()),
        credentials=[{"id": policy.id, "name": policy.name, "policy": policy.digest} for policy in policies],
        release_key=release_key.keys,
    )
    # The key is in the digest, since a box can be made to open differently under two keys.
    tally = Tally(
        draft_id, digest_of(f"{to_base64(key)}.{body}"), account.user, account.user_keys, policies, release_key
    )
    for policy in policies:
        if not policy.allows(command.program):
            raise CodedError(
                "program_not_allowed", f"{policy.name} may be used only with {', '.join(policy.programs)}."
            )
        if len(tally.deciders(policy, team.roster)) < policy.quorum:
            raise CodedError(
                "no_approver", f"Too few people can approve {policy.name} for you. Its approvers must add one."
            )
    expires_at = now_ms() + request.expires_in * 1000
    console_url = f"{account.site_url}/approvals/#{draft_id}"
    statement = team.identity.sign(
        "draft",
        draft=draft_id,
        digest=tally.digest,
        user=account.user,
        expires_at=expires_at,
        window=request.asks_for_window,
        policies=[policy.digest for policy in policies],
    )
    keys = {user: seal(keys, key, "draft", draft_id, user) for user, keys in tally.everyone(team.roster).items()}
    entry = DraftEntry(draft_id, account.machine, to_base64(key), console_url, expires_at, catalog.retention_hours)
    live = Live(command, hashes, tally, request.asks_for_window, request.prepare, request.verbatim)
    return entry, live, {"statement": statement, "body": body, "keys": keys}
