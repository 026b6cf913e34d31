"""Repositories that have instruction files: what is a project, what is stored, and what is written."""

import json
import re

import pytest

from memoryhub.accounts.models import User
from memoryhub.agents.briefing import Budget
from memoryhub.agents.notes import write_checkpoint, write_note
from memoryhub.agents.operations.reading import brief
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Checkout, Document, Loss, Project, Revision, Role
from memoryhub.archive.store import known_files, store_snapshot
from memoryhub.distill.export.comparison import Action, block_changes
from memoryhub.distill.export.loads import what_tools_load
from memoryhub.distill.export.preview import preview_export
from memoryhub.distill.export.publication import block_for
from memoryhub.distill.export.releases import block_in
from memoryhub.folders.discovery import enclosing_project, find_projects
from memoryhub.folders.snapshot import SeenFile, Snapshot
from memoryhub.folders.stamp import Place
from memoryhub.folders.watch import FolderWatch
from tests.archive.rotating import run
from tests.in_git.team import briefing, changes, commit, work_tree
from tests.logbooks import ralph
from tests.projects import git, ingested, numbered_sessions, write

pytestmark = pytest.mark.django_db

RULE, ENTRY, PRIVATE = "# Shop\n\nUse tabs.\n", "Deploy on Tuesdays", "my own quokka"
EACH = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    ".claude/rules/api/style.md",
    ".cursor/rules/style.mdc",
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".github/instructions/python.instructions.md",
    ".serena/memories/overview.md",
]
OTHERS = [
    "CLAUDE.local.md",
    ".claude/rules/mine.local.md",
    ".claude/settings.json",
    ".claude/commands/ship.md",
    ".claude/worktrees/old/CLAUDE.md",
    ".cursor/mcp.json",
    ".cursor/plans/plan.md",
    ".github/workflows/ci.yml",
    ".github/instructions/README.md",
    ".github/PULL_REQUEST_TEMPLATE.md",
    ".serena/cache/symbols.md",
    ".serena/project.yml",
]


@pytest.fixture
def shop(tmp_path):
    return tmp_path.resolve() / "shop"


def repository(root, files):
    commit(root, files)
    return root


def stored():
    return set(Document.objects.present().values_list("path", flat=True))


def is_anywhere_in_the_hub(text):
    return any(text.encode() in blob.content for blob in Blob.objects.all())


def with_entry(root):
    return {
        path
        for path, data in work_tree(root).items()
        if ENTRY.encode() in data and not (root / path).is_symlink()
    }


def publish(root):
    run("remember", ENTRY, "--project", root)
    run("export", root)


@pytest.mark.parametrize("path", EACH)
def test_each_file_makes_a_project_of_a_repository_and_of_no_other_folder(shop, path):
    write(shop, {path: RULE, "src/main.py": ""})
    assert "git init" in run("ingest", shop, status=2).err
    commit(shop)
    run("ingest", shop.parent)
    assert (stored(), enclosing_project(shop / "src")) == ({path}, shop)


def test_nothing_else_of_the_tools_is_stored_now_or_from_history(shop):
    repository(shop, dict.fromkeys(EACH, "First wording.\n") | dict.fromkeys(OTHERS, PRIVATE))
    commit(shop, dict.fromkeys(EACH, RULE))
    run("ingest", shop, "--history")
    assert stored() == set(Document.with_past.values_list("path", flat=True)) == set(EACH)
    past = Revision.with_past.filter(blob__in=[b for b in Blob.objects.all() if b"First" in b.content])
    assert set(past.values_list("document__path", flat=True)) == set(EACH)
    assert not is_anywhere_in_the_hub(PRIVATE)


def test_they_are_searched_and_each_edit_is_a_revision(shop):
    ingested(repository(shop, {"CLAUDE.md": RULE, ".cursor/rules/db.mdc": "---\nglobs: *.sql\n---\nOld.\n"}))
    write(shop, {".cursor/rules/db.mdc": "---\nglobs: *.sql\n---\n# Tables\n\nName them in the plural.\n"})
    run("rotate")
    assert Revision.objects.filter(document__path=".cursor/rules/db.mdc").count() == 2
    assert ".cursor/rules/db.mdc" in run("search", "plural").out


