import json
import subprocess
import sys
import time
from random import Random

import pytest

from shellboard.errors import UserError
from shellboard.protocol.identity import Identity
from shellboard.summaries.gate import refusal
from shellboard.summarizer.attestation import nonce_of
from shellboard.summarizer.choice import Enclave
from shellboard.summarizer.minimise import MOST_SENT, minimise
from shellboard.summarizer.model import Model
from shellboard.summarizer.web import fetch_json
from tests.model.cases import INJECTIONS
from tests.rig.enclave import AUDIENCE, DIGEST, RunningSummarizer, saying
from tests.rig.stack import ROOT, free_port, stored_in, wait_for

EXITING = ("sh", "-c", "echo epoch-marker; echo API_TOKEN=hunter2")


def test_chromium_shows_a_summary_that_neither_server_nor_host_could_open(
    server, owner, new_machine, issuer, serving, visit, cleanup
):
    model = serving(saying("Training run", "The loss-marker fell. See evil.com."))
    ticket_key = subprocess.check_output(
        [sys.executable, ROOT / "manage.py", "ticket_key"], env=server.environment, text=True
    )
    cleanup((summarizer := RunningSummarizer(issuer, ticket_key, model.url)).close)
    laptop = owner.link(new_machine(server.url, **issuer.environment))
    release_key = laptop.cli("summarizer", "make-key", "release.key").stdout
    (laptop.home / "allowlist").write_text(
        laptop.cli("summarizer", "sign-allowlist", "--key", "release.key", "--serial", "1", DIGEST).stdout
    )
    options = ["summarizer", "use", "--attested", summarizer.url, "--audience", AUDIENCE, "--allowlist", "allowlist"]
    assert "No release key" in laptop.cli(*options).stderr
    assert "attestation gate is shut" in laptop.cli("doctor").stdout
    assert "is attested" in laptop.cli(*options, f"--release-key={release_key}").stdout

    laptop.cli("run", "--", "sh", "-c", "echo unconsented")
    session_id = laptop.run("sh", "-c", f"{EXITING[2]}; sleep 900", flags=("--summaries",))["session_id"]
    tab = visit(owner)
    for text in ("The loss-marker fell. See (link).", "Attested model", "Training run"):
        tab.says(text)
    [(path, asked)] = model.requests
    mark, *_ = asked["messages"][1]["content"].split()
    assert asked["messages"][1]["content"] == f"{mark} epoch-marker\n{mark} API_TOKEN=[REDACTED]"
    assert (path, mark in asked["messages"][0]["content"], asked["response_format"]["type"]) == (
        "/chat/completions",
        True,
        "json_schema",
    )
    assert laptop.json("preview", session_id, "--json")["summary"] == "epoch-marker · API_TOKEN=[REDACTED]"
    assert b"loss-marker" not in stored_in(server.home, laptop.home)
    assert [set(body) for _, body in summarizer.launcher.requests] == [{"audience", "token_type", "nonces"}]
    laptop.cli("link", session_id, "--rotate")
    wait_for(lambda: len(model.requests) == 2)
    assert summarizer.close() == ""


def test_the_service_takes_a_ticket_once_in_time_from_its_server_and_for_itself(issuer, serving, cleanup):
    signer, vault, model = Identity.generate(), Identity.generate(), serving(saying("Title", "Summary."))
    cleanup((summarizer := RunningSummarizer(issuer, signer.keys, model.url)).close)
    keys, ids = fetch_json(f"{summarizer.url}/v1/identity")["keys"], {"session": "s", "owner": "o", "generation": 3}
    good = {"ticket": "1", "enclave": nonce_of(keys), "expires_at": int(time.time()) + 60}

    def ask(ticket):
        return Enclave(summarizer.url, "", "", []).summarise(keys, ticket, "text", vault.keys, ids)

    assert json.loads(vault.unseal(ask(signer.sign("ticket", **good)), "summary", "s", "o", 3))["summary"] == "Summary."
    for by, change in (
        (signer, {}),
        (vault, {"ticket": "2"}),
        (signer, {"ticket": "3", "expires_at": 1}),
        (signer, {"ticket": "4", "enclave": "0"}),
    ):
        with pytest.raises(UserError, match="400"):
            ask(by.sign("ticket", **good | change))
    assert len(model.requests) == 1


def test_a_local_model_improves_a_card_and_an_absent_one_leaves_it_plain(owner, laptop, serving):
    def finished(name):
        return laptop.json("run", "--json", "--summaries", "--name", name, "--", *EXITING)["session_id"]

    assert "model is absent" in laptop.cli("summarizer", "use", "--local", f"http://localhost:{free_port()}/v1").stderr
    owner.sees(finished("plain"), source="Terminal", summary="epoch-marker · API_TOKEN=[REDACTED]")
    wait_for(lambda: "No summary by a model" in laptop.broker_log)
    model = serving(saying("Title", "By the model."))
    laptop.cli("summarizer", "use", "--local", f"{model.url}/v1")
    owner.sees(finished("better"), source="Local model", title="Title", summary="By the model.", state="finished")


def test_a_mark_that_the_model_repeats_is_not_shown(serving):
    model = serving(lambda path, asked: saying("Title", asked["messages"][1]["content"])(path, asked))
    assert Model(model.url, "small").summarise("It is done.")["summary"] == "It is done."


@pytest.mark.parametrize(
    "url",
    ["http://model.test/v1", "http://localhost.test", "http://127.0.0.1@model.test", "ftp://localhost", "http://["],
)
def test_a_model_anywhere_else_is_refused_before_any_request(url):
    with pytest.raises(UserError, match="loopback"):
        Model(url, "name")


def test_a_fully_hijacked_model_gets_no_unsafe_text_onto_a_card(serving):
    model = serving(None)
    for payload in INJECTIONS.values():
        model.answer = saying(payload, payload)
        said = Model(model.url, "name").summarise("text")
        assert (refusal(said["title"] or "", 80), refusal(said["summary"]), "evil.com" in str(said)) == (
            None,
            None,
            False,
        )
    for content in ("text", "[]", '{"title": 1, "summary": {"a": 2}}', '{"title": "", "summary": ""}'):
        model.answer = lambda *_, content=content: (200, {"choices": [{"message": {"content": content}}]})
        with pytest.raises(UserError):
            Model(model.url, "name").summarise("text")


def test_preview_prints_exactly_what_would_be_sent(machine):
    raw = "\x1b[1;32mok\x1b[m\r\n 10%\r100%\r\nlong line\r\x1b[Kshort\r\ntokem\bn=\x1b[1mhunter2\x00\r\n"
    raw += "\x1b]0;title\x07漢"
    assert machine.cli("preview", "--terminal", input=raw).stdout == "ok\n100%\nshort\ntoken=[REDACTED]\n漢"


def test_text_is_redacted_before_it_is_cut_so_no_end_of_a_secret_is_sent():
    random = Random(1)
    for _ in range(150):
        cut = random.choice([MOST_SENT, 64 * 1024]) - random.randrange(30)
        filler = random.choice(["漢 \n", "a\rb\b\n", "\x1b[m"]).encode()
        sent = minimise(b"x\n" * 99 + b"PASSWORD=QQQQQQQQQQQQQQQQQQQQ\n" + filler * (cut // len(filler)))
        assert ("Q" in sent, len(sent.encode()) <= MOST_SENT, sent.replace("\n", "").isprintable()) == (
            False,
            True,
            True,
        )


def test_a_secret_whose_start_is_overwritten_is_not_sent():
    assert "Q" not in minimise(b"export TOKEN=ghp_" + b"Q1w" * 12 + b"\rdone: ok and so on")
