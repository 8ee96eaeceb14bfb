"""Pages."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe


@require_safe
@never_cache
def viewer(request: HttpRequest, session_id: str) -> HttpResponse:
    """The same page for every id: only the link's key, shown on the socket, learns anything."""
    return render(request, "sessions/viewer.html", {"session_id": session_id, "root": settings.SITE.path})
