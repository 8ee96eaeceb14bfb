"""URLs of the browser bundle, whose file names carry a hash."""

import json
from functools import cache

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
