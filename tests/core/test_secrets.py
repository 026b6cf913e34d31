import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.core.secrets import MASK, Secret, find_secrets, mask, mask_path, mask_text
from memoryhub.core.secrets.words import LABELS
from memoryhub.core.text import read_lines
from tests.core.made_up_secrets import made_up_secrets
from tests.core.typed_secrets import HARMLESS, HARMLESS_TABLES, TABLES, TYPED
from tests.samples import SAMPLES, needs_samples

MADE_UP = made_up_secrets()
TOKENS = {name: key for name, (sentence, key) in MADE_UP.items() if sentence.startswith("Déployé")}
CASES = [line for lines in TYPED.values() for line in lines.strip("\n").split("\n")] + list(TABLES.values())
ORDINARY_PATHS = [
    "memory/2026-03-14.md",
    f"reviews/{'3f786850e3' * 4}.md",
    f"cache-key-{'3f786850e3' * 4}/notes.md",
    "sessions/session_3f786850-e387-550f-dab8-36ed7e6dc881.md",
    "sessions/01JABCD3F7H8K9M0N1P2Q3R4S5.md",
    "sk-proj-migration-notes-for-the-second-quarter-2026.md",
    "token-rotation-and-refresh-plan-20260314T101500Z.md",
    "docs/AllMiniLmL6V2EmbeddingModel.adoc",
]


def loads_the_scanner(expression):
    code = f"import sys, memoryhub.core.secrets as s; {expression}; print(*sys.modules)"
    return "kingfisher_sdk" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("name", MADE_UP)
def test_the_secret_is_masked_and_nothing_else(name):
    sentence, secret = MADE_UP[name]
    masked = mask_text("验证 é\n" + sentence.format(secret))
    assert masked == "验证 é\n" + sentence.format("\n".join(MASK for _ in secret.split("\n")))
    assert find_secrets(masked.split("\n")) == []


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("Password: {}", "tournesol"),
        ("Password: {} for the staging box", "hunter2"),
        ("*Mot de passe* : `{}`", "deux mots"),
        ("Mot de passe admin\u202f: {}", "Été-2026!"),
        ("mdp : « {} »", "tournesol"),
        ("Le mot de passe est {}.", "Soleil2026"),
        ("The password for the database is {}", "s3cr3t-P@ss"),
        ("**Password**: **{}**", "hunter2"),
        ("Password:: {}", "hunter2"),
        ("| Password | {} |", "Tulip-2026"),
        ('{{"db_password": "{}", "port": 5432}}', "tournesol"),
        ("DB_PASS={} ./run", "hunter2"),
        ("mysql --password {} app", "Tulip-2026"),
        ("Password: {}", "a1" * 400),
        ("redis://:{}@cache:6379", "p@ss1"),
        ("CLIENT_SECRET={}", "winter-is-coming-2026"),
        ("Cle\u0301 d’API : {}", "0a1b2c3d" * 4),
        ("Clé API : {}", "0a1b2c3d" * 4),
    ],
)
def test_a_labelled_value_is_masked(sentence, value):
    assert mask_text(sentence.format(value)) == sentence.format(MASK)


@pytest.mark.parametrize(
    "line",
    [
        "Password: ask the owner",
        "Password: <your password>",
        "password: ${DB_PASSWORD}",
        "password = os.environ['DB_PASSWORD']",
        "val password: String",
        "Password reset: done",
        "PWD=/home/ada/src2",
        "| User | Password | Role |",
        "token: ***",
        "max_tokens: 4096",
        "Key: docs/adr/0012-rotation.md",
        "apiKey: sk-" + "x" * 30,
        "postgres://user:password@localhost/app",
        "http://localhost:8000/@ada",
        "Reverted in 3f786850e387550fdab836ed7e6dc881de23001b",
        "risk-assessment-for-the-second-quarter-2026",
        "It starts with -----BEGIN RSA PRIVATE" + " KEY----- and must stay in the vault",
    ],
)
def test_talk_about_secrets_is_left_alone(line):
    assert find_secrets([line]) == []


@pytest.mark.parametrize("case", CASES)
def test_a_secret_as_typed_is_masked_and_nothing_else(case):
    assert mask_text("验证 é\n" + re.sub("[⟦⟧]", "", case)) == "验证 é\n" + re.sub("⟦.*?⟧", MASK, case)


@pytest.mark.parametrize("case", CASES)
def test_the_marker_is_never_a_secret(case):
    assert find_secrets(re.sub("⟦.*?⟧", MASK, case).split("\n")) == []


