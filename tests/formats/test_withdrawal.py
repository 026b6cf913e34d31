"""An item that is withdrawn is seen to be, and no change of an item goes unlisted."""

import random

import pytest

from memoryhub.formats.working.changes import compare_checkpoints, compare_other_lines
from memoryhub.formats.working.edit import update_section
from memoryhub.formats.working.parse import parse_working_memory
from memoryhub.formats.working.topics import Topic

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
        "- ~~Use Redis for the cache~~ -> rejected, too costly",
        "- ~~Use Redis for the cache~~ → too costly",
        "- ~~Use Redis for the cache~~ (now obsolete)",
        "- 2026-05-01 (session 3): ~~Use Redis for the cache~~",
        "- Session 3, May 1, 2026 — ~~Use Redis for the cache~~",
        "- [2026-05-01, Ann] Storage: ~~Use Redis for the cache~~",
        "- Use Redis for the cache (reverted 2026-05-01)",
        "- Use Redis for the cache (dropped in session 4) — it is fast",
        "- Use Redis for the cache (superseded by the move to SQLite)",
        "- Use Redis for the cache (rejected in favour of SQLite)",
        "- Use Redis for the cache — DEPRECATED",
        "- Use Redis for the cache [obsolete]",
        "- Use Redis for the cache -> rejected, too costly",
        "- Use Redis for the cache. Rejected because it needs a server.",
        "- OBSOLETE: Use Redis for the cache",
        "- 2026-05-01 (session 3): [REJECTED] Use Redis for the cache",
        "- Use Redis for the cache\n  - Update: superseded by ADR-7",
        "- Use Redis for the cache\n  - **Update (2026-05-01):** dropped, too costly",
        "- Use Redis for the cache\n  - 2026-05-01: replaced by SQLite",
        "- Use Redis for the cache\n  - Status:\n    - Rejected",
        f"\n### Rejected Alternatives & Why\n\n{REDIS}",
        f"\n## Withdrawn Decisions Log\n\n{REDIS}",
        f"\n## Decision log (superseded)\n\n{REDIS}",
        f"\n**Rejected options and their reasons**\n\n{REDIS}",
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
        ("| # | Decision | Why |\n|--|--|--|\n| 1 | Use Redis | Fast |", "Use", "[REJECTED] Use"),
        ("| Area | Choice |\n|--|--|\n| Cache | Use Redis |", "Redis", "Redis (superseded by ADR-7)"),
        ("| Day | Rule |\n|--|--|\n| 2026-05-01 | Use Redis |", "Redis", "Redis — DEPRECATED"),
        ("| Rule | Status |\n|--|--|\n| Use Redis | Accepted |", "Accepted", "Rejected by the team"),
        ("### Use Redis\n\n#### Status\n\nAccepted", "Accepted", "Superseded by ADR-7"),
        ("### Use Redis\n\nFast.\n\n#### Context\n\nLoad.\n\n#### Status\n\nOpen", "Open", "Deprecated"),
        ("### Storage\n#### Use Redis\n##### Status\nOpen\n#### Use S3\nCheap.", "Open", "Rejected"),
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
        ("- ~~Redis cluster~~ Memcached for sessions", "Memcached for sessions"),
        ("- ~~Redis~~ (now Valkey) is the cache", "(now Valkey) is the cache"),
        ("- ~~Redis~~ (replaced by Valkey) is the cache", "(replaced by Valkey) is the cache"),
        ("- ~~Use Kafka~~ -> NATS", "-> NATS"),
        ("- ~~Always retry~~ Never retry", "Never retry"),
        ("- ~~Failed~~ Cancelled orders are kept", "Cancelled orders are kept"),
        ("- 2026-05-01 (session 3): ~~Use Mongo~~ Use SQLite", "2026-05-01 (session 3): Use SQLite"),
        ("- Use SQLite (v3): ~~one file~~", "Use SQLite (v3):"),
        ("- Retry payments — cancelled by the bank or timed out", "Retry payments"),
        ("- Drop TLS 1.0 — DEPRECATED", "Drop TLS 1.0"),
        ("- Use SQLite\n  - Postgres: rejected", "Use SQLite"),
        ("- Use SQLite\n  - Withdrawn:\n    - Postgres", "Use SQLite"),
        ("- S3 — cheap", "S3"),
        ("- Use SQLite\n  - Update: rejected Postgres", "Use SQLite"),
        ("- Use SQLite\n  ```\n  status: cancelled\n  ```", "Use SQLite"),
        ("### Use SQLite\n#### Status\nAccepted\n#### Options\n- Postgres\n- Status: rejected", "Use SQLite"),
        ("### Decisions & Rejected Alternatives\n- Use SQLite", "Use SQLite"),
        ("### Cancelled tasks are logged\n- Use SQLite", "Use SQLite"),
        ("| Decision | Others |\n|--|--|\n| SQLite | Postgres (rejected) |", "SQLite · Postgres (rejected)"),
        ("| Decision | When |\n|--|--|\n| Retry | Cancelled by the bank |", "Retry · Cancelled by the bank"),
        ("Rejected:\n- Use Redis\n\nChosen:\n- Use SQLite", "Use SQLite"),
    ],
)
def test_a_decision_that_only_looks_withdrawn_stands(written, text):
    assert standing(written) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "Keep retrying failed payments (cancelled by the bank or timed out).",
        "Keep retrying failed payments (cancelled, declined or timed out)",
        "Keep retrying failed payments (cancelled because the bank was down)",
        "Refund orders (cancelled on 2026-05-01) in full",
        "Keep snapshots (superseded by newer ones) for a week",
        "Cancelled by the bank means that we retry",
        "Pin the old client (deprecated in 3.12)",
        "Drop TLS 1.0 (superseded by TLS 1.3)",
        "Dropped: support for Python 3.8",
    ],
)
def test_a_status_that_describes_the_subject_withdraws_nothing(text):
    assert len(standing(f"- {text}")) == 1
    assert len(standing(f"| Decision |\n|--|\n| {text} |")) == 1


