"""Typing with no pause. If some of it went astray, the rest would make another command, so it is not sent."""

_PAUSE_SECONDS = 1.0


class Burst:
    def __init__(self) -> None:
        self.needs_checking = False  # until the line is entered or given up, or they dismiss it
        self.is_cut = False
        self._last_key_at = 0.0

    def lose(self) -> None:
        self.needs_checking = self.is_cut = True

    def refuse(self) -> None:
        """They were told at once."""
        self.is_cut = True

    def restart(self) -> None:
        self.is_cut = False

    def pressed(self, keys: bytes, now: float) -> None:
        if now - self._last_key_at >= _PAUSE_SECONDS or keys == b"\x03":
            self.restart()
        self._last_key_at = now

    def admits(self, keys: bytes) -> bool:
        if self.is_cut or keys.endswith((b"\r", b"\x03")):
            self.needs_checking = self.is_cut
        return not self.is_cut
