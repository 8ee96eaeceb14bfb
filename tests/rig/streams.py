"""Terminal output to test with: real captures, and seeded streams of the kinds that are hard to snapshot."""

import os
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

CAPTURES = Path(__file__).parent.parent / "captures"
WORDS = ["build", "ok", "src/main.py", "42%", "a", "warning:", "  ", "x" * 45]
WIDE = ["漢字", "✅", "👨\u200d👩\u200d👧", "e\u0301", "❤\ufe0f", "👍🏽", "🇩🇪", "🫠", "한글", "ｗｉｄｅ", "a"]
STYLES = ["0", "1", "3", "4", "7", "9", "31", "42", "97", "38;5;208", "48;2;10;60;90", "38;2;200;100;0", "0"]


def capture(name):
    return (CAPTURES / f"{name}_30x100.raw").read_bytes()


def record_vim(folder):
    (folder / "file.py").write_text("".join(f"def f{n}(x):  # 漢 {n}\n    return x * {n}\n" for n in range(200)))
    steps = ["syntax on", "set number cursorline", "normal 40j", "vsplit", "normal 5\x05", "normal dd", "normal G"]
    (folder / "steps.vim").write_text("".join(f"{step}\nredraw\n" for step in steps) + "qa!\n")
    master, slave = os.openpty()
    termios.tcsetwinsize(master, (30, 100))
    command = ["vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "file.py", "-S", "steps.vim"]
    environment = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "PATH": os.environ["PATH"]}
    output = b""
    with subprocess.Popen(command, stdin=slave, stdout=slave, cwd=folder, env=environment):
        os.close(slave)
        with suppress(OSError):
            while data := os.read(master, 65536):
                output += data
    os.close(master)
    return output


def lines(random, count, words=WORDS):
    def line():
        styled = (f"\x1b[{random.choice(STYLES)}m{random.choice(words)} " for _ in range(random.randint(0, 12)))
        return "".join(styled) + "\x1b[m\r\n"

    return "".join(line() for _ in range(count))


def full_screen(random, count):
    def step():
        row, column = random.randint(1, 30), random.randint(1, 100)
        return random.choice(
            [
                f"\x1b[{row};{column}H{random.choice(WORDS)}",
                f"\x1b[{random.choice(STYLES)}m",
                f"\x1b[{row};{column}H\x1b[{random.randint(0, 2)}K",
                f"\x1b[{row};1H\x1b[2{random.choice('@PX')}",
                f"\x1b[{random.randint(1, 9)}C\t{random.choice(WORDS)}",
                "\x1b(0lqqk\x1b(B",
                f"\x1b[?{random.choice([1, 25, 2004, 1004])}{random.choice('hl')}",
            ]
        )

    return "".join(step() for _ in range(count))


def leaves_the_alternate_screen(random):
    inside = "".join(full_screen(random, 60) + "\x1b[m\x1b[5;20r\x1b[20;1H\n\x1b[5;1H\x1bM\x1b[r" for _ in range(4))
    return f"{lines(random, 50)}\x1b[32m$ vim\x1b[?1049h\x1b[H{inside}\x1b[?1049lback\r\n{lines(random, 3)}".encode()


def clears_with_scrollback_above(random):
    return "".join(f"{lines(random, random.randint(35, 60))}\x1b[H\x1b[2J{lines(random, 4)}" for _ in range(3)).encode()


def wide_and_joined(random):
    return "".join(f"{lines(random, 8, WIDE)}{'漢' * 70}x{'字' * 60}\x1b[3D!\r\n" for _ in range(6)).encode()


def keeps_state(random):
    """Saved cursor, margins, origin mode, tab stops, insert mode and a pending wrap, each used long after."""
    text = lambda: "".join(random.choices("abc ", k=40))  # noqa: E731
    return (
        f"\x1b[3g\x1b[5G\x1bH\x1b[33G\x1bH\x1b[9;9H\x1b[1;35m\x1b7\x1b[m\x1b[H{text()}\r\n\ta\tb{text()}\x1b8saved"
        f"\x1b[m\x1b[12;18r\x1b[?6h{text()}\x1b[3;3H{text()}\n\n\n\n\n\n{text()}\x1b[?6l\x1b[r"
        f"\x1b[20;1H{text()}\x1b[4h\r{text()}\x1b[4l\x1b[22;61H{text()}\x1b[31m\x1b[1m\x1b[4m\x1b[3mwraps\x1b[m"
        f"\x1b[?7l\x1b[25;50H{text()}\x1b[?7h\x1b[?1002h\x1b[?1006h\x1b=\x1b[5 q\x1b]2;title\x07\r\n{text()}\tend"
    ).encode()


KINDS = [leaves_the_alternate_screen, clears_with_scrollback_above, wide_and_joined, keeps_state]