@pytest.mark.parametrize("piece", ["(", "[", " ", "1", "(rejected ", "2026-05-01 ", " *a", "`", "why "])
def test_a_long_line_does_not_run_away(piece):
    long = piece * 20_000
    body = f"- {long}~~a~~{long}\n  - Update{long}x\n### Rejected {long}\n"
    assert kinds(body, body) == []


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("- Follow [the plan](a.md)", "- Follow [the plan](b.md)", "link changed"),
        ("- Follow link:a.adoc[the plan]", "- Follow link:b.adoc[the plan]", "link changed"),
        ("- Poll — see [why](a.md)", "- Poll — see [why](b.md)", "link changed"),
        ("- Follow the plan", "- Follow [the plan](a.md)", "link changed"),
        ("- Run `git branch -d`", "- Run `git branch -D`", "edited"),
        ("- Skip *.py", "- Skip .py", "edited"),
        ("- Keep exports in __init__.py", "- Keep exports in init.py", "edited"),
        ("- Define __all__", "- Define all", "edited"),
        ("- Skip src/*/a/*/b", "- Skip src//a//b", "edited"),
        ("- Split at `a  b`", "- Split at `a b`", "edited"),
        ("```yaml\ndev:\n  wipe_db: true\n```", "```yaml\ndev:\nwipe_db: true\n```", "edited"),
        ("- Reset\n  ```\n  dev:\n    wipe: 1\n  ```", "- Reset\n  ```\n  dev:\n  wipe: 1\n  ```", "edited"),
        ("```\nrm a\nb\n```", "```\nrm a b\n```", "edited"),
        ("~~~\necho **a** b\n~~~", "~~~\necho a b\n~~~", "edited"),
        ("- Reset\n  - In dev\n    - Wipe", "- Reset\n  - In dev\n  - Wipe", "edited"),
        ("- [ ] Poll", "- [-] Poll", "edited"),
        ("- Poll — cheap, simple", "- Poll — cheap, ~~simple~~", "reason changed"),
        ("### Now\n- Poll\n### Later", "### Now\n### Later\n- Poll", "moved"),
        ("- Dev\n  - [ ] Wipe\n- Live", "- Dev\n- Live\n  - [ ] Wipe", "moved"),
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


def test_indentation_counts_within_code_and_is_shown():
    before, after = "```\ndev:\n  wipe: 1\n```", "```\ndev:\nwipe: 1\n```"
    (change,) = compare_checkpoints(parse(before), parse(after))
    assert change.is_rewritten
    assert change.previous.written.split() != change.item.written.split()
    nested = "- Reset\n{0}- In dev\n{0}```\n{0}dev:\n{0}  wipe: 1\n{0}```"
    assert kinds(nested.format("  "), nested.format("    ")) == []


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
