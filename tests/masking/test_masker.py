"""The filter, case by case."""

import base64
import json
import random
import string

import pytest

from shellboard.broker.masking import REDACTED, Masker

SECRET = b"hunter2-correct/horse+battery=staple"
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(171)).splitlines()
KEY = b"\n".join([b"-----BEGIN PRIVATE KEY-----", *KEY_LINES, b"-----END PRIVATE KEY-----"])


def run(secrets, *chunks):
    masker = Masker(secrets)
    return b"".join(map(masker.feed, chunks)) + masker.finish()


def echo(masker, *chunks):
    return [masker.feed(chunk) + masker.flush() for chunk in chunks]


def bytewise(text):
    return [bytes([byte]) for byte in text]


def test_a_secret_split_at_any_byte_is_masked():
    text = b"a " + SECRET + b" z"
    for cut in range(len(text)):
        assert run([SECRET], text[:cut], text[cut:]) == b"a [REDACTED] z"
    assert run([SECRET], *bytewise(text)) == b"a [REDACTED] z"


@pytest.mark.parametrize("before", [b"", b"u", b"u:"])
@pytest.mark.parametrize("after", [b"", b"\n"])
def test_base64_is_masked_at_all_three_alignments_and_with_a_newline_appended(before, after):
    encoded = base64.b64encode(before + SECRET + after)
    assert run([SECRET], encoded) == encoded[: len(before) and len(before) + 1] + REDACTED


def test_a_multi_line_key_is_masked_although_the_pty_turns_lf_into_crlf():
    assert run([KEY + b"\n"], KEY.replace(b"\n", b"\r\n") + b"\r\n") == REDACTED + b"\r\n"


def test_a_line_of_a_key_is_masked_alone_and_its_frame_is_not():
    assert run([KEY], b"-----BEGIN PRIVATE KEY-----\r\n2: " + KEY_LINES[1]).endswith(b"KEY-----\r\n2: [REDACTED]")
    assert run([json.dumps({"key": KEY.decode()}).encode()], KEY_LINES[1]) == REDACTED


def test_a_json_secret_with_a_line_of_just_a_brace_does_not_get_every_brace_masked():
    secret = json.dumps({"id": 1, "token": SECRET.decode()}, indent=2).encode()
    other = b'{\r\n  "id": 1,\r\n  "name": "x"\r\n}\r\n'
    assert run([secret], other, secret, other) == other + REDACTED + other


@pytest.mark.parametrize(
    "noise",
    [b"\x1b[1;31m", b"\x1b(B\x1b[m", b"\x1b]0;title\x07", b"\x1b]8;;http://x\x1b\\", b"\x1b[3\r1m", b"\x1b[12\x1b7"],
)
def test_colour_codes_and_other_sequences_in_the_middle_of_a_secret_do_not_hide_it(noise):
    text = noise.join(bytewise(SECRET))
    assert run([SECRET], text) == run([SECRET], *bytewise(text)) == REDACTED


def test_stripping_control_characters_after_filtering_never_joins_a_secret_again():
    for control in [*range(0x20), *range(0x7F, 0xA0)]:
        text = SECRET[:5] + chr(control).encode() + SECRET[5:]
        assert run([SECRET], text) == run([SECRET], *bytewise(text)) == REDACTED


@pytest.mark.parametrize("frame", [b"\x1b]0;%b\x07", b"h\x1b]8;;https://u:%b@x\x1b\\link", b"\x1b]2;%b"])
def test_a_secret_inside_a_title_or_a_link_is_masked_there(frame):
    assert run([SECRET], frame % SECRET) == run([SECRET], *bytewise(frame % SECRET)) == frame % REDACTED


@pytest.mark.parametrize("short", [SECRET[:7], SECRET[3:9], SECRET[-6:]])
def test_where_secrets_overlap_masking_the_short_one_does_not_expose_the_long_one(short):
    assert run([short, SECRET], SECRET) == run([short, SECRET], *bytewise(SECRET)) == REDACTED
    assert run([short, SECRET], SECRET[:10], SECRET[10:]) == REDACTED


def test_secrets_that_share_their_ends_get_one_marker_and_neighbours_get_one_each():
    assert run([b"abcdef", b"defghi"], b"abcdefghi abcdefabcdef") == b"[REDACTED] [REDACTED][REDACTED]"


