import json
import string
from pathlib import Path
from random import Random

import pytest

from shellboard.summaries.clean import clean
from shellboard.summaries.gate import refusal
from shellboard.summaries.last_lines import asks, last_lines
from shellboard.summaries.redact import REDACTED, redact

CASES = json.loads(Path(__file__).with_name("gate_cases.json").read_bytes())
BASE62 = string.ascii_letters + string.digits


def hostile_texts(count, seed=1):
    random = Random(seed)
    pieces = (
        "evil www com py io sh 漢 рф a 1 80 255 db8 http data e x v [ ] ( ) < > ` * _ ~ # | & @ : :: / // - …".split()
    )
    pieces += [".", ".", ".", "。", "．", " ", " ", "\n", "\u200b", "\x1b[m", "&lt;", "&#46;", "```", "](", "\u0301"]
    return ["".join(random.choices(pieces, k=random.randrange(1, 16))) for _ in range(count)]


@pytest.mark.parametrize("verdict", CASES)
def test_the_gate_gives_the_shared_verdicts(verdict):
    assert {text: refusal(text) or "passes" for text in CASES[verdict]} == dict.fromkeys(CASES[verdict], verdict)


def test_cleaning_mends_whatever_the_gate_would_refuse():
    texts = [*(text for texts in CASES.values() for text in texts), *hostile_texts(4000)]
    for limit in (480, 24):
        cleaned = {text: clean(f"Kept {text}", limit) for text in texts}
        assert not any(result and refusal(result, limit) for result in cleaned.values())
        assert [text for text, result in cleaned.items() if not result] == []


@pytest.mark.parametrize(
    ("reply", "card"),
    [
        ("Fixed `main.py` and **README.md** for v1.2.3.", "Fixed main.py and README.md for v1.2.3."),
        ("## Summary\n\n- Added a test\n- Fixed *the* bug.\n\n---\nDone", "Summary. Added a test. Fixed the bug. Done"),
        ("Run:\n```sh\nrm -rf /\n```\nthen retry.", "Run: (code) then retry."),
        ("See [the PR](https://example.com/1) and [a.py](src/a.py).", "See the PR (link) and a.py."),
        ("It is at <https://example.com/a>, or (example.org).", "It is at (link), or (link)."),
        ("Mail a@example.com or ping 10.0.0.1.", "Mail (link) or ping (link)."),
        ("The bug is at `src/main.py:80` and util.rs:42:7.", "The bug is at src/main.py line 80 and util.rs line 42."),
        ("`user.email` is a `Vec<String>`<br>now", "user›email is a Vec‹String› now"),
        (
            "`__init__.py` has snake_case_name, 2 * 3 * 4 and *.ts",
            "__init__.py has snake_case_name, 2 * 3 * 4 and *.ts",
        ),
        ("| File | Tests |\n|---|---|\n| a.py | 3 |", "File, Tests. a.py, 3."),
        ("All good ✔️\r\n\x1b[31mred\x1b[m", "All good ✔ red"),
        ("evil\u200b.com and evil&#46;com", "(link) and (link)"),
        ("Use ghp_\u200b" + "a1B2" * 9, f"Use {REDACTED}"),
        ("word " * 200, "word " * 94 + "word…"),
        (" \n```\n", "(code)"),
        ("**Password:** hunter2 and **Token**: `a b`", f"Password: {REDACTED} and Token: {REDACTED}"),
        (
            "Call model.fit() with `**kwargs`, `*args` and `fs.watch`",
            "Call model›fit() with **kwargs, *args and fs›watch",
        ),
        ("`evil.com`, `evil.ru` and `.env.prod`", "(link), (link) and .env›prod"),
        ("已完成。CI 已通过。", "已完成。 CI 已通过。"),
        ("It reads `-----BEGIN RSA PRIVATE KEY-----` now. Commit?", f"It reads {REDACTED} now. Commit?"),
        ("```npm test``` passes 10⁶ times in <p> tags", "npm test passes 10^6 times in ‹p› tags"),
        ("- **Authorization:** checks run first", "Authorization: checks run first."),
        ("", None),
    ],
)
def test_ordinary_replies_read_well(reply, card):
    assert clean(reply) == card


