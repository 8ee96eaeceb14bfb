from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Team
from accounts.push import is_push_service
from sessions_app import tasks
from sessions_app.actions.hosting import check_again
from sessions_app.models import BriefingEntry, Consent, Envelope, Session
from shellboard.protocol.envelopes import seal_card
from shellboard.summaries.card import State
from tests.server.test_teams import refused, sign_in_afresh


def upload(cast, body, session=None):
    cast.machine.api("PUT", f"host/sessions/{session or cast.session}/envelope/", **body)


@pytest.fixture
def published(cast):
    cast.owner.consent(cast.session, "summaries")
    upload(cast, cast.machine.envelope(cast.session, cast.owner, at=5))
    return cast


def test_nothing_is_taken_without_the_consent(cast):
    with refused("Summaries are off"):
        upload(cast, cast.machine.envelope(cast.session, cast.owner))


def test_only_the_owner_is_given_the_envelope(published):
    assert published.owner.card(published.session) == {"state": "idle"}
    assert [row["envelope"] for row in published.viewer.rows("sessions/")] == [None]


def test_an_envelopes_size_does_not_tell_its_state(cast):
    for length in range(256):
        content = ({"state": state, "summary": "x" * length} for state in State)
        assert len({len(seal_card(cast.owner.vault.keys, each, "card")) for each in content}) == 1


@pytest.mark.parametrize("cause", ["consent off", "forbidden", "new owner"])
def test_a_wipe_is_part_of_its_cause_and_a_late_upload_is_refused(published, cause):
    cast, session = published, published.session
    late = cast.machine.envelope(session, cast.owner, at=6)
    if cause == "new owner":
        cast.owner.hand_over(session, cast.member)
    elif cause == "forbidden":
        for policy in ({"forbid_summaries": "on"}, {}):
            cast.admin.client.post(
                f"/admin/accounts/team/{cast.team}/change/", {"name": "x", "retention_hours": 1, **policy}
            )
    else:
        cast.owner.api("DELETE", f"sessions/{session}/consents/summaries/")
    assert not Envelope.objects.exists()
    (cast.member if cause == "new owner" else cast.owner).consent(session, "summaries")
    with refused("before the last wipe"):
        upload(cast, late)


def test_a_vault_reset_wipes_the_envelopes_of_sessions_that_are_over_too(published):
    Session.objects.update(presence="ended")
    sign_in_afresh(published.owner)
    published.owner.api("DELETE", "vault/")
    assert (Session.objects.filter(pk=published.session).count(), Envelope.objects.count()) == (1, 0)


def test_a_forged_moved_or_older_envelope_is_not_stored(published):
    cast, other = published, published.machine.start()
    cast.owner.consent(other, "summaries")
    with refused("not signed by the expected key"):
        upload(cast, cast.far_machine.envelope(cast.session, cast.owner, at=9))
    with refused("names another session"):
        upload(cast, cast.machine.envelope(cast.session, cast.owner, at=9), other)
    upload(cast, cast.machine.envelope(cast.session, cast.owner, at=4))
    assert Envelope.objects.get().at == 5


@pytest.mark.parametrize(
    ("presence", "hours", "retention", "kept"),
    [("ended", 25, 24, 0), ("offline", 25, 24, 0), ("ended", 23, 24, 1), ("online", 99, 24, 1), ("ended", 25, 48, 1)],
)
def test_envelopes_expire_by_their_teams_retention(published, presence, hours, retention, kept):
    Team.objects.filter(pk=published.team).update(retention_hours=retention)
    Session.objects.update(presence=presence, changed_at=timezone.now() - timedelta(hours=hours))
    for _ in range(2):
        tasks.expire_envelopes()
        assert Envelope.objects.count() == kept


def test_a_vanished_machine_stops_showing_as_online_and_an_outcome_is_never_overwritten(cast):
    ended, fresh = cast.machine.start(presence="ended"), cast.machine.start()
    Session.objects.exclude(pk=fresh).update(seen_at=timezone.now() - timedelta(minutes=4))
    tasks.refresh_cards()
    assert [cast.owner.session(each)["presence"] for each in (cast.session, ended, fresh)] == [
        "offline",
        "ended",
        "online",
    ]
    check_again(cast.session, cast.machine.token)
    assert cast.owner.session(cast.session)["presence"] == "online"


def test_a_briefing_lists_only_consenting_sessions_once_and_goes_with_the_consent(cast):
    listed = cast.machine.start("nightly-job")
    cast.owner.consent(listed, "daily_briefing")
    cast.owner.consent(cast.session, "summaries")
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    times = {"created_at": midnight - timedelta(hours=3), "changed_at": midnight - timedelta(hours=1)}
    Session.objects.update(presence="ended", exit_code=2, **times)
    tasks.write_briefings()
    assert not BriefingEntry.objects.exists()  # the consent is from today
    Consent.objects.update(changed_at=times["created_at"])
    tasks.write_briefings(), tasks.write_briefings()
    page = cast.owner.request("GET", "/briefing/").text
    assert all(page.count(text) == 1 for text in ("Yesterday", "nightly-job", "120 min", "Exit 2"))
    assert "nightly-job" not in cast.admin.request("GET", "/briefing/").text
    cast.admin.act("sessions_app/consent", "revoke", Consent.objects.filter(session=listed))
    assert not BriefingEntry.objects.exists()


def test_only_a_browsers_push_service_is_taken_as_an_address():
    """Only the check runs here. Nothing is called."""
    assert all(map(is_push_service, ["https://fcm.googleapis.com/fcm/send/x", "https://web.push.apple.com/x"]))
    hosts = [
        "localhost",
        "evilfcm.googleapis.com",
        "fcm.googleapis.com.test",
        "fcm.googleapis.com:22",
        "x\\@fcm.googleapis.com",
    ]
    assert not any(map(is_push_service, ["http://fcm.googleapis.com/x", *(f"https://{host}/x" for host in hosts)]))


def test_tickets_need_the_consent_and_are_limited(cast):
    def ask():
        return cast.machine.request("POST", f"/api/v1/host/sessions/{cast.session}/ticket/", {"enclave": "0" * 64})

    assert ask().status_code == 409
    cast.owner.consent(cast.session, "summaries")
    assert [ask().status_code for _ in range(20)] == [200] * 19 + [429]


def test_a_report_that_comes_again_does_not_undo_a_revocation(cast):
    def report(serial):
        body = {"epoch": 0, "counter": 0, "roster_length": 0, "grants": {}, "consents": {"summaries": True}}
        policy = cast.machine.api("PUT", f"host/sessions/{cast.session}/", **body, serials={"summaries": serial})
        return "summaries" in policy["consents"]

    assert report(1)
    cast.owner.api("DELETE", f"sessions/{cast.session}/consents/summaries/")
    assert (report(1), report(2)) == (False, True)
