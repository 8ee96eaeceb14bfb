"""Pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.access import machines_of, memberships_of, signed_in
from accounts.views import member_page
from sessions_app.access import session_seen_by
from sessions_app.briefings import briefing_of

_GROUPS = (("attention", "Needs you"), ("running", "Running"), ("offline", "Offline"), ("over", "Over"))


@require_safe
@member_page
def board(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not (memberships := list(memberships_of(user))):
        return redirect("welcome")
    context = {"memberships": memberships, "has_machine": machines_of(user).exists(), "groups": _GROUPS}
    return render(request, "sessions/board.html", context)


@require_safe
@member_page
def briefing(request: HttpRequest) -> HttpResponse:
    return render(request, "sessions/briefing.html", {"entries": briefing_of(signed_in(request))})


@require_safe
@never_cache
def viewer(request: HttpRequest, session_id: str) -> HttpResponse:
    """The same page for every id: only the link's key, shown on the socket, learns anything."""
    return render(request, "sessions/viewer.html", {"session_id": session_id})


@require_safe
@member_page
def terminal(request: HttpRequest, session_id: str) -> HttpResponse:
    session = session_seen_by(signed_in(request), session_id)
    return render(request, "sessions/terminal.html", {"session_id": session_id, "name": session.name})