@pytest.mark.parametrize("path", EACH)
def test_a_watch_notices_each_come_and_change_and_nothing_else(shop, path):
    watch, place = FolderWatch(), Place(repository(shop, {"README.md": ""}))

    def stamp_after(files):
        write(shop, files)
        while not (stamp := watch.stamps([place])[place]):
            pass
        return stamp

    stamps = [stamp_after(files) for files in ({}, {path: "One."}, {path: "Another."})]
    assert len(set(stamps)) == 3
    assert stamp_after(dict.fromkeys(OTHERS, "x")) == stamps[-1]
    watch.close()


def test_packages_submodules_and_vendored_clones_are_no_second_project(shop):
    library = repository(shop.parent / ".cache/library", {"CLAUDE.md": RULE})
    repository(shop.parent / ".nvm", {"AGENTS.md": RULE})
    repository(shop, {"CLAUDE.md": RULE, "packages/api/CLAUDE.md": RULE, "packages/api/AGENTS.md": RULE})
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "libs/module")
    inner = ["packages/api", "libs/module", "vendor/clone", "node_modules/clone"]
    for folder in inner[2:]:
        git(shop, "clone", "-q", library, folder)
    assert find_projects(shop.parent).roots == [shop]
    assert {enclosing_project(shop / folder) for folder in inner} == {shop}
    assert f"part of the project at {shop}" in run("ingest", shop / "packages/api", status=2).err
    assert find_projects(shop / "libs/module").roots == [shop / "libs/module"]


def test_a_worktree_is_a_checkout_of_the_same_project(shop):
    repository(shop, {"CLAUDE.md": RULE})
    git(shop, "worktree", "add", "-q", beside := shop.parent / "feature")
    git(shop, "worktree", "add", "-q", inside := shop / ".claude/worktrees/fix")
    run("ingest", shop)
    run("ingest", shop.parent)
    assert {each.root for each in Checkout.objects.all()} == {shop, beside}
    run("close", inside)
    assert (Project.objects.count(), Checkout.objects.count()) == (1, 3)


def test_memory_in_a_subfolder_or_around_a_repository_keeps_its_project(shop):
    repository(shop, {"CLAUDE.md": RULE, "api/.agents/INDEX.md": "# Index\n", "api/CLAUDE.md": RULE})
    clone = repository(shop / "api/clone", {"CLAUDE.md": RULE})
    assert set(find_projects(shop).roots) == {shop, shop / "api"}
    assert [enclosing_project(each) for each in (shop, shop / "api", clone)] == [shop, *[shop / "api"] * 2]


def test_a_home_folder_is_no_project_for_them_and_never_gives_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path.resolve() / "home"))
    repository(home, {".claude/CLAUDE.md": PRIVATE, ".claude/rules/me.md": PRIVATE, "AGENTS.md": RULE})
    shop = repository(home / "code/shop", {"CLAUDE.md": RULE})
    assert (find_projects(home).roots, enclosing_project(home / "code")) == ([shop], None)
    write(home, {"memory/2026-03-13.md": "A day.\n"})
    run("ingest", home, "--history")
    assert (Project.objects.count(), enclosing_project(shop)) == (2, shop)
    assert not is_anywhere_in_the_hub(PRIVATE)


def test_a_local_file_gets_in_by_no_link_rename_or_choice(shop):
    text = ralph().replace("line", PRIVATE)
    repository(shop, {"CLAUDE.local.md": text, ".agents/INDEX.md": "", ".agents/mine.LOCAL.md": text})
    git(shop, "mv", "CLAUDE.local.md", "GEMINI.md")
    commit(shop, {})
    git(shop, "mv", "GEMINI.md", "CLAUDE.local.md")
    commit(shop, {".claude/notes.md": PRIVATE})
    (shop / "CLAUDE.md").symlink_to("CLAUDE.local.md")
    (shop / "memory").symlink_to(".claude")
    git(shop, "add", "memory")
    run("rotate", shop / "CLAUDE.local.md", status=2)
    checkout = ingested(shop)
    Checkout.objects.update(known_logbooks=["CLAUDE.local.md"])
    run("ingest", shop, "--history")
    assert "which is personal" in str(checkout.file_warnings)
    assert not is_anywhere_in_the_hub(PRIVATE)


