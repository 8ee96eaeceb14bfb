"""Pages that belong to no app."""

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from config.bundle_tags import bundled
from config.bundle_tags import manifest as bundle_files


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok", "unlinked_hosts": settings.ALLOW_UNLINKED})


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
