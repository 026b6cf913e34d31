"""An item that is withdrawn is seen to be, and no change of an item goes unlisted."""

import random

import pytest

from memoryhub.formats.working import (
    Topic,
    compare_checkpoints,
    compare_other_lines,
    parse_working_memory,
    update_section,
)

KEPT = "- Poll every second\n"
REDIS = "- Use Redis for the cache — it is fast\n"


def parse(body, path="WORKING_MEMORY.md", section="Decisions"):
    mark = "=" if path.endswith(".adoc") else "#"
    return parse_working_memory(path, f"{mark} Kiln\n\n{mark * 2} {section}\n\n{body}".splitlines())


def kinds(before, after, **options):
    return [change.kind for change in compare_checkpoints(parse(before, **options), parse(after, **options))]


def standing(body, **options):
    return [item.text for item in parse(body, **options).items(Topic.DECISIONS)]


def assert_withdrawn(before, after, **options):
    assert kinds(before, after, **options) == ["withdrawn"]
    assert kinds(after, before, **options) == ["reinstated"]
    assert len(standing(after, **options)) == len(standing(before, **options)) - 1


@pytest.mark.parametrize(
    "written",
    [
        "- ~~Use Redis for the cache — it is fast~~",
        "- ~~Use Redis for the cache~~ — it is fast",
        "- **~~Use Redis for\n  the cache~~** (too heavy, see the log)",
        "- ~~Use Redis for the cache~~ we have no server for it",
        "- ❌ 2026-05-28: ~~Use `Redis` for the cache~~",
        "- <del>Use Redis for the cache — it is fast</del>",
        "- <S>Use Redis for the cache</S>",
        "- [REJECTED] Use Redis for the cache",
        "- **Superseded:** Use Redis for the cache",
        "- Use Redis for the cache (superseded by ADR-7)",
        "- Use Redis for the cache — withdrawn",
        "- Use Redis for the cache (status: rejected)",
        "- Use Redis for the cache\n  - Status: deprecated",
        "- Use Redis for the cache\n  - Superseded by ADR-7",
        f"\n### Rejected\n\n{REDIS}",
        f"\n### ❌ Superseded decisions\n\n{REDIS}",
        f"\n### Deprecated\n\n#### Storage\n\n{REDIS}",
        f"\n### ~~Storage~~\n\n{REDIS}",
        "\n### Rejected\n\n- Use Redis for the cache\n  - Why: it needs a server",
        f"\n## Rejected\n\n{REDIS}",
        f"\n## Decisions (superseded)\n\n{REDIS}",
        f"\n## Alternatives considered and rejected\n\n{REDIS}",
        f"\n## Rejected caching approaches\n\n{REDIS}",
        f"\n## Reverted / no longer valid\n\n{REDIS}",
        f"\n## Décisions abandonnées\n\n{REDIS}",
        f"\n**Rejected**\n\n{REDIS}",
        f"\nSuperseded on 2026-05-28:\n{REDIS}",
        f"- Rejected:\n  {REDIS}",
        f"\n<details>\n<summary>Superseded</summary>\n\n{REDIS}\n</details>",
        f"\n<del>\n\n{REDIS}</del>",
    ],
)
def test_a_decision_is_withdrawn_and_reinstated(written):
    assert_withdrawn(KEPT + REDIS, KEPT + written)
    assert standing(KEPT + written) == ["Poll every second"]


