import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEvent
from approvals import tasks
from approvals.models import Credential, Draft, DraftKey, Release, Run
from tests.server.test_teams import refused


@pytest.fixture
def asked(cast):
    """A draft that needs two of three."""
    people = [cast.owner, cast.admin, cast.member]
    cast.credential = cast.owner.keep("prod-db", "value", people, quorum=2)
    cast.draft = cast.machine.ask(cast.owner, people, [cast.credential])
    return cast


def test_only_the_approval_that_completes_the_quorum_leaves_a_release(asked):
    asked.admin.decide(asked.draft)
    assert not Release.objects.exists()
    with refused("Approve again"):
        asked.member.decide(asked.draft, release=False)
    asked.member.decide(asked.draft)
    assert len(asked.machine.report(asked.draft, state="pending")["releases"]) == 1
    assert asked.machine.report(asked.draft)["releases"] == []


def test_expiry_takes_uncollected_secrets_and_then_old_records_once(asked):
    asked.admin.decide(asked.draft), asked.member.decide(asked.draft)
    mine = Draft.objects.filter(pk=asked.draft)
    mine.update(expires_at=timezone.now() - timedelta(seconds=1))
    tasks.expire(), tasks.expire()
    assert (mine.get().state, Release.objects.count()) == ("expired", 0)
    assert AuditEvent.objects.filter(action="draft.expired").count() == 1
    mine.update(expires_at=timezone.now() - timedelta(hours=25))
    tasks.expire()
    assert not mine.exists()


def test_a_runs_outcome_is_final(asked):
    for state in ("running", "succeeded", "running", "interrupted"):
        asked.machine.report(asked.draft, str(uuid.UUID(int=1)), state)
    assert Run.objects.get().state == "succeeded"


def test_losing_an_approver_flags_the_credential_and_ends_its_drafts(asked):
    asked.owner.api("DELETE", f"teams/{asked.team}/members/member/")
    credential = Credential.objects.get(pk=asked.credential)
    assert (credential.needs_rotation, credential.holders) == (True, ["admin", "owner"])
    assert not DraftKey.objects.filter(vault__user=asked.member.user).exists()
    with refused("expired already"):
        asked.admin.decide(asked.draft)


def test_a_credential_is_refused_if_it_could_not_work(cast):
    cast.owner.keep("prod-db", "value")
    for problem, name, terms in [
        ("is taken", "PROD-DB", {}),
        ("visible characters", "a\u202eb", {}),
        ("More people must agree", "x", {"quorum": 2}),
        ("no viewer", "x", {"approvers": [cast.viewer]}),
        ("on the roster", "x", {"approvers": [cast.outsider]}),
    ]:
        with refused(problem):
            cast.owner.keep(name, "value", **terms)
