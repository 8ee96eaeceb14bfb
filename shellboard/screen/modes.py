"""The terminal modes that every viewer supports."""

from shellboard.screen.emulator import Emulator

# Each with its value after a reset.
KEYBOARD = {1: False, 66: False, 2004: False}
POINTER = {9: False, 1000: False, 1002: False, 1003: False, 1006: False, 1004: False}
DRAWING = {7: True, 25: True, 45: False}
SYNCHRONIZED_OUTPUT = 2026
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
ORIGIN = 6
SUPPORTED = {*KEYBOARD, *POINTER, *DRAWING, SYNCHRONIZED_OUTPUT, ORIGIN, 12, 47, 1047, 1048, 1049}
SUPPORTED_ANSI = (4, 20)


def read_modes(emulator: Emulator, defaults: dict[int, bool]) -> dict[int, bool]:
    return {number: emulator.mode(number) for number in defaults}


def change_modes(old: dict[int, bool], new: dict[int, bool]) -> str:
    # Resets go first: turning one mouse mode off turns them all off in most terminals.
    changes = sorted((on, number) for number, on in new.items() if on != old[number])
    return "".join(_switch(number, on=on) for on, number in changes)


def _switch(number: int, *, on: bool) -> str:
    if number == 66:
        return "\x1b=" if on else "\x1b>"  # the keypad's older spelling is the one that all terminals know
    return f"\x1b[?{number}{'h' if on else 'l'}"