def test_a_local_file_that_was_stored_once_leaves_without_an_alarm(shop):
    checkout = ingested(shop, numbered_sessions([1]) | {".agents/mine.local.md": ""})
    known = known_files(checkout)
    earlier = {**known, ".agents/mine.local.md": SeenFile(known[".agents/INDEX.md"].sha256)}
    store_snapshot(checkout, Snapshot(earlier), known)
    run("ingest", shop)
    assert ".agents/mine.local.md" not in stored()
    assert not Loss.objects.exists() and "mine.local" not in run("status").out


def test_a_project_with_memory_gains_the_files_that_git_does_not_ignore(shop):
    repository(shop, numbered_sessions([1]) | {".gitignore": "/CLAUDE.md\n.serena/\n", "GEMINI.md": RULE})
    ingested(shop)
    write(shop, dict.fromkeys(["CLAUDE.md", ".serena/memories/me.md", "AGENTS.override.md"], PRIVATE))
    run("ingest", shop, "--history")
    assert stored() == {*numbered_sessions([1]), "GEMINI.md"}
    git(shop, "switch", "-q", "--orphan", "bare")
    write(shop, {".gitignore": "/CLAUDE.md\n.serena/\n"})
    run("ingest", shop)
    run("ingest", shop)
    assert not is_anywhere_in_the_hub(PRIVATE)
    git(shop, "add", "-f", "CLAUDE.md", "AGENTS.override.md")
    run("ingest", shop)
    assert stored() == {"CLAUDE.md", "AGENTS.override.md"}


def test_a_wholly_ignored_folder_is_stored_where_there_is_nothing_else(shop):
    shared = {"CLAUDE.md": RULE, ".claude/rules/team.md": RULE, ".serena/memories/a.md": RULE}
    ingested(repository(shop, shared | {".gitignore": ".serena/\nme.md\n", ".claude/rules/me.md": PRIVATE}))
    write_note(shop, Project.objects.get().now(), "A note.")
    ingested(shop, {".serena/memories/b.md": "More.\n"})
    assert {path for path in stored() if ".agents" not in path} == {*shared, ".serena/memories/b.md"}


def test_rules_linked_from_elsewhere_are_passed_over_in_silence(shop, tmp_path):
    repository(shop, {"CLAUDE.md": RULE, ".claude/rules/team.md": RULE})
    (shop / ".claude/rules/shared").symlink_to(write(tmp_path / "dotfiles", {"me.md": PRIVATE}))
    checkout = ingested(shop)
    assert (stored(), checkout.skipped) == ({"CLAUDE.md", ".claude/rules/team.md"}, [])


@pytest.mark.parametrize("files", [{"CLAUDE.md": RULE}, {"AGENTS.md": RULE, "progress.txt": ralph(1, 9)}, {}])
def test_nothing_is_written_until_a_person_names_the_project(shop, files):
    before = work_tree(repository(shop, files | {"README.md": ""}))
    run("remember", ENTRY, "--team")
    ingested(shop)
    for command in (["rotate"], ["rotate", "--now", shop], ["export"], ["close", shop], ["init", shop]):
        if files or command[0] != "init":
            run(*command)
    assert (work_tree(shop), sorted(each.name for each in shop.iterdir())) == (
        before,
        sorted([".git", *before]),
    )
    assert "`memoryhub export shop`" in run("status").out and ENTRY in briefing(shop)
    run("export", "shop")
    run("rotate")
    assert with_entry(shop) == {next(iter(files), "AGENTS.md")}


