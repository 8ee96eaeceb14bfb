"""Requests that Schemathesis makes from the API's own schema, valid and not, aimed at rows that exist."""

import uuid

import pytest
import requests
import schemathesis
from django.core.cache import cache
from django.db import transaction
from hypothesis import given, strategies
from schemathesis import GenerationMode

from tests.fuzz.conftest import examples

pytestmark = pytest.mark.timeout(1800)


def test_no_request_gets_a_server_error(cast):
    credential = cast.owner.keep("prod-db", "value")
    draft = cast.machine.ask(cast.owner, [cast.owner], [credential])
    cast.machine.report(draft, run := str(uuid.uuid4()))
    real = {"team": cast.team, "session": cast.session, "draft": draft, "credential": credential, "run": run}
    real |= {"machine": cast.machine.id, "user": "member", "kind": "summaries", "handle": cast.machine.id}
    schema = schemathesis.openapi.from_dict(cast.owner.client.get("/api/schema/?format=json").json())
    statuses = set()

    def send(case, exists):
        for name in case.path_parameters if exists else ():
            case.path_parameters[name] = next((real[key] for key in real if key in name), case.path_parameters[name])
        made = case.as_transport_kwargs(base_url="http://localhost")
        request = requests.Request(**made | {"cookies": None}).prepare()
        who = cast.machine if "/host/" in case.path else cast.owner
        cache.clear()  # or the rate limit would answer
        with transaction.atomic():
            kind = request.headers.get("Content-Type", "")
            response = who.client.generic(request.method, request.path_url, request.body or "", kind)
            transaction.set_rollback(True)
        statuses.add(response.status_code)
        assert response.status_code < 500

    for operation in (result.ok() for result in schema.get_all_operations()):
        cases = strategies.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])
        examples(8)(given(cases, strategies.sampled_from([True, True, False]))(send))()
    assert statuses >= {200, 204, 400, 404}