@pytest.mark.parametrize(
    "written",
    [
        "- [line-through]#Use Redis for the cache#",
        "- [.line-through]##Use Redis for the cache## — it is fast",
        "- [line-through]*Use Redis for the cache*",
        f"\n[.line-through]\n{REDIS}",
        f"\n.Rejected\n{REDIS}",
        f"\nRejected::\n{REDIS}",
        f"\n=== Superseded\n\n{REDIS}",
    ],
)
def test_likewise_in_asciidoc(written):
    assert_withdrawn(KEPT + REDIS, KEPT + written, path="WORKING_MEMORY.adoc")


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        ("| # | Decision | Status |\n|-|-|-|\n| 1 | Use Redis here | Accepted |", "Accepted", "❌ Rejected"),
        ("| # | Decision | Why |\n|-|-|-|\n| 1 | Use Redis | It is fast |", "Use Redis", "~~Use Redis~~"),
        ("### Use Redis\n\nIt is fast.", "Use Redis", "~~Use Redis~~"),
        ("### Use Redis\n\nIt is fast.", "Use Redis", "Use Redis (superseded)"),
        ("### Use Redis\n\n**Status:** accepted\n\nIt is fast.", "accepted", "superseded"),
        ("### Use Redis\n\nIt is fast.", "### Use", "### Rejected\n\n#### Use"),
        ("- Cache: Redis", "Redis", "~~Redis~~"),
    ],
)
def test_likewise_a_row_or_a_subheading(before, old, new):
    assert_withdrawn(before, before.replace(old, new))


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("- Use ~~Redis~~ SQLite", "Use SQLite"),
        ("- ~~Use Redis~~ Use SQLite", "Use SQLite"),
        ("- Cache: ~~a Redis cluster~~ SQLite", "Cache: SQLite"),
        ("- Use SQLite — ~~one file~~ no server", "Use SQLite"),
        ("- Use SQLite\n  - Rejected: Postgres", "Use SQLite"),
        ("- Use SQLite (rejected Postgres)", "Use SQLite (rejected Postgres)"),
        ("- Import `~~/a` and `<s>b</s>`", "Import ~~/a and <s>b</s>"),
        ("- Drop TLS 1.0 (deprecated)", "Drop TLS 1.0 (deprecated)"),
        ("Use SQLite because:", "Use SQLite"),
        ("- Orders are paid, cancelled", "Orders are paid, cancelled"),
        ("- A timeout sets status: cancelled", "A timeout sets status: cancelled"),
        ("- Cancelled orders are kept", "Cancelled orders are kept"),
        ("### Rejected uploads are retried\n\nTwice.", "Rejected uploads are retried"),
        ("### Deprecated endpoints\n\n- Keep them", "Keep them"),
        ("### Rejected\n\n- Use Redis\n\n### Storage\n\n- Use SQLite", "Use SQLite"),
        ("Rejected:\n- Use Redis\n\nChosen:\n- Use SQLite", "Use SQLite"),
    ],
)
def test_a_decision_that_only_looks_withdrawn_stands(written, text):
    assert standing(written) == [text]


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("- Follow [the plan](a.md)", "- Follow [the plan](b.md)", "link changed"),
        ("- Follow link:a.adoc[the plan]", "- Follow link:b.adoc[the plan]", "link changed"),
        ("- Poll — see [why](a.md)", "- Poll — see [why](b.md)", "link changed"),
        ("- Follow the plan", "- Follow [the plan](a.md)", "link changed"),
        ("- Run `git branch -d`", "- Run `git branch -D`", "edited"),
        ("- Skip *.py", "- Skip .py", "edited"),
        ("- [ ] Poll", "- [-] Poll", "edited"),
        ("- Poll — cheap, simple", "- Poll — cheap, ~~simple~~", "reason changed"),
        ("### Now\n- Poll\n### Later", "### Now\n### Later\n- Poll", "moved"),
        ("- Poll", "### On hold\n- Poll", "moved"),
        ("- Poll", "## Locked decisions\n- Poll", "moved"),
        ("### Rejected\n- Poll\n### Superseded", "### Rejected\n### Superseded\n- Poll", "moved"),
    ],
)
def test_any_other_change_is_named(before, after, kind):
    assert kinds(before, after) == kinds(after, before) == [kind]


def test_order_wrapping_and_emphasis_change_nothing():
    before, after = (
        "- See [it](a)\n- See [it](b)\n- Poll often",
        "1. **Poll**\n   `often`\n2. See [it](b)\n3. See [it](a)",
    )
    assert kinds(before, after) == []
    assert compare_other_lines(parse(before), parse(after)) == ([], [])


def test_a_renamed_title_is_listed_once_and_moves_nothing():
    before, after = (f"{title}:\n- Poll\n- Vent\n<!-- {title} -->" for title in ("We will", "We will not"))
    assert kinds(before, after) == []
    assert compare_other_lines(parse(before), parse(after)) == (
        ["We will:", "<!-- We will -->"],
        ["We will not:", "<!-- We will not -->"],
    )


def test_no_changed_letter_goes_unlisted():
    rng = random.Random(15)
    pieces = [
        *(
            KEPT,
            REDIS,
            "  - Why: [fast](a.md)",
            "  <!-- ask -->",
            "- ~~Vent~~",
            "- Use ~~this~~ that",
            "",
            "",
        ),
        *("### Rejected", "## Pending", "### Phase", "Next:", "- [ ] Alarm", "Prose.", "```sh\nrun -d\n```"),
        *(
            "| Decision | Why |\n|--|--|\n| Log | Cheap |",
            "- Rejected:\n  - Bake",
            "<!-- note -->",
            "[a]: b.md",
        ),
    ]
    for _ in range(400):
        text = "\n".join(rng.choices(pieces, k=10))
        at = rng.choice([at for at, letter in enumerate(text) if letter.isalpha()])
        before, after = parse(text), parse(text[:at] + text[at].swapcase() + text[at + 1 :])
        assert compare_checkpoints(before, after) or any(compare_other_lines(before, after)), (text, at)


def test_a_withdrawn_task_is_not_counted_and_a_finished_one_may_be_struck():
    body = "- [ ] Alarm\n- [ ] ~~Buzzer~~\n- [x] ~~Log~~\n- Drop v1 (obsolete)\n"
    memory = parse(f"{body}### Cancelled\n- Vent\n### Later\n- Fan", section="Pending")
    assert [item.text for item in memory.items(Topic.PENDING)] == [
        "Alarm",
        "Log",
        "Drop v1 (obsolete)",
        "Fan",
    ]
    assert memory.progress == (1, 4)
    assert kinds("- Log", "- ~~Log~~", section="Completed") == ["edited"]


@pytest.mark.parametrize(
    "body",
    [
        f"## Decisions\n{KEPT}\n### Rejected\n{REDIS}### Superseded\n",
        f"## Decisions\n{KEPT}### Rejected\n",
        f"## Decisions\n{KEPT}\nRejected:\n{REDIS}",
        f"## Rejected decisions\n{REDIS}\n## Decisions made\n{KEPT}",
    ],
)
def test_a_decision_that_a_checkpoint_adds_stands(body):
    updated = update_section("W.md", f"# Kiln\n{body}".encode(), "decisions", "- Vent", append=True).decode()
    assert updated.split() == f"# Kiln\n{body}".replace(KEPT, f"{KEPT}- Vent\n").split()
    items = parse_working_memory("W.md", updated.splitlines()).items(Topic.DECISIONS)
    assert [item.text for item in items] == ["Poll every second", "Vent"]