@pytest.mark.parametrize(
    ("files", "hosts"),
    [
        ({".claude/CLAUDE.md": RULE}, [".claude/CLAUDE.md"]),
        ({"CLAUDE.md": RULE, "AGENTS.md": RULE, "GEMINI.md": RULE}, ["CLAUDE.md", "AGENTS.md", "GEMINI.md"]),
        ({"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./CLAUDE.md\n", "AGENTS.md": RULE}, ["AGENTS.md"]),
        ({".claude/CLAUDE.md": "See @../AGENTS.md.\n", "AGENTS.md": RULE}, ["AGENTS.md"]),
        ({"CLAUDE.md": "Not `@AGENTS.md`.\n", "AGENTS.md": RULE}, ["CLAUDE.md", "AGENTS.md"]),
        ({"AGENTS.override.md": RULE}, ["AGENTS.override.md"]),
        ({".claude/rules/style.md": RULE}, [".claude/rules/memoryhub.md"]),
        ({".cursor/rules/style.mdc": RULE, "CLAUDE.md": RULE}, [".cursor/rules/memoryhub.mdc", "CLAUDE.md"]),
        ({".cursor/rules/style.mdc": RULE, "AGENTS.md": RULE}, ["AGENTS.md"]),
        ({".cursorrules": RULE}, [".cursorrules"]),
        ({".github/copilot-instructions.md": RULE}, [".github/copilot-instructions.md"]),
        ({".serena/memories/overview.md": RULE}, ["AGENTS.md"]),
    ],
)
def test_the_block_goes_where_each_tool_loads_it_once(shop, files, hosts):
    publish(repository(shop, files))
    assert with_entry(shop) == set(hosts)
    loaded = {file.path for tool in what_tools_load(Project.objects.get()).tools for file in tool.files}
    assert loaded >= set(hosts)
    assert all((shop / path).read_text().startswith(text) for path, text in files.items())
    commit(shop)
    run("rotate")
    assert changes(shop) == [] and not preview_export(Project.objects.get()).changes_here


