import pytest

from shellboard.protocol.encoding import to_base64
from tests.rig.browser import script


@pytest.fixture
def play(browse):
    """Plays (is_snapshot, data) steps in the product's xterm.js, and gives its whole state."""
    page = browse("about:blank").page
    page.evaluate(script("screen.ts"))
    return lambda *steps: page.evaluate("steps => play(steps)", [(kind, to_base64(data)) for kind, data in steps])
