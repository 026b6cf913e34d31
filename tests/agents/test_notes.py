from datetime import UTC, date, datetime

import pytest

from memoryhub.agents.notes import write_checkpoint, write_note
from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.formats.places import log_path, working_memory_path
from tests.core.made_up_secrets import made_up_secrets
from tests.projects import contents, write

NOW = datetime(2026, 4, 12, 9, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["WORKING_MEMORY.md"], "memory/2026-04-12.md"),
        ([".agents/INDEX.adoc", ".agents/backup/w/2026-04-12.md"], ".agents/memory/2026-04-12.adoc"),
        ([".agents/SESSIONS/2026-01-19.md"], ".agents/SESSIONS/2026-04-12.md"),
        (["memory/2026-04-12-api.md"], "memory/2026-04-12.md"),
        (["memory/2026-04-12-2.md", "memory/2026_04_12.md"], "memory/2026_04_12.md"),
        (["memory/archive/2025-01-01.md"], "memory/2026-04-12.md"),
        (["memory/2025/12/2025-12-31.adoc"], "memory/2026/04/2026-04-12.adoc"),
    ],
)
def test_the_log_follows_the_folder(paths, expected):
    assert log_path(paths, date(2026, 4, 12)) == expected


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["memory/2026-04-12.md"], "WORKING_MEMORY.md"),
        ([".agents/INDEX.adoc", ".agents/backup/WORKING_MEMORY.md"], ".agents/WORKING_MEMORY.adoc"),
        (["docs/WORKING_MEMORY.md", "memory-bank/activeContext.md"], "docs/WORKING_MEMORY.md"),
        (["memory-bank/progress.md", "memory-bank/activeContext.md"], "memory-bank/activeContext.md"),
    ],
)
def test_the_working_memory_document_follows_the_folder(paths, expected):
    assert working_memory_path(paths) == expected


def test_a_note_starts_a_log_and_keeps_its_code(tmp_path):
    written = write_note(write(tmp_path, {"SOUL.md": ""}), NOW, "Run:\r\n```sh\r\n# all\r\nmake\r\n```\r\n")
    assert (
        tmp_path / written["path"]
    ).read_text() == "# 2026-04-12\n\n## 09:05 — Note\n\nRun:\n```sh\n# all\nmake\n```\n"
    assert written["line"] == 3


def test_a_note_takes_the_encoding_and_line_ends_of_its_log(tmp_path):
    write(tmp_path, {"memory/2026-04-12.md": "# Jour\r\n- a".encode("utf-16")})
    write_note(tmp_path, NOW, "été", "Météo")
    assert (tmp_path / "memory/2026-04-12.md").read_bytes().decode(
        "utf-16"
    ) == "# Jour\r\n- a\r\n\r\n## 09:05 — Météo\r\n\r\nété\r\n"


@pytest.mark.parametrize("extension", ["md", "adoc"])
@pytest.mark.parametrize(
    "text",
    [
        "## 08:00 — forged",
        "a\r== Session 9",
        "Title\n=====",
        "```",
        "<!-- a",
        "----",
        "|===\n| a",
        "include::/etc/passwd[]",
        "\x1b[2J\0\udc80",
    ],
)
def test_a_note_cannot_forge_or_swallow_another(tmp_path, extension, text):
    write(tmp_path, {f"memory/2026-04-11.{extension}": ""})
    for _ in range(3):
        path = write_note(tmp_path, NOW, text, "../../x\n# y")["path"]
    lines = (tmp_path / path).read_text().split("\n")
    headings = [
        block.text for block in scan_blocks(lines, markup_of(path)) if block.kind is BlockKind.HEADING
    ]
    assert headings == ["2026-04-12", *["09:05 — ../../x # y"] * 3]
    assert all(line.isprintable() for line in lines)
    assert extension == "md" or not any(line.startswith("include::") for line in lines)


@pytest.mark.parametrize(("text", "title"), [(" \n", ""), ("x" * 20_001, ""), ("x", "y" * 201)])
def test_an_empty_or_huge_note_is_refused(tmp_path, text, title):
    with pytest.raises(UsageError):
        write_note(tmp_path, NOW, text, title)
    assert contents(tmp_path) == {}


