import os

import pytest

from memoryhub.core import limits
from memoryhub.core.errors import HubError
from memoryhub.folders.discovery import enclosing_project, find_projects
from memoryhub.folders.listing import list_memory
from tests.projects import write


def roots_below(path):
    return [root.relative_to(path).as_posix() for root in find_projects(path).roots]


@pytest.mark.parametrize(
    "paths",
    [
        [".agents/INDEX.adoc"],
        [".agents/sessions/2026-03-13.MD"],
        ["memory/2026-03-13.md"],
        ["SOUL.md", "AGENTS.md"],
        ["MEMORY.md", "USER.md"],
        ["docs/WORKING_MEMORY.md"],
        ["memory-bank/progress.md"],
        ["docs/memory-bank/progress.md"],
        ["memory/2026-03-13.md", "memory/team/MEMORY.md", "memory/team/USER.md"],
    ],
)
def test_each_layout_makes_one_project(tmp_path, paths):
    write(tmp_path / "app", dict.fromkeys(paths, "text"))
    assert roots_below(tmp_path) == ["app"]


@pytest.mark.parametrize(
    "paths",
    [
        ["AGENTS.md"],
        ["AGENTS.md", "memory/pool.c", "memory/README.md"],
        [".agents/skills/deploy/SKILL.md", ".agents/README.md"],
        ["node_modules/left-pad/.agents/INDEX.md"],
        ["env/pyvenv.cfg", "env/lib/tool/.agents/INDEX.md"],
        [".memoryhub-copy", ".agents/INDEX.md"],
    ],
)
def test_these_make_none(tmp_path, paths):
    write(tmp_path / "app", dict.fromkeys(paths, "text"))
    assert roots_below(tmp_path) == []


def test_a_sub_project_is_a_project_of_its_own(tmp_path):
    write(tmp_path, {".agents/INDEX.md": "", "plugin/.agents/INDEX.md": "", "plugin/src/main.py": ""})
    assert roots_below(tmp_path) == [".", "plugin"]
    assert enclosing_project(tmp_path / "plugin/src") == tmp_path / "plugin"


def test_a_path_inside_the_memory_folder_means_its_project(tmp_path):
    write(tmp_path, {".agents/sessions/001-a.md": ""})
    assert find_projects(tmp_path / ".agents/sessions").roots == [tmp_path]


def test_projects_may_be_kept_in_a_folder_named_like_a_memory_folder(tmp_path):
    write(tmp_path, {"memory-bank/a/memory-bank/progress.md": "", "memory/b/memory/2026-03-13.md": ""})
    assert roots_below(tmp_path) == ["memory/b", "memory-bank/a"]
    assert roots_below(tmp_path / "memory-bank") == ["a"]


def test_links_are_followed_only_inside_the_project(tmp_path):
    root = write(tmp_path / "app", {"notes/index.md": "in", "memory/2026-03-13.md": ""})
    write(tmp_path, {"private/key.md": "out"})
    (root / "memory/inside.md").symlink_to("../notes/index.md")
    (root / "memory/outside.md").symlink_to(tmp_path / "private/key.md")
    (root / "memory/folder").symlink_to(tmp_path / "private")
    (root / "memory/loop").symlink_to(".")
    (root / "memory/broken.md").symlink_to("nowhere.md")
    os.mkfifo(root / "memory/pipe.md")

    listing = list_memory(root)

    assert list(listing.files) == ["memory/2026-03-13.md", "memory/inside.md"]
    assert [path.removeprefix("memory/") for path in listing.skipped] == [
        "broken.md", "folder", "loop", "outside.md", "pipe.md"
    ]  # fmt: skip
    assert "outside the project" in listing.skipped["memory/outside.md"]


def test_a_linked_agents_folder_that_leads_outside_is_named(tmp_path):
    write(tmp_path, {"elsewhere/INDEX.md": "", "app/README.md": ""})
    (tmp_path / "app/.agents").symlink_to(tmp_path / "elsewhere")
    found = find_projects(tmp_path / "app")
    assert found.roots == []
    assert "outside the project" in found.warnings[0]


def test_what_is_past_a_limit_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    deep = "memory/" + "a/" * limits.MAX_DEPTH + "note.md"
    write(tmp_path, {"memory/small.md": "ok", "memory/large.md": "x" * 11, deep: ""})
    listing = list_memory(tmp_path)
    assert list(listing.files) == ["memory/small.md"]
    assert ["the limit" in reason for reason in listing.skipped.values()] == [True, True]


def test_too_many_files_stop_the_project(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES_PER_PROJECT", 2)
    write(tmp_path, {f"memory/{n}.md": "" for n in range(3)})
    with pytest.raises(HubError, match="over 2 memory files"):
        list_memory(tmp_path)


def test_a_name_that_is_not_utf8_is_named(tmp_path):
    write(tmp_path, {os.fsdecode(b"memory/caf\xe9.md"): "", "memory/2026-03-13.md": ""})
    (reason,) = list_memory(tmp_path).skipped.values()
    assert reason.isascii() and "not UTF-8" in reason


@pytest.mark.parametrize(
    ("paths", "given"),
    [
        (["docs/WORKING_MEMORY.md"], "docs"),
        (["docs/WORKING_MEMORY.md"], "docs/WORKING_MEMORY.md"),
        (["docs/WORKING_MEMORY.md", "docs/AGENTS.md", ".agents/INDEX.md"], "docs"),
        (["docs/memory-bank/progress.md"], "docs"),
        (["docs/memory-bank/progress.md"], "docs/memory-bank"),
        (["memory/2026-03-13.md", "memory/team/MEMORY.md", "memory/team/USER.md"], "memory/team"),
        (["memory-bank/progress.md", "memory-bank/WORKING_MEMORY.md"], "memory-bank"),
    ],
)
def test_a_part_of_a_project_is_no_project_that_overlaps_it(tmp_path, paths, given):
    root = write(tmp_path / "app", dict.fromkeys(paths, "text"))
    assert (find_projects(root / given).roots, enclosing_project(root / given)) == ([root], root)


@pytest.mark.parametrize("own", [".agents/INDEX.md", ".git/HEAD"])
def test_docs_with_memory_or_a_repository_of_its_own_is_a_project(tmp_path, own):
    docs = write(tmp_path / "docs", dict.fromkeys(["WORKING_MEMORY.md", own], "text"))
    assert find_projects(docs).roots == [docs]


def test_workspaces_side_by_side_in_a_folder_named_memory_stay_apart(tmp_path):
    write(tmp_path, {f"memory/{name}/{file}": "text" for name in "ab" for file in ("MEMORY.md", "SOUL.md")})
    assert find_projects(tmp_path / "memory/a").roots == [tmp_path / "memory/a"]


def test_docs_does_not_make_a_home_folder_a_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    docs = write(tmp_path / "docs", {"WORKING_MEMORY.md": "text"})
    assert find_projects(docs).roots == [docs]
