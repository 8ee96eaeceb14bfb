from shellboard.protocol.messages import Down, Up
from shellboard.protocol.packets import Packet
from tests.protocol.test_frames import VECTORS
from tests.rig.browser import script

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
