"""Whatever the text, the scanners finish, and their parts add up to it."""

import random

import pytest

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.tables import split_rows
from memoryhub.formats.facts import describe_session_file
from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from memoryhub.formats.numbered.rotation.planner import plan_rotation
from memoryhub.formats.plan import Surroundings, diff_plan
from memoryhub.formats.policy import Policy
from memoryhub.formats.working.changes import compare_checkpoints
from memoryhub.formats.working.parse import parse_working_memory

PIECES = [
    *(
        "",
        "",
        " ",
        "    ",
        "\t",
        "\x0c",
        "\u00a0",
        "\u2028",
        "é",
        "²",
        "İ",
        "a",
        "1",
        "-",
        "_",
        "*",
        "**",
        "`",
        "(",
        ")",
    ),
    *(
        "= ",
        "== ",
        "=== ",
        "# ",
        "## ",
        "* ",
        "- ",
        "  - ",
        ". ",
        "> ",
        "[ ] ",
        "[x] ",
        ":a: ",
        "[source]",
        ".T",
    ),
    *(
        "```",
        "```md",
        "```sh",
        "~~~",
        "----",
        "....",
        "////",
        "<!--",
        "-->",
        "---",
        "===",
        "'''",
        "+",
        "a: b",
    ),
    *("|", "| ", "|===", "|--|", ".1+^.^|", "| # | Date", "| 3 | 2026-01-05", "| 7 | 1 mai 2026 |", "a | b"),
    *("Session 1", "Session 5", "Sessions 2-4", "_Session 9_ (2026-01-09) :", "_Active location_", "1,"),
    *("Decisions", "Pending", "Roadmap", "because ", "Y2026-sessions-1", "[a](", "link:", "2026-"),
]


def scan_everything(lines, extension):
    path = f".agents/INDEX.{extension}"
    every_line = list(range(1, len(lines) + 1))
    blocks = scan_blocks(lines, markup_of(path))
    assert [n for block in blocks for n in range(block.start, block.end + 1)] == every_line
    for block in blocks:
        if block.kind is BlockKind.TABLE:
            rows = split_rows(lines, block.start, block.end)
            assert all(block.start <= row.start <= row.end <= block.end for row in rows)
    memory = parse_working_memory(path, lines)
    assert [n for section in memory.sections for n in range(section.start, section.end + 1)] == every_line
    assert compare_checkpoints(memory, memory) == []
    assert all(1 <= entry.start <= entry.end <= len(lines) for entry in scan_ledger(path, lines).entries)
    describe_session_file(path, lines)

    files = {path: "\n".join(lines).encode(), ".agents/sessions/8-a.md": b"", ".agents/sessions/0-a.md": b""}
    plan = plan_rotation(files, Surroundings({}), Policy(window=1), manual=True)
    assert plan.wave.files[f"INDEX.{extension}"] == files[path]
    assert bool(list(diff_plan(plan))) == bool(plan.edits)


@pytest.mark.parametrize("seed", range(10))
def test_random_text(seed):
    rng = random.Random(seed)
    for _ in range(60):
        lines = ["".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 4]))) for _ in range(rng.randrange(40))]
        scan_everything(lines, rng.choice(["adoc", "md"]))


@pytest.mark.parametrize("line", ["```sh", "```md", "<!--", "|===", "| 3 | 2026-01-05", "== Session 1"])
def test_one_line_repeated_does_not_run_away(line):
    scan_everything(["| # | Date", *[line] * 5_000], "adoc")


@pytest.mark.parametrize("piece", [" ", "[ ] ", "_", "`", "[a](", "|", "1,", "session ", "link:"])
@pytest.mark.parametrize("opening", ["", "== Session 1 ", "| # | Date | "])
def test_one_long_line_does_not_run_away(opening, piece):
    scan_everything([opening + piece * 10_000 + "x"], "md")