@pytest.mark.parametrize("chunk", [b"\r 45%", b"\x1b[32mok\x1b[0m", b"\x1b[32mok\x1b[0m\r\n", b"\r 46%\x1b[K"])
def test_progress_and_colours_are_not_held_back(chunk):
    assert Masker([SECRET, b"my-password", b"Key-of-the-house"]).feed(chunk) == chunk


def test_only_what_may_begin_a_secret_is_held_back():
    masker = Masker([SECRET])
    assert masker.feed(b"the hunt") == b"the "
    assert masker.feed(b"s!") == b"hunts!"
    assert masker.feed(SECRET + b"!") == REDACTED + b"!"


def test_the_rest_of_a_secret_that_straddles_a_flush_is_masked():
    for cut in range(1, len(SECRET)):
        assert echo(Masker([SECRET]), SECRET[:cut], SECRET[cut:] + b"!") == [SECRET[:cut], REDACTED + b"!"]


def test_a_rest_that_comes_in_pieces_is_masked_up_to_the_last_whole_stage_of_each():
    pieces = echo(Masker([SECRET]), SECRET[:4], SECRET[4:26], SECRET[26:])
    assert pieces == [SECRET[:4], REDACTED + SECRET[24:26], REDACTED]


def test_a_typed_prefix_echoes_like_any_other_text():
    keys = bytewise(SECRET[:-1])
    assert echo(Masker([SECRET]), *keys) == keys


def test_a_pasted_guess_at_one_more_byte_is_not_confirmed_within_a_stage():
    masker = Masker([SECRET])
    for known in range(12, 23):
        for guess in (SECRET[known : known + 1], b"?"):
            assert echo(masker, b"!h", SECRET[1:known] + guess)[1] == REDACTED + SECRET[12:known] + guess


@pytest.mark.parametrize("cut", [3, 20])
def test_binding_more_secrets_keeps_a_match_that_is_under_way(cut):
    masker = Masker([])
    assert masker.feed(b"free ") == b"free "
    masker.add([SECRET])
    assert masker.feed(SECRET[:cut]) == b""
    masker.add([SECRET, b"another one", b"a  b"])
    assert masker.feed(SECRET[cut:] + b",another one,a  b") + masker.finish() == b",".join([REDACTED] * 3)


@pytest.mark.parametrize("noise", [b" " * 150_000, b"\x1b]0;" + b"x" * 150_000 + b"\x07"], ids=["blanks", "title"])
def test_endless_noise_after_the_first_byte_is_not_held_for_ever_and_the_rest_is_still_masked(noise):
    masker, text = Masker([SECRET]), SECRET[:1] + noise
    output = b"".join(masker.feed(text[at : at + 5000]) for at in range(0, len(text), 5000))
    assert len(text) - len(output) < 70_000
    assert text.startswith(output)
    assert masker.feed(SECRET[1:]) + masker.finish() == REDACTED


def test_short_and_empty_secrets_are_ignored():
    assert run([b"", b"a", b"abc"], b"abc YWJj") == b"abc YWJj"


@pytest.mark.parametrize("secret", [b"a  b", b"\x01\x02\x03\x04", b"\xff\xfe\xfd\xfc", "£¡é".encode()])
def test_a_secret_of_few_or_no_letters_is_masked(secret):
    assert run([secret], *bytewise(b"ab <" + secret + b">")) == b"ab <[REDACTED]>"


def test_the_largest_secret_is_masked_whole():
    secret = "".join(random.Random(2).choices(string.ascii_letters, k=65536)).encode()
    text = secret.hex(" ").encode()
    assert run([secret], *(text[at : at + 4096] for at in range(0, len(text), 4096))) == REDACTED


def test_a_secret_that_repeats_itself_is_found_at_the_end_of_a_long_near_miss():
    assert run([b"z" * 5000 + b"!"], b"z" * 50_000, b"!") == b"z" * 45_000 + REDACTED


def test_a_tilde_that_bash_quotes_only_after_a_colon_does_not_hide_a_secret():
    assert run([b"one~two:~three four"], rb"one~two:\~three\ four") == REDACTED