def test_a_note_does_not_follow_a_link_out_of_the_project(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (write(tmp_path / "shop", {"SOUL.md": ""}) / "memory").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(HubError, match="outside the project"):
        write_note(tmp_path / "shop", NOW, "x")
    assert contents(tmp_path / "elsewhere") == {}


def test_a_checkpoint_changes_only_the_sections_named(tmp_path):
    write(tmp_path, {"WORKING_MEMORY.md": "# Login\n\n## Next Steps\n\n- old\n\n## Mine\n\nKept.\n"})
    write_checkpoint(
        tmp_path, {"pending": "- new", "decisions": "- RS256, because keys rotate"}, append=False
    )
    write_checkpoint(tmp_path, {"pending": "- newer"}, append=True)
    assert (tmp_path / "WORKING_MEMORY.md").read_text() == (
        "# Login\n\n## Next Steps\n\n- new\n- newer\n\n## Mine\n\nKept.\n\n"
        "## Decisions Made\n\n- RS256, because keys rotate\n"
    )


@pytest.mark.parametrize(
    "sections", [{}, {"pending": "- fine", "files": "## Decisions\n- forged"}, {" ": "x"}]
)
def test_a_checkpoint_with_one_bad_section_saves_none(tmp_path, sections):
    with pytest.raises(UsageError):
        write_checkpoint(tmp_path, sections, append=False)
    assert contents(tmp_path) == {}


def test_a_secret_is_written_and_the_agent_is_told(tmp_path):
    _, key = made_up_secrets()["github"]
    write(tmp_path, {"WORKING_MEMORY.md": "# Work\n"})
    for written in (write_note(tmp_path, NOW, key), write_checkpoint(tmp_path, {"task": key}, False)):
        [notice] = written["notices"]
        assert "GitHub token" in notice
        assert key not in notice
        assert key in (tmp_path / written["path"]).read_text()


def test_a_new_section_named_by_one_word_gets_a_capital(tmp_path):
    write(tmp_path, {"WORKING_MEMORY.md": "# Work\n"})
    for text in ("Login", "Logout"):
        write_checkpoint(tmp_path, {"task": text}, False)
    assert (tmp_path / "WORKING_MEMORY.md").read_text() == "# Work\n\n## Task\n\nLogout\n"


def checkpointed(root, document, sections, name="WORKING_MEMORY.md"):
    write_checkpoint(write(root, {name: document}), sections, append=False)
    return (root / name).read_text()


@pytest.mark.parametrize("title", ["pending", "Next Steps", "next_steps", "nextSteps", "## Next steps:"])
@pytest.mark.parametrize(
    "heading",
    ["## Next Steps", "# PENDING", "#### pending:", "== Next steps", "Pending\n=======", "**Next Steps:**"],
)
def test_a_repeated_heading_is_dropped(tmp_path, title, heading):
    document = "# W\n\n## Next Steps\n\n- old\n"
    assert checkpointed(tmp_path, document, {title: f"{heading}\n\n- new"}) == document.replace("old", "new")


def test_a_new_section_gets_its_heading_once_and_in_words(tmp_path):
    sections = {"decisions": "## Decisions\n- a", "next_steps": "== Next steps\n- b", "max_age": "c"}
    assert checkpointed(tmp_path, "= W\n", sections, "WORKING_MEMORY.adoc") == (
        "= W\n\n== Decisions Made\n\n- a\n\n== Next steps\n\n- b\n\n== max_age\n\nc\n"
    )


def test_other_headings_become_subheadings(tmp_path):
    body = "## Storage\n- a\n### Why\n```sh\n# all\n```"
    assert checkpointed(tmp_path, "# W\n\n## Decisions\n\n- old\n\n## Mine\n", {"decisions": body}) == (
        "# W\n\n## Decisions\n\n### Storage\n- a\n#### Why\n```sh\n# all\n```\n\n## Mine\n"
    )


def test_a_heading_of_another_section_is_refused_with_advice(tmp_path):
    with pytest.raises(UsageError, match="'Mine' starts another section; send that as a section of its own"):
        checkpointed(tmp_path, "# W\n\n## Mine\n\nKept.\n", {"task": "a\n## Mine\nb"})


def test_a_part_that_the_text_restates_is_replaced_and_no_other(tmp_path):
    document = "# W\n\n## Progress\n\nSlow.\n\n### Done\n- a\n\n### Next\n- b\n\n## Mine\n"
    for _ in range(2):
        document = checkpointed(tmp_path, document, {"Progress": "Fast.\n\n### Done\n- c"})
        assert document == "# W\n\n## Progress\n\nFast.\n\n### Done\n- c\n\n### Next\n- b\n\n## Mine\n"


def test_two_names_for_one_section_keep_both_texts(tmp_path):
    document = "# W\n\n## Next Steps\n\n- old\n"
    sections = {"pending": "- a", "Next Steps": "- b"}
    assert checkpointed(tmp_path, document, sections) == document.replace("- old", "- a\n- b")


@pytest.mark.parametrize(
    ("title", "text", "written"),
    [
        ("", "## Kiln\n\nHot.", "Kiln\n\nHot."),
        ("## Kiln", "= KILN\nHot.", "Kiln\n\nHot."),
        ("", "## Kiln", "Kiln\n\n**Kiln**"),
        ("Kiln", "### Cause\n```sh\n# all\n```", "Kiln\n\n**Cause**\n```sh\n# all\n```"),
        ("Kiln", "make\n# make clean", "Kiln\n\nmake\n\\# make clean"),
    ],
)
def test_a_note_with_headings_of_its_own(tmp_path, title, text, written):
    path = write_note(write(tmp_path, {"SOUL.md": ""}), NOW, text, title)["path"]
    assert (tmp_path / path).read_text() == f"# 2026-04-12\n\n## 09:05 — {written}\n"


def test_a_heading_does_not_swallow_sections_that_are_labels_in_bold(tmp_path):
    document = "# W\n\n**Decisions:**\n- old\n\n**Pending:**\n- b\n"
    changed = checkpointed(tmp_path, document, {"decisions": "### Storage:\n- a"})
    assert changed == document.replace("- old", "\n**Storage**\n- a")
    assert checkpointed(tmp_path, changed, {"decisions": "- c"}) == document.replace("- old", "\n- c")
