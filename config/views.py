"""Pages that belong to no app."""

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from drf_spectacular.views import SpectacularAPIView
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from accounts.cluster import link
from config.bundle_tags import bundled
from config.bundle_tags import manifest as bundle_files


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Whether it can serve. Without Redis it still can, for hosts and viewers that share this node."""
    try:
        connection.cursor().execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok", "unlinked_hosts": settings.ALLOW_UNLINKED})


@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    if settings.REDIS_URL and not link.is_up:
        return JsonResponse({"status": "Redis does not answer"}, status=503)
    return health(request)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not token or not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        raise Http404
    return HttpResponse(generate_latest(), CONTENT_TYPE_LATEST)


@require_safe
def manifest(request: HttpRequest) -> HttpResponse:
    icon = {"src": bundled("icon-512.png"), "sizes": "512x512", "type": "image/png", "purpose": "any maskable"}
    app = {"name": "Shellboard", "start_url": reverse("home"), "display": "standalone", "icons": [icon]}
    colours = dict.fromkeys(("background_color", "theme_color"), "#191c23")
    return JsonResponse(app | colours, content_type="application/manifest+json")


@require_safe
@never_cache
def service_worker(request: HttpRequest) -> HttpResponse:
    """A worker's address must stay the same, and lie above the pages that it serves."""
    return HttpResponse((settings.BUNDLE_DIR / bundle_files()["worker.js"]).read_bytes(), "text/javascript")


class Schema(SpectacularAPIView):
    throttle_scope = "open"
