from shellboard.protocol.messages import Down, Up
from shellboard.protocol.packets import Packet
from shellboard.summaries.gate import refusal
from tests.protocol.test_frames import VECTORS
from tests.protocol.test_trust import TRUST, check_opens
from tests.rig.browser import script
from tests.summaries.test_guard import CASES, hostile_texts

_CHECK = """async (vectors) => {
  const { keysIn, fromBase64, toBase64, fromUtf8, utf8, Opener, Sealer, fragmentOf, Packet, Down, Up } = protocol;
  const keys = keysIn(vectors.session_id, vectors.fragment);
  const salts = [vectors.epoch, fromBase64(vectors.nonce), fromBase64(vectors.challenge)];
  const derived = {
    typing_token: await keys.relayToken(),
    view_token: await keys.viewOnly().relayToken(),
    broadcast: await keys.broadcastKey(...salts),
    direct: await keys.directKey(...salts),
    typing_upstream: await keys.upstreamKey(...salts),
    view_upstream: await keys.viewOnly().upstreamKey(...salts),
  };
  const [opener, sealer] = [new Opener(derived.broadcast), new Sealer(4, derived.typing_upstream)];
  const result = { fragment: fragmentOf(keys), broadcast: [], upstream: [], Packet, Down, Up };
  for (const { frame } of vectors.broadcast)
    result.broadcast.push({ frame, message: fromUtf8(await opener.open(fromBase64(frame))) });
  for (const { message } of vectors.upstream)
    result.upstream.push({ message, frame: toBase64(await sealer.seal(utf8(message))) });
  result.repeated = await opener.open(fromBase64(vectors.broadcast[0].frame)).catch((error) => error.message);
  result.keys = Object.fromEntries(Object.entries(derived).map(([name, key]) => [name, toBase64(key)]));
  return result;
}"""


def test_chromium_matches_the_shared_vectors(browse, server):
    page = browse(server.url).page
    page.evaluate(script("protocol.ts"))
    result = page.evaluate(_CHECK, VECTORS)
    for name in ("fragment", "keys", "broadcast", "upstream"):
        assert result[name] == VECTORS[name]
    assert "repeated" in result["repeated"]
    assert result["Packet"].items() <= Packet.__members__.items()
    assert (result["Down"], result["Up"]) == (Down.__members__, Up.__members__)


_CHECK_TRUST = """async (vectors) => {
  const { Identity, Roster, verify, seal, lock, unlock, handleOf, toCode, fromCode } = protocol;
  const { fromBase64, fromUtf8, utf8 } = protocol;
  const [identity, secret] = [await Identity.load(vectors.identity), fromBase64(vectors.secret)];
  const members = async (entries) => {
    const roster = new Roster("team", identity.keys);
    for (const entry of entries) await roster.append(entry);
    return Object.fromEntries([...roster.members].map(([name, member]) => [name, member.role]));
  };
  const fresh = await Identity.generate();
  return {
    statement: await verify(identity.keys, "test", vectors.statement),
    sealed: fromUtf8(await identity.unseal(vectors.sealed, "test", "id", 7)),
    box: await unlock(secret, "test", vectors.box),
    handle: await handleOf(secret, "test"),
    code: toCode(fromCode(` ${vectors.code.toLowerCase().replaceAll("-", "\\u2011 ")}\\n`)),
    members: await members(vectors.roster),
    refused: await Promise.all(vectors.bad_rosters.map((entries) => members(entries).then(() => false, () => true))),
    made: {
      ...fresh,
      statement: await (await Identity.load(fresh)).sign("test", { text: "漢" }),
      sealed: await seal(fresh.keys, utf8("漢"), "test", "id", 7),
      box: await lock(secret, "test", { text: "漢" }),
    },
  };
}"""


def test_chromium_and_python_open_each_others_seals_statements_and_rosters(browse, server):
    page = browse(server.url).page
    page.evaluate(script("protocol.ts"))
    result = page.evaluate(_CHECK_TRUST, TRUST)
    assert (result["statement"], result["sealed"], result["box"]) == ({"text": "漢"}, "漢", {"text": "漢"})
    for name in ("handle", "code", "members"):
        assert result[name] == TRUST[name]
    assert result["refused"] == [True] * len(TRUST["bad_rosters"])
    check_opens(result["made"], result["made"])


def test_the_browsers_gate_agrees_with_the_hosts(browse, server):
    page = browse(server.url).page
    page.evaluate(script("protocol.ts"))
    texts = [*(text for texts in CASES.values() for text in texts), *hostile_texts(3000)]
    verdicts = page.evaluate("texts => texts.map((text) => protocol.refusal(text))", texts)
    assert [(text, verdict) for text, verdict in zip(texts, verdicts, strict=True) if verdict != refusal(text)] == []
