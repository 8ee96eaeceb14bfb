"""The filter on seeded random secrets, forms, noise and splits."""

import base64
import html
import json
import random
import shlex
import string
import subprocess
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest

from benchmarks.build_log import build_log
from shellboard.broker.masking import REDACTED, Masker

NOISE = [b" ", b"\r\n", b"\t", b"\0", b"\x08", b"\xc2\x85", b"\x1b[0m", b"\x1b[38;5;208m", b"\x1b]0;a title\x07"]


def printf_q(text):
    command = ["bash", "-c", 'printf %q "$1"', "-", text]
    return subprocess.check_output(command, env={"LC_ALL": "C"}).removeprefix(b"$'").removesuffix(b"'")


FORMS = {
    "raw": str.encode,
    "base64": lambda text: base64.b64encode(text.encode()),
    "wrapped base64": lambda text: base64.encodebytes(text.encode() + b"\n").strip(),
    "URL-safe base64": lambda text: base64.urlsafe_b64encode(text.encode()).rstrip(b"="),
    "hex": lambda text: text.encode().hex().encode(),
    "spaced hex": lambda text: text.encode().hex(" ").upper().encode(),
    "percent": lambda text: quote(text).encode(),
    "form data": lambda text: quote_plus(text).encode(),
    "JSON": lambda text: json.dumps(text)[1:-1].encode(),
    "XML": lambda text: escape(text).encode(),
    "HTML": lambda text: html.escape(text).encode(),
    "single quotes": lambda text: shlex.quote(text).strip("'").encode(),
    "printf %q": printf_q,
    "UTF-16LE": lambda text: text.encode("utf-16-le").rstrip(b"\0"),
    "UTF-16BE": lambda text: text.encode("utf-16-be").lstrip(b"\0"),
}


def make_secret(chance):
    alphabet = string.ascii_letters + string.digits + chance.choice(["", string.punctuation + " ", "é€'\"\n"])
    first, last = chance.choices(string.ascii_letters, k=2)
    return first + "".join(chance.choices(alphabet, k=chance.randint(6, 70))) + last


def in_pieces(masker, text, chance, *, flushing=False):
    output, at, most = [], 0, chance.choice([1, 5, 50, 9000])
    while at < len(text):
        size = chance.randint(1, most)
        output.append(masker.feed(text[at : at + size]))
        if flushing and chance.random() < 0.5:
            output.append(masker.flush())
        at += size
    return b"".join(output) + masker.finish()


@pytest.mark.parametrize("seed", range(20))
def test_every_form_is_masked_whatever_the_noise_and_the_splits(seed):
    chance = random.Random(seed)
    secrets = [make_secret(chance) for _ in range(4)]
    masker = Masker(secret.encode() for secret in secrets)
    for name, form in FORMS.items():
        plain = form(chance.choice(secrets))
        noisy = bytearray(plain)
        for at in sorted(chance.sample(range(1, len(plain)), 5), reverse=True):
            noisy[at:at] = chance.choice(NOISE)
        for text in (plain, bytes(noisy)):
            frame = b"\x1b[1m" + chance.choice([b"", b"log line\r\n" * 30]) + "«%b»".encode()
            assert in_pieces(masker, frame % text, chance) == frame % REDACTED, name


@pytest.mark.parametrize("seed", range(20))
def test_output_without_a_secret_passes_unchanged(seed):
    chance = random.Random(seed)
    secrets = [make_secret(chance).replace("\n", "").encode() for _ in range(4)]
    parts = [build_log()[seed * 3000 :][:3000], chance.randbytes(1000), b"\x1b", b"\x1b[", b"\x1b]", b"\xc2", *NOISE]
    parts += [secret[: chance.randrange(len(secret))] + b"\xff" for secret in secrets]
    text = b"".join(chance.sample(parts, len(parts)))
    assert in_pieces(Masker(secrets), text, chance) == text
    # After a flush, twelve bytes of a secret count as the secret.
    strangers = [secret[:11] + b"\xfe" + secret[11:] for secret in secrets]
    assert in_pieces(Masker(strangers), text, chance, flushing=True) == text


@pytest.mark.parametrize("seed", range(10))
def test_tangled_secrets_are_masked_just_where_a_plain_search_finds_them(seed):
    chance = random.Random(seed)
    secrets = [bytes(chance.choices(b"!?", k=chance.randint(5, 18))) for _ in range(5)]
    text = b"".join(chance.choice(secrets)[: chance.randint(1, 25)] + chance.choice([b"", b"."]) for _ in range(150))
    expected, done = b"", 0
    for start in range(len(text)):
        if ends := [start + len(secret) for secret in secrets if text.startswith(secret, start)]:
            expected += text[done:start] + REDACTED if start >= done else b""
            done = max(done, *ends)
    assert in_pieces(Masker(secrets), text, chance) == expected + text[done:]