def test_spaces_that_do_not_break_hide_nothing():
    assert (
        mask_text("mysql\u00a0-u\u00a0app\u00a0-pZx81-q7\u00a0db")
        == f"mysql\u00a0-u\u00a0app\u00a0-p{MASK}\u00a0db"
    )


def test_a_secret_beside_the_marker_is_found_without_it():
    line = f"Password: Tulip42{MASK}"
    assert [line[start:end] for _, start, end, _ in find_secrets([line])] == ["Tulip42"]


@pytest.mark.parametrize("text", HARMLESS.strip("\n").split("\n") + HARMLESS_TABLES)
def test_what_only_resembles_a_secret_is_left_alone(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    ("kind", "value"), [("phrase", "Tulip42"), ("password", "Tulip42"), ("key", "a1B2" * 5)]
)
def test_every_label_is_reached_by_a_cue(kind, value):
    labels = set(LABELS[kind]) - {"mnemonic"}  # which needs a wallet's twelve words
    lines = [f"{spelling}: {value}" for label in labels for spelling in (label, label.capitalize())]
    assert [line for line in lines if not find_secrets([line])] == []


def test_a_private_key_cut_short_is_masked_up_to_the_prose():
    sentence, body = MADE_UP["private key"]
    lines = [sentence.split("\n")[0], *body.split("\n"), "Then we deployed."]
    assert mask(lines, find_secrets(lines)) == [lines[0], *[MASK] * 6, "Then we deployed."]


def test_spans_survive_json_and_line_ends_are_kept():
    lines = ["", "pwd=hunter2 and mdp=azerty1"]
    secrets = find_secrets(lines)
    assert secrets == [Secret(2, 4, 11, "password"), Secret(2, 20, 27, "password")]
    assert mask(lines, json.loads(json.dumps(secrets))) == ["", f"pwd={MASK} and mdp={MASK}"]
    assert mask_text("a\r\nPassword: tournesol\r\n") == f"a\r\nPassword: {MASK}\r\n"


def test_a_key_far_along_one_line_is_found():
    for padding in (3990, 5990, 20_000):
        assert mask_text(" " * padding + MADE_UP["gitlab"][1]) == " " * padding + MASK


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from(["Password", ": ", "\n", '"', "é", "\udc80", " ", "a1b2", "://", "@", "key=", MASK])
        | st.sampled_from(
            ["|", "|===", "|--|", ",", "İ", "密码", "mysql ", " -p", "Cookie", "=", "<", ">", "'"]
        )
    )
)
def test_spans_are_ordered_and_inside_their_lines(pieces):
    lines = "".join(pieces).split("\n")
    previous = (0, 0)
    for secret in find_secrets(lines):
        assert previous <= (secret.line, secret.start)
        assert secret.start < secret.end <= len(lines[secret.line - 1])
        assert "redacted" not in lines[secret.line - 1][secret.start : secret.end]
        previous = (secret.line, secret.end)


def test_ordinary_notes_do_not_load_the_scanner():
    note = f"Fixed AllMiniLmL6V2EmbeddingModel in {'3f786850e3' * 4}; key {MADE_UP['github'][1]}"
    assert not loads_the_scanner(f"s.mask_text({note!r})")


@pytest.mark.parametrize("name", TOKENS)
@pytest.mark.parametrize(
    "path", ["keys/{}.txt", "{}/notes.md", "a/old_{}.md", "a/ci-{}-backup-2026-03-14.md"]
)
def test_a_token_in_a_path_is_masked(name, path):
    assert mask_path(path.format(TOKENS[name])) == path.format(MASK)
    assert TOKENS[name][-12:] not in mask_text(f"See `{path.format(TOKENS[name])}` for it.")


@pytest.mark.parametrize(
    "token", ["api-token-{}", "lin" + "_api_{}"], ids=["by its label", "known to the scanner alone"]
)
def test_a_token_with_no_prefix_of_ours_is_masked_in_a_path(token):
    random = TOKENS["groq"][-40:]
    path = f"keys/old_{token.format(random)}.txt"
    expected = f"keys/old_{token.format(MASK) if token.startswith('api') else MASK}.txt"
    assert mask_path(path) == expected
    assert mask_text(f"See {path}.") == f"See {expected}."


def test_ordinary_paths_are_kept_without_loading_the_scanner():
    assert [mask_path(path) for path in ORDINARY_PATHS] == ORDINARY_PATHS
    assert not loads_the_scanner(f"list(map(s.mask_path, {ORDINARY_PATHS!r}))")


@needs_samples
def test_real_folders_raise_no_alarm():
    files = [path for path in SAMPLES.rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if find_secrets(read_lines(path.read_bytes()))] == []
    assert [path for path in files if mask_path(str(path)) != str(path)] == []
