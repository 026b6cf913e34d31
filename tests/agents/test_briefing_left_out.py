"""A briefing names all that it does not hold, within any budget."""

import random
import re
from datetime import timedelta

import pytest

from memoryhub.agents.briefing import Budget, brief_folder, compose_briefing
from memoryhub.agents.briefing.commits import NewCommits
from memoryhub.agents.interface import Listener
from memoryhub.core import limits
from tests.agents.test_briefing import HOOK, TODAY, brief, sections
from tests.core.made_up_secrets import made_up_secrets
from tests.projects import numbered_sessions, write


def ending(text):
    return text.partition("# Left out\n")[2]


def test_old_logs_and_sessions_are_named_as_ranges():
    logs = {f"memory/{TODAY - timedelta(days=n)}.md": "work" for n in range(40)}
    text = brief(logs | numbered_sessions(range(1, 31)))["text"]
    assert "memory/2026-04-08.md and 35 more, to memory/2026-03-04.md" in text
    assert ".agents/sessions/023-work.md and 22 more, to .agents/sessions/001-work.md" in text


def test_a_logbooks_older_entries_are_named_though_there_is_room():
    book = "".join(f"## 2026-03-{n:02} Batch {n}\n\nFired.\n\n" for n in range(1, 31))
    briefing = brief({"DEVLOG.md": book})
    assert "2026-03-18 Batch 18 and 17 more, to 2026-03-01 Batch 1." in ending(briefing["text"])
    assert [(file["path"], file["partly_shown"]) for file in briefing["left_out"]] == [("DEVLOG.md", True)]


def test_sections_are_named_by_their_headings():
    large = f"```\n{'code ' * 3000}\n```"
    text = brief({"AGENTS.md": f"# Shop\n\nHello.\n\n## **构建**\n\n{large}\n\n## Tests\n\n{large}"})["text"]
    assert "- Shown in part: AGENTS.md.\n  - AGENTS.md without: 构建; Tests.\n" in text


def test_the_sessions_of_an_index_are_a_marked_gap():
    files = numbered_sessions([1, 2])
    files[".agents/INDEX.md"] = files[".agents/INDEX.md"].replace(
        "\n\n", "\n\nBe kind.\n\n## Sessions\n\n", 1
    )
    text = brief(files)["text"]
    assert "Be kind.\n[lines 5-10 left out]" in text
    assert ".agents/INDEX.md without: Sessions." in text


def test_what_cannot_be_read_is_named_unless_it_is_cold(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 5_000)
    root = write(
        tmp_path / "shop",
        {
            "memory/2026-04-10.md": "real work",
            "memory/2026-04-11.md": random.Random(1).randbytes(2_000),
            "memory/2027-04-11.md": "a slip",
            "MEMORY.md": "x" * 6_000,
            ".agents/encyclopedies/A.md": "x" * 6_000,
            "SOUL.md": "",
        },
    )
    (root / "AGENTS.md").symlink_to(write(tmp_path / "other", {"a.md": "foreign"}) / "a.md")
    briefing = brief_folder(root, HOOK, today=TODAY)
    assert "real work" in briefing["text"]
    assert ending(briefing["text"]).splitlines()[1:3] == [
        "- Cannot be read: AGENTS.md, MEMORY.md, memory/2026-04-11.md.",
        "- Dated in the future: memory/2027-04-11.md.",
    ]
    assert not re.search("foreign|encyclopedies|SOUL|\ufffd", str(briefing))


def test_a_token_in_a_name_is_masked():
    secret = made_up_secrets()["github"][1]
    text = brief({f".agents/{secret}.md": "a reference"})["text"]
    assert "Read on demand: .agents/" in text
    assert secret not in text


def random_project(chance):
    """Make files in which each line that matters has a mark of its own."""
    paths = [
        *(
            f"memory/{TODAY + timedelta(days=n)}{end}.md"
            for n in range(-14, 4)
            for end in ("", f"-{'é' * 40}")
        ),
        *(f".agents/sessions/{n:03}-work.md" for n in range(1, 20)),
        *(f".agents/notes/{n}.md" for n in range(5)),
        *("AGENTS.md", "SOUL.md", "MEMORY.md", "DEVLOG.md", "PROMPT_REPRISE.md", ".agents/PROMPT_REPRISE.md"),
        *("WORKING_MEMORY.md", "docs/WORKING_MEMORY.md", "memory-bank/techContext.md", ".agents/INDEX.md"),
        *(".agents/SESSIONS_HISTORY.md", "memory/reports/2026-04-12.md"),
    ]
    marks = iter(range(10**6))

    def section(n):
        title = chance.choice([f"Session {n}", f"2026-03-{n:02}", "规则 😀", "Next", f"{n}:00"])
        lead = chance.choice(["- ", "- [ ] ", "\n"])
        items = (
            f"{lead}<{next(marks)}> {'語 x' * chance.choice([1, 9, 200])}\n"
            for _ in range(chance.randint(1, 3))
        )
        return f"## {title}\n\n{''.join(items)}\n"

    chosen = chance.sample(paths, chance.choice([1, 3, 8, 30]))
    return {path: "".join(map(section, range(1, chance.choice([2, 4, 16])))) for path in chosen}


def files_counted(end):
    """Count the files that the end of a briefing names or counts."""
    lists = "\n".join(re.findall(r"^- (?!\d+ of the entries).*", end, re.MULTILINE))
    lists = re.sub(r", to \S+", "", lists)
    return lists.count(".md") + sum(map(int, re.findall(r"(\d+) (?:more|files?)\b", lists)))


@pytest.mark.parametrize("seed", range(120))
def test_every_file_is_held_whole_or_accounted_for_within_any_budget(seed):
    chance = random.Random(seed)
    files = random_project(chance)
    broken = {path for path in files if chance.random() < 0.1}
    skipped = [f"memory/link-{n}.md" for n in range(chance.choice([0, 0, 2]))]
    tokens = chance.choice([200, 201, 260, 500, 1_500, 6_000])
    budget = chance.choice([Budget.of(tokens), Budget.of(max_characters=tokens * 7 // 2)])
    briefing = compose_briefing(
        chance.choice(["shop", "😀" * 200]),
        [*files, ".agents/backup/frozen/MEMORY.md"],
        lambda paths: {path: files[path].splitlines() for path in paths if path not in broken},
        today=TODAY,
        budget=budget,
        notice=chance.choice(["", "Mind this. " * 20, "語" * 900]),
        skipped=skipped,
        commits_since=lambda handoff: NewCommits(
            chance.choice([0, 500]), ["abc1234 " + "語" * 99] * 10, False
        ),
    )
    text = briefing["text"]
    assert budget.measure(text) <= budget.limit
    assert "frozen" not in str(briefing)

    held = set(re.findall(r"<\d+>", text))
    lacking = {path for path in files if not held.issuperset(re.findall(r"<\d+>", files[path]))} | {*skipped}
    assert {file["path"] for file in briefing["left_out"]} | set(briefing["passed_over"]) == lacking
    assert files_counted(ending(text)) == len(lacking)


def test_many_loaded_files_do_not_break_the_smallest_budget():
    files = {f"part_{n}_essentials.md": sections("rule", 1) for n in range(200)}
    text = compose_briefing(
        "shop",
        files,
        lambda paths: {},
        today=TODAY,
        budget=Budget.of(max_characters=700),
        listener=Listener(loaded=files),
    )["text"]
    assert len(text) <= 700
    assert "your tool loads them: part_0_essentials.md and 199 more" in text
