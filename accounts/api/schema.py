"""What the OpenAPI document cannot work out from the endpoints."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

_REFUSALS = {
    "400": "A field is missing or wrong, or a signature does not hold.",
    "401": "The machine's token is unknown or revoked.",
    "403": "You are not signed in, or your role does not allow it.",
    "404": "It does not exist, or is not yours to see.",
    "409": "It cannot be done as things stand. `detail` says why.",
    "429": "Too many requests. `Retry-After` says how long to wait.",
}
_REFUSAL_BODY = {"application/json": {"schema": {"type": "object", "properties": {"detail": {"type": "string"}}}}}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **options: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **options):
            for status, description in _REFUSALS.items():
                operation["responses"][status] = {"description": description, "content": _REFUSAL_BODY}
        return operation


class MachineScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "accounts.api.base.MachineAuthentication"
    name = "machineToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
