"""URLs of the browser bundle, whose file names carry a hash."""

import json
import re
from functools import cache
from wsgiref.headers import Headers

from django import template
from django.conf import settings
from django.templatetags.static import static

from shellboard.errors import UserError

register = template.Library()


@cache
def manifest() -> dict[str, str]:
    try:
        return dict(json.loads((settings.BUNDLE_DIR / "manifest.json").read_bytes()))
    except FileNotFoundError as error:
        raise UserError("The browser bundle is missing. Build it with `scripts/setup`.") from error


@register.simple_tag
def bundled(name: str) -> str:
    return static(manifest()[name])


def cache_hashed_files(headers: Headers, path: str, url: str) -> None:
    if re.search(r"-[0-9A-Z]{8}\.\w+$", url):
        headers["Cache-Control"] = "max-age=31536000, public, immutable"