@pytest.mark.parametrize(("link", "file"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
@pytest.mark.parametrize("memory", [{}, {".agents/INDEX.md": "# Index\n"}])
def test_a_link_between_two_of_them_is_one_file(shop, link, file, memory):
    (write(shop, {file: RULE, **memory}) / link).symlink_to(file)
    run("ingest", repository(shop, {}), "--history")
    run("remember", ENTRY, "--project", shop)
    (project := Project.objects.get()).entries.update(route="agents")
    run("export", shop)
    run("rotate", "--commit")
    assert (shop / link).is_symlink() and (shop / file).read_text().count(ENTRY) == 1
    project.refresh_from_db()
    assert changes(shop) == [] and not preview_export(project).changes_here
    loading = what_tools_load(project)
    assert {each.path for tool in loading.tools for each in tool.files} == {file}
    assert (loading.on_demand, [each.path for each in loading.unloaded]) == ([], list(memory))
    assert len(json.loads(run("search", "tabs", "--json").out)["results"]) == 1


def test_long_instructions_leave_room_unless_a_tool_would_cut_the_block(shop):
    long = "A line of instructions.\n" * 1200
    publish(repository(shop, {"CLAUDE.md": long * 2, "AGENTS.md": long}))
    assert with_entry(shop) == {"CLAUDE.md", "AGENTS.md"}
    write(shop, {"AGENTS.md": long * 2})
    assert "AGENTS.md has no room" in run("export", shop).err
    assert with_entry(shop) == {"CLAUDE.md"}


def test_notes_leave_the_block_in_place_and_a_memory_folder_takes_it_over(shop):
    now = ingested(repository(shop, {"CLAUDE.md": RULE})).project.now()
    assert write_note(shop, now.replace(year=now.year - 1, day=1), "Tried larch.")["path"].startswith(
        ".agents/"
    )
    write_checkpoint(shop, {"next": "- [ ] Order glass"}, append=False)
    publish(shop)
    assert with_entry(shop) == {"CLAUDE.md"} and "Closed." in run("close", shop).out
    assert "Tried larch." in (told := briefing(shop)) and "Order glass" in told
    run("init", shop, "--layout", "markdown")
    run("export")
    assert with_entry(shop) == {".agents/MEMORY.md"}


def test_a_project_with_memory_keeps_its_block_and_its_briefing(shop):
    publish(repository(shop, numbered_sessions([1]) | dict.fromkeys(EACH[:2] + EACH[3:], RULE)))
    assert with_entry(shop) == {".agents/MEMORY.md"}
    assert "Use tabs" not in briefing(shop)


def test_a_folder_that_lacks_its_ignored_memory_does_not_turn_to_its_instructions(shop):
    publish(repository(shop, numbered_sessions([1]) | {"CLAUDE.md": RULE, ".gitignore": ".agents/\n"}))
    git(shop, "worktree", "add", "-q", beside := shop.parent / "feature")
    assert (find_projects(shop.parent).roots, enclosing_project(beside)) == ([shop], shop)
    git(shop, "clean", "-fdxq")
    run("rotate")
    assert (shop / "CLAUDE.md").read_text() == RULE


def test_an_edit_of_the_block_is_taken_in_whatever_the_entrys_file(shop):
    run("remember", "Use the staging key ring", "--project", repository(shop, {"CLAUDE.md": RULE}))
    Project.objects.get().entries.update(route="tools")
    publish(shop)
    lines = (shop / "CLAUDE.md").read_text().splitlines(keepends=True)
    checkout = ingested(shop, {"CLAUDE.md": "".join(line for line in lines if "staging" not in line)})
    assert "was edited" in run("export", shop).err
    document = checkout.documents.get()
    found = block_changes(Actor.shell(), document, block_in(document.blob), block_for(checkout)[0])
    assert [(each.action, each.entry.text) for each in found] == [(Action.RETIRE, "Use the staging key ring")]


def test_a_teammates_briefing_has_no_personal_file(shop):
    own = {".gitignore": ".serena/\n", ".serena/memories/progress.md": ralph().replace("line", PRIVATE)}
    checkout = ingested(repository(shop, numbered_sessions([1]) | own))
    checkout.project.memberships.create(user=(user := User.objects.create(username="ben")), role=Role.READER)
    assert not re.search(f"serena|{PRIVATE}", brief(Actor(user), checkout, Budget.of(None))["text"])


def test_an_empty_project_gets_its_block_with_its_memory_folder(shop):
    ingested(repository(shop, {"README.md": ""}))
    run("remember", ENTRY, "--team")
    write(shop, numbered_sessions([1]))
    run("rotate")
    assert with_entry(shop) == {".agents/MEMORY.md"}


def test_only_what_is_loaded_at_every_start_is_counted(shop):
    always = {
        "CLAUDE.md": RULE,
        ".claude/rules/all.md": RULE,
        "GEMINI.md": RULE,
        ".cursor/rules/all.mdc": "---\r\nglobs: *.py\r\nalwaysApply: true\r\n---\r\nRule.\r\n",
        ".github/instructions/all.instructions.md": "\ufeff---\napplyTo: '**'\n---\nRule.\n",
    }
    waiting = {
        ".claude/rules/api.md": "---\npaths:\n  - api/**\n---\nRule.\n",
        ".cursor/rules/sql.mdc": "---\nglobs: *.sql\nalwaysApply: false\n---\nRule.\n",
        ".github/instructions/py.instructions.md": '---\napplyTo: "**/*.py"\n---\nRule.\n',
        ".serena/memories/overview.md": RULE,
    }
    project = ingested(repository(shop, always | waiting)).project
    ingested(shop, {".claude/rules/api.md": RULE})
    assert Document.objects.get(path=".claude/rules/api.md").tier == "hot"
    ingested(shop, waiting)
    assert set(Document.objects.filter(tier="hot").values_list("path", flat=True)) == set(always)
    for machine in ("", "laptop"):
        Checkout.objects.update(machine=machine)
        loading = what_tools_load(project)
        loaded = {tool.loader.label: [file.path for file in tool.files] for tool in loading.tools}
        named = [
            path for label in ("Claude Code", "Gemini CLI", "Cursor", "Copilot") for path in loaded[label]
        ]
        assert (named, {each.path for each in loading.on_demand}) == (list(always), set(waiting))


@pytest.mark.parametrize("files", [{"CLAUDE.md": RULE, ".claude/rules/all.md": "Be brief.\n"}, {}])
def test_connected_hooks_brief_without_repeats_and_write_nothing(hub, shop, files):
    repository(shop, files | {"README.md": ""})
    assert "init" not in hub.run("connect", "claude-code", cwd=shop).stdout
    hub.run("connect", "--check", cwd=shop)
    hub.run("remember", ENTRY, "--project", ".", cwd=shop)
    before = work_tree(shop)

    def hook(event):
        given, tool = json.dumps({"cwd": str(shop)}), {"CLAUDE_PROJECT_DIR": str(shop)}
        done = hub.run("hook", event, input=given, cwd=shop, env=tool)
        assert not done.stderr
        return done.stdout

    told = hook("session-start") + hook("pre-compact") + hook("session-end")
    assert work_tree(shop) == before
    assert ENTRY in told and not re.search("Use tabs|Be brief|Read on demand|cannot be read", told)
    hub.run("export", ".", cwd=shop)
    assert ENTRY not in hook("session-start")
    hub.run("connect", "--check", cwd=shop)
