import pytest

from memoryhub.core.secrets import mask_text
from memoryhub.tools.conversations.folding import action, error

TOKEN = "ghp_" + "Zq8Xw3Lk9Rt2" * 3


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ({"description": "List", "command": "ls"}, "run: ls"),
        ({"command": ["bash", "-lc", "ls -l"]}, "run: ls -l"),
        ({"command": ["ls", "-l"]}, "run: ls -l"),
        ({"content": "A whole file", "file_path": "a.py"}, "run: a.py"),
        ("*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n", "run: a.py, b.py"),
        ({"limit": 3, "password": "hunter2"}, "run: password=hunter2"),
        ({"command": "word " * 99}, "run: " + "word " * 32 + "…"),
        ({"query": "字" * 200}, "run: " + "字" * 160 + " …"),
        ({"command": "x" * 9_000}, "run: …"),
        (None, "run"),
    ],
)
def test_a_call_is_one_short_line(arguments, line):
    assert action("run", arguments) == line


@pytest.mark.parametrize(
    ("secret", "part"),
    [(TOKEN, "Zq8X"), ('PASSWORD="Tr0ub4dor horse b4ttery"', "Tr0u")],
    ids=["token", "phrase"],
)
def test_no_cut_lets_a_secret_past_the_mask(secret, part):
    assert part not in mask_text(secret)
    for length in range(110, 170):
        for before in ("a" * length + " ", "a" * length + "/"):
            assert part not in mask_text(action("run", f"{before}{secret} and more " * 2))


def test_a_long_error_keeps_its_ends():
    lines = error("\n".join(f"\x1b[31mline {number}\x1b[0m" for number in range(500))).splitlines()
    assert (len(lines), lines[0], lines[6], lines[-1]) == (13, "line 0", "…", "line 499")


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("-----BEGIN RSA PRIVATE KEY-----", "Zq8Xw3Lk9Rt2" * 5),
        ("| user | password |\n|---|---|", "| ann | Zq8Xw3Lk! |"),
        ("user,password", "ann,Zq8Xw3Lk!"),
    ],
    ids=["key", "table", "csv"],
)
def test_an_error_keeps_no_secret_without_its_heading(heading, row):
    text = "Failed\n" * 8 + f"\n{heading}\n" + f"{row}\n" * 20
    assert "Zq8X" not in mask_text(text) + mask_text(error(text))
