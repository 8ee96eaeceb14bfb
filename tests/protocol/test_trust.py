"""trust_vectors.json holds version 1 of the stored formats. Every later release must open it, unchanged."""

import json
from pathlib import Path
from random import Random

import pytest

from shellboard.protocol import ProtocolError
from shellboard.protocol.encoding import from_base64, pack_stored, unpack_stored
from shellboard.protocol.identity import Identity, verify
from shellboard.protocol.lockbox import handle_of, to_code, unlock
from shellboard.protocol.roster import Roster

TRUST = json.loads(Path(__file__).with_name("trust_vectors.json").read_bytes())
SECRET, IDENTITY = from_base64(TRUST["secret"]), Identity.load(TRUST["identity"]["secret"])
OPENERS = {
    "statement": lambda text, purpose="test": verify(IDENTITY.keys, purpose, text),
    "sealed": lambda text, purpose="test": IDENTITY.unseal(text, purpose, "id", 7),
    "box": lambda text, purpose="test": unlock(SECRET, purpose, text),
}


def check_opens(exported, made):
    identity = Identity.load(exported["secret"])
    assert identity.keys == exported["keys"]
    assert verify(identity.keys, "test", made["statement"]) == unlock(SECRET, "test", made["box"]) == {"text": "漢"}
    assert identity.unseal(made["sealed"], "test", "id", 7).decode() == "漢"


def test_python_matches_the_shared_vectors():
    check_opens(TRUST["identity"], TRUST)
    assert (handle_of(SECRET, "test"), to_code(SECRET)) == (TRUST["handle"], TRUST["code"])
    members = Roster("team", IDENTITY.keys, TRUST["roster"]).members
    assert {name: member.role for name, member in members.items()} == TRUST["members"]


@pytest.mark.parametrize("number", range(len(TRUST["bad_rosters"])))
def test_a_roster_that_was_meddled_with_is_refused(number):
    with pytest.raises(ProtocolError):
        Roster("team", IDENTITY.keys, TRUST["bad_rosters"][number])


@pytest.mark.parametrize("kind", OPENERS)
def test_nothing_opens_for_another_purpose_or_after_any_change(kind):
    random, text = Random(1), TRUST[kind]
    changed = [text[:cut] for cut in range(0, len(text) - 2, 7)] + ["2" + text[1:]]
    for _ in range(200):
        parts = [bytearray(part) for part in unpack_stored(text, text.count("."))]
        part = random.choice(parts)
        part[random.randrange(len(part))] ^= 1 << random.randrange(8)
        changed.append(pack_stored(*parts))
    for arguments in [(text, "other"), *((variant,) for variant in changed)]:
        with pytest.raises(ProtocolError):
            OPENERS[kind](*arguments)
