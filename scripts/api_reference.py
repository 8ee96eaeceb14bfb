"""Writes the table of routes in docs/api.md, from the OpenAPI document."""

import os
from pathlib import Path

import django

PAGE = Path(__file__).resolve().parents[1] / "docs/api.md"
_HEADING = "| Route | Method | What it does |\n| --- | --- | --- |\n"


def page() -> str:
    from drf_spectacular.generators import SchemaGenerator

    rows = []
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():  # type: ignore[no-untyped-call]
        route = f"`{path.removeprefix('/api/v1/')}`"
        for index, (method, operation) in enumerate(operations.items()):
            rows.append(f"| {'' if index else route} | {method.upper()} | {operation['description']} |\n")
    return PAGE.read_text().partition(_HEADING)[0] + _HEADING + "".join(rows)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    PAGE.write_text(page())
