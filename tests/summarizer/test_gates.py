"""The broker's own code for asking a model, with one thing wrong at a time. No terminal byte may leave."""

import hashlib
import hmac
import json
import time
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from shellboard.broker.modelling import Modelling, Recipient
from shellboard.errors import UserError
from shellboard.protocol.encoding import to_base64
from shellboard.protocol.identity import Identity
from shellboard.summarizer.allowlist import sign_allowlist
from shellboard.summarizer.attestation import nonce_of
from shellboard.summarizer.choice import Enclave, choose_summarizer
from tests.rig.enclave import AUDIENCE, DIGEST
from tests.rig.stack import complete

ABSENT = object()
WRONG = {
    "iss": "https://accounts.test",
    "aud": "https://other.test",
    "exp": 1,
    "nbf": 2**40,
    "swname": "GCE",
    "hwmodel": "INTEL_TDX",
    "dbgstat": "enabled",
    "secboot": "true",
    "eat_nonce": ["0" * 64],
    "submods.confidential_space.support_attributes": "UNSTABLE",
    "submods.container.image_digest": "sha256:" + "cd" * 32,
}
OVERRIDES = {"submods.container.cmd_override": ["sh"], "submods.container.env_override": {"A": "b"}}


@pytest.fixture
def world(issuer, serving, tmp_path, monkeypatch):
    for name, value in {**issuer.environment, "SHELLBOARD_HOME": str(tmp_path), "no_proxy": "", "NO_PROXY": ""}.items():
        monkeypatch.setenv(name, value)
    keys, release = Identity.generate().keys, Ed25519PrivateKey.generate()
    world = SimpleNamespace(
        keys=keys, release=release, claims=issuer.claims(nonce_of(keys)), sign=issuer.token, tickets=0
    )
    world.allowlist, world.release_keys = (
        sign_allowlist(release, 5, [DIGEST], 60),
        [to_base64(release.public_key().public_bytes_raw())],
    )
    world.identity = lambda: (200, {"keys": world.keys, "token": world.sign(world.claims)})
    world.enclave = serving(lambda path, body: (200, {"statement": "1.e30.AA"}) if body else world.identity())

    def ticket(*_, **__):
        world.tickets += 1
        return {"ticket": Identity.generate().sign("ticket", ticket="1")}

    async def ask():
        observer = SimpleNamespace(text_offset=9, consented_output=lambda *_: b"terminal")
        recipient = Recipient(SimpleNamespace(call=ticket), Identity.generate().keys, {"session": "s", "generation": 0})
        await Modelling(observer, lambda: recipient)._summarise()

    def outcome():
        """Why no summary came, and how many requests carried text."""
        (tmp_path / "allowlist").write_text(f"\ufeff{world.allowlist}\r\n")
        choose_summarizer(Enclave(world.enclave.url, AUDIENCE, str(tmp_path / "allowlist"), world.release_keys))
        world.enclave.requests.clear()
        world.tickets = 0
        with pytest.raises(UserError) as error:
            complete(ask())
        sent = sum(body is not None for _, body in world.enclave.requests)
        assert world.tickets == sent
        return str(error.value), sent

    world.outcome = outcome
    return world


def assert_nothing_leaves(world, reason):
    said, sent = world.outcome()
    assert (sent, reason in said) == (0, True), said


@pytest.mark.parametrize("as_list", [False, True])
def test_with_all_in_order_text_is_sent_and_an_answer_by_another_key_is_refused(world, as_list):
    if as_list:
        world.claims["eat_nonce"] = ["other", world.claims["eat_nonce"]]
        world.claims["submods"]["container"] |= {"cmd_override": [], "env_override": {}}
    said, sent = world.outcome()
    assert (sent, "not signed by the expected key" in said) == (1, True)
    assert "terminal" not in json.dumps(world.enclave.requests)


@pytest.mark.parametrize(
    ("path", "value"),
    [*(WRONG | OVERRIDES).items(), *((path, ABSENT) for path in (*WRONG, "submods"))],
    ids=lambda each: str(each)[:50].partition(" ")[0],
)
def test_a_claim_that_is_wrong_or_left_out(world, path, value):
    *parents, name = path.split(".")
    holder = world.claims
    for parent in parents:
        holder = holder[parent]
    holder.pop(name) if value is ABSENT else holder.update({name: value})
    assert_nothing_leaves(world, "token is refused")


@pytest.mark.parametrize("how", ["none", "HS256", "PS256", "another key", "unknown key"])
def test_a_token_that_the_issuer_did_not_sign_with_rs256(world, issuer, how):
    def by_hand(claims):
        signed = ".".join(to_base64(json.dumps(part).encode()) for part in ({"alg": how, "kid": "1"}, claims))
        public = issuer.key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        return f"{signed}.{to_base64(hmac.digest(public, signed.encode(), hashlib.sha256)) * (how != 'none')}"

    world.sign = {
        "PS256": lambda claims: jwt.encode(claims, issuer.key, "PS256", {"kid": "1"}),
        "another key": lambda claims: jwt.encode(claims, rsa.generate_private_key(65537, 2048), "RS256", {"kid": "1"}),
        "unknown key": lambda claims: jwt.encode(claims, issuer.key, "RS256", {"kid": "2"}),
    }.get(how, by_hand)
    assert_nothing_leaves(world, "token is refused")


def test_a_key_swapped_in_beside_a_true_token(world):
    world.keys = Identity.generate().keys
    assert_nothing_leaves(world, "eat_nonce")


def test_a_redirect_is_not_followed(world, serving):
    true_identity = world.identity
    elsewhere = serving(lambda *_: true_identity())
    world.identity = lambda: (307, f"{elsewhere.url}/v1/identity")
    assert_nothing_leaves(world, "307")
    assert elsewhere.requests == []


def test_an_allowlist_that_is_forged_expired_or_rolled_back(world, monkeypatch):
    assert world.outcome()[1] == 1
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 2**40)
        early = sign_allowlist(world.release, 9, [DIGEST], 60)
    for allowlist, reason in [
        (sign_allowlist(Ed25519PrivateKey.generate(), 9, [DIGEST], 60), "no release key"),
        (sign_allowlist(world.release, 9, [DIGEST], -1), "out of date"),
        (early, "out of date"),
        (sign_allowlist(world.release, 4, [DIGEST], 60), "has seen 5"),
        (sign_allowlist(world.release, 6, [], 60), "image_digest"),
        (sign_allowlist(world.release, 5, [DIGEST], 60), "has seen 6"),
    ]:
        world.allowlist = allowlist
        assert_nothing_leaves(world, reason)


def test_with_no_release_key_not_even_the_identity_is_asked_for(world):
    world.release_keys = []
    assert_nothing_leaves(world, "No release key")
    assert world.enclave.requests == []