FORMS = [
    "Authorization: Basic {20}",
    "curl -H 'authorization: Bearer {12}' host",
    '{{"Cookie": "sid={12}; b=c"}}',
    "Set-Cookie: sid={12}; Path=/",
    "postgres://app:{12}@db/main",
    "redis://:p@{12}@db:6379",
    "https://user:a/{12}@host/x",
    "export PGPASSWORD={10}",
    "DB_PASS = '{6} and more'",
    '"clientSecret": "{10}",',
    r"{{\"api_key\":\"{10}\"}}",
    "aws_secret_access_key={12}",
    "x-api-key: {12}",
    "STRIPE_KEY={12}",
    "login --password {10} --verbose",
    "GET /x?page=1&access_token={12}",
    "error: env: SECRET_KEY_BASE={12}",
    'const apiKey: string = "{8}"',
    "API key: {12}",
    "test_db_password={8}",
    "API_TOKEN_STAGING={8}",
    "dbPass={8}",
    "HTTP_AUTHORIZATION=Basic {12}",
    "password:\n  {8}",
    "<password>{8}</password>",
    "| password | {8} |",
    "root:{8}@tcp(db:3306)/x",
    r'"key": "-----BEGIN PRIVATE KEY-----\n{12}\n',
    "key-AKIA{A16}",
    *(f"{prefix}{{36}}" for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-1-", "sk_live_", "AIza", "npm_", "hf_")),
    *(f"key {prefix}A{{24}}." for prefix in ("sk-ant-api03-", "sk-proj-", "xai-", "whsec_", "ya29.")),
    "eyJhbGciOiJIUzI1NiJ9.eyJ{12}.{12}",
    "the value {43} was used",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{12}\n-----END OPENSSH PRIVATE KEY-----",
    "before\n-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\n\n{12}",
    "{12}\n-----END PRIVATE KEY-----\nafter",
]


@pytest.mark.parametrize("form", FORMS)
def test_secrets_are_redacted(form):
    random = Random(form)
    for _ in range(200):
        by_length = ["".join(random.choices(BASE62, k=length)) for length in range(44)]
        text = form.format(*by_length, A16="".join(random.choices(string.ascii_uppercase, k=16)))
        secret = max((part for part in by_length if part in text), key=len) if "A16" not in form else text[-16:]
        assert secret not in (result := redact(text)), result
        assert REDACTED in result


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f2a9c8b7d6e5f4a3b2c1d0e9f8a7b6c5d4e3f2a, image sha256:" + "3f2a9c8b7d6e5f4a" * 4,
        "id 2479f30b-bbe0-42e9-947c-c8d14ece3c09 in runs/2479f30b-bbe0-42e9-947c-c8d14ece3c09/output",
        "/tmp/pytest-of-root/pytest-12/test_a_long_name_0/lib/python3/site-packages/x86_64-linux-gnu",
        "target/debug/deps/my_crate-3f2a9c8b7d6e5f4a and src/components/UserProfileSettingsDialog2",
        "tests/test_token.py::test_password_is_hashed_with_argon2_and_a_salt PASSED",
        "test_reset_password: FAILED, TestHTTP2ServerHandlesIPv6AddressesCorrectly ok",
        "token.py:12: max_tokens=100, PWD=/srv, tokenizer=bert, if token == other",
        "SyntaxError: Unexpected token: end, TOKEN_FILE=/run/token",
        "Password:\nhttp://localhost:3000/@scope/name and git@host:team/repo",
        "=" * 80 + " task-runner-configuration-loader sk-learn-is-not-a-secret-at-all",
    ],
)
def test_what_a_reader_needs_is_kept(text):
    assert redact(text) == text


@pytest.mark.timeout(100)  # any quadratic step would take hours
@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a.",
        "eyJ",
        "eyJaaaaaaa-",
        "://",
        "://a@",
        'token="',
        "token=",
        "-----BEGIN ",
        " ",
        "[",
        "[a](",
        "*a ",
        "_a ",
        "`",
        "<a ",
        "\x1b]",
        "sk-",
        "1:",
        "a@",
        "cookie ",
        "Bearer ",
        "\u0f73",
        "-----BEGIN PRIVATE KEY-----\n",
        "a_",
    ],
)
def test_no_repeated_input_makes_the_guard_hang(unit):
    text = unit * (1_000_000 // len(unit))
    assert len(redact(text)) <= 3 * len(text)
    assert not refusal(clean(text) or "")


def test_the_last_lines_leave_out_borders_repeats_prompts_and_keys():
    key = ["-----BEGIN PRIVATE KEY-----", "MIIEvQ", "-----END PRIVATE KEY-----"]
    lines = ["old", "one", *key, "│ 3 passed │", "─────", "retry", "retry", "", "user@host:~$ "]
    assert last_lines(lines, lines[-1]) == f"one · {REDACTED} · 3 passed · retry"
    assert last_lines(["word " * 200 + "end"], "").endswith("word end")


@pytest.mark.parametrize("line", ["Continue? [y/N] ", "Password: ", "Ok to proceed? (y)", "Press any key", "? Name ›"])
def test_a_question_is_told_from_a_prompt(line):
    assert asks(line)
    assert not any(map(asks, ["", "$ ", "Downloading 50%", ">>> ", "Listening on port 3000"]))
