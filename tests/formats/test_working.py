import pytest

from memoryhub.core.errors import HubError
from memoryhub.formats.working.changes import compare_checkpoints
from memoryhub.formats.working.edit import update_section
from memoryhub.formats.working.parse import parse_working_memory
from memoryhub.formats.working.topics import Topic, topic_of

PATH = "WORKING_MEMORY.md"
DOCUMENT = """# Kiln controller

## Locked Decisions
- Poll every second because the probe lags

## Scratch

anything at all

---

## Progress
### Done
- Read the probe
### Next Steps
- [ ] Add an alarm
- [x] Log to disk

## Open Questions
"""


def parse(text):
    return parse_working_memory(PATH, text.splitlines())


def update(text, *arguments, **options):
    return update_section(PATH, text.encode(), *arguments, **options).decode()


def test_sections_are_mapped_and_unknown_ones_kept():
    memory = parse(DOCUMENT)
    assert (memory.title, memory.progress) == ("Kiln controller", (2, 3))
    assert [(s.topic, s.title, s.start, s.end) for s in memory.sections] == [
        ("other", "", 1, 2),
        ("decisions", "Locked Decisions", 3, 5),
        ("other", "Scratch", 6, 11),
        ("other", "Progress", 12, 12),
        ("completed", "Done", 13, 14),
        ("pending", "Next Steps", 15, 18),
        ("questions", "Open Questions", 19, 19),
    ]


def test_bold_lines_stand_for_headings_where_there_are_none():
    text = "# Kiln\n\n**Decisions Made:**\n- Poll\n\n**Pending**:\n- [~] Alarm\n- [x] Log\n"
    memory = parse(text)
    assert [item.text for item in memory.items(Topic.DECISIONS)] == ["Poll"]
    assert [(item.text, item.done) for item in memory.items(Topic.PENDING)] == [
        ("Alarm", False),
        ("Log", True),
    ]
    assert [item.text for item in parse("# Kiln\n\n**Never open it hot**").items(Topic.OTHER)][-1:] == [
        "Never open it hot"
    ]
    assert update(text, "decisions", "- Vent", append=True) == text.replace("- Poll", "- Poll\n- Vent")
    assert parse(update(text, "questions", "- Why?")).items(Topic.DECISIONS) == memory.items(Topic.DECISIONS)


@pytest.mark.parametrize(
    ("topic", "titles"),
    [
        ("decisions", "Decisions Made|Do Not Re-Decide|Décisions clés|2. 主要な技術的決定"),
        ("files", "Files Examined|First Files To Read|Fichiers modifiés"),
        ("completed", "Completed|What works|Tâches terminées"),
        ("pending", "Pending|Known Gaps|What's left to build|Not yet done|À faire|TODO"),
        ("completed", "What's Working|Completed (next: review)"),
        ("pending", "Needs to be done|Yet to be implemented|Ce qui n'est pas fait|Not started|Upcoming Work"),
        ("other", "Resolved Questions|Questions résolues"),
        ("questions", "Open Questions|Pending decisions|Questions ouvertes"),
        ("other", "Current Architecture|Definition of done|Next.js setup"),
    ],
)
def test_wordings(topic, titles):
    assert {topic_of(title) for title in titles.split("|")} == {topic}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("- **Use SQLite** — one file", "one file"),
        ("- **Use SQLite** - one file", "one file"),
        ("- Use SQLite (reason: one file)", "one file"),
        ("1. Use SQLite, because it is\n   one file", "because it is one file"),
        ("- Use SQLite\n  - **Why:** one file", "one file"),
        ("### Use SQLite\n\nRationale: one file", "one file"),
        ("| Decision | Why |\n|--|--|\n| Use SQLite | one file |", "one file"),
        ("### Storage\n- Use SQLite", ""),
    ],
)
def test_a_decision_and_its_reason(body, reason):
    (item,) = parse(f"# W\n## Decisions\n{body}").items(Topic.DECISIONS)
    assert (item.text, item.reason) == ("Use SQLite", reason)


def test_changes_between_checkpoints():
    later = (
        DOCUMENT.replace("the probe lags", "it is cheap")
        .replace("- [ ] Add an alarm\n- [x]", "- [ ]")
        .replace("- Read the probe", "- Add an **alarm**")
        .replace("anything at all", "")
    ) + "- anything at all\n- Which buzzer?"
    assert [
        (change.kind, change.item.text) for change in compare_checkpoints(parse(DOCUMENT), parse(later))
    ] == [
        ("reason changed", "Poll every second"),
        ("completed", "Add an alarm"),
        ("reopened", "Log to disk"),
        ("moved", "anything at all"),
        ("added", "Which buzzer?"),
        ("removed", "Read the probe"),
    ]
    assert compare_checkpoints(parse(DOCUMENT), parse(DOCUMENT)) == []


def test_an_update_touches_one_section():
    assert update(DOCUMENT, "scratch", "new\n") == DOCUMENT.replace("anything at all", "new")
    assert update(DOCUMENT, "pending", "- [ ] a", append=True) == DOCUMENT.replace(
        "disk\n", "disk\n- [ ] a\n"
    )
    assert update(DOCUMENT, "Open Questions", "- a") == DOCUMENT + "\n- a\n"
    assert update(DOCUMENT.rstrip(), "files", "- a") == DOCUMENT + "\n## Files Examined\n\n- a\n"
    assert update("", "Notes", "a") == "# Working Memory\n\n## Notes\n\na\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_update_keeps_the_way_the_file_was_saved(encoding):
    def save(text):
        return text.replace("Kiln", "Four à").replace("\n", "\r\n").encode(encoding)

    assert update_section(PATH, save(DOCUMENT), "Scratch", "a\nb") == save(
        DOCUMENT.replace("anything at all", "a\nb")
    )


@pytest.mark.parametrize(
    ("content", "title", "body", "message"),
    [
        (b"", " ", "a", "name the section"),
        (b"", "Notes", "a\n## Pending", "starts another section"),
        (b"", "Notes", "```\na", "never closes"),
        (b"# \xe9\n", "Notes", "é", "save the file as UTF-8"),
    ],
)
def test_an_update_that_would_do_damage_is_refused(content, title, body, message):
    with pytest.raises(HubError, match=message):
        update_section(PATH, content, title, body)
