"""The team's credentials and this machine's fixed programs, as far as their signatures hold."""

import asyncio
import logging
import re
from dataclasses import dataclass, replace
from typing import Any

from shellboard.broker.approvals.command import Command
from shellboard.broker.team import Team
from shellboard.errors import CodedError
from shellboard.protocol import ProtocolError
from shellboard.protocol.credentials import Policy
from shellboard.protocol.encoding import field, from_json
from shellboard.protocol.identity import verify
from shellboard.rest_client import ServerError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FixedProgram:
    id: str
    name: str
    command: Command
    parameters: list[dict[str, Any]]  # name, type, and for a choice its choices

    def filled(self, given: dict[str, Any]) -> Command:
        if given.keys() != (names := {parameter["name"] for parameter in self.parameters}):
            raise CodedError(
                "invalid_arguments", f"Give exactly these parameters: {', '.join(sorted(names)) or 'none'}."
            )
        values = {f"{{{{param:{each['name']}}}}}": _checked(each, given[each["name"]]) for each in self.parameters}
        return replace(self.command, arguments=[values.get(argument, argument) for argument in self.command.arguments])


def _checked(parameter: dict[str, Any], value: object) -> str:
    text, choices = str(value), parameter.get("choices", [])
    wanted, is_valid = {
        "integer": ("a whole number", re.fullmatch(r"[0-9]{1,18}", text)),
        "choice": (f"one of {', '.join(choices)}", text in choices),
    }.get(parameter["type"], ("text that does not start with - or {{", not text.startswith(("-", "{{"))))
    if not is_valid or type(value) not in (str, int):
        raise CodedError("invalid_arguments", f"The parameter {parameter['name']} must be {wanted}.")
    return text


@dataclass(frozen=True)
class Catalog:
    policies: list[Policy]
    programs: list[FixedProgram]
    retention_hours: int

    @classmethod
    async def fetch(cls, team: Team) -> "Catalog":
        known = team.roster.length
        try:
            answer = await asyncio.to_thread(team.call, "GET", f"host/catalog/?roster_length={known}")
        except ServerError as error:
            raise CodedError("server_unavailable", str(error)) from error
        team.extend_roster(known, field(answer, "roster", list))
        catalog = cls([], [], field(answer, "retention_hours", int))
        for kind in ("credentials", "programs"):
            for statement in map(str, field(answer, kind, list)):
                try:
                    catalog._add(kind, statement, team)
                except (ProtocolError, KeyError, TypeError) as error:
                    log.warning("Left one of the %s out of the catalog: %s", kind, error)
        return catalog

    def _add(self, kind: str, statement: str, team: Team) -> None:
        if kind == "credentials":
            policy = Policy.verified(statement, team.roster)
            team.refuse_older(policy.id, policy.number)
            self.policies.append(policy)
            return
        # With a credential of their own, a teammate could approve their own program alone.
        fields = verify(team.account.user_keys, "program", statement, machine=team.account.machine)
        saved = from_json(team.identity.unseal(fields["sealed"], "program", fields["program"]))
        command = Command.parse(saved["command"])
        self.programs.append(FixedProgram(fields["program"], fields["name"], command, saved["parameters"]))

    def policy(self, wanted: str) -> Policy:
        """By id or by name."""
        if found := next(
            (each for each in self.policies if wanted.strip().lower() in (each.id, each.name.lower())), None
        ):
            return found
        names = ", ".join(each.name for each in self.policies)
        advice = f"The team has: {names}." if names else "A person adds the first under Approvals, Credentials."
        raise CodedError("credential_not_found", f"There is no credential {wanted!r}. {advice}")

    def program(self, wanted: str) -> FixedProgram:
        if found := next(
            (each for each in self.programs if wanted.strip().lower() in (each.id, each.name.lower())), None
        ):
            return found
        raise CodedError("template_not_found", f"There is no fixed program {wanted!r}. See list_action_templates.")
