"""The past, from git: all of it is there, and none of it passes for the present."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from memoryhub.agents.operations import searching
from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.history import ingest_history
from memoryhub.archive.models import Blob, Commit, Revision
from memoryhub.archive.recovery.copies import restore_checkout
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.distill.models import Candidate, MemoryEntry
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.search.engine import search
from memoryhub.search.filters import Filters
from memoryhub.web.summaries.chart import hot_chart
from tests.in_git.past import DROPPED, INDEX, NOTES, STEADY, commit_on, read_history, with_a_past
from tests.in_git.team import briefing
from tests.projects import contents, git, ingested, numbered_sessions, rotate_checkout, warnings_of, write
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db


@pytest.fixture
def root(tmp_path):
    return tmp_path / "shop"


def restored(checkout, folder, day=None):
    as_of = datetime.fromisoformat(f"{day}T23:00:00Z") if isinstance(day, str) else day
    restore_checkout(checkout, folder, as_of)
    return {path: data.decode() for path, data in contents(folder).items() if "memoryhub-copy" not in path}


def in_commit(root, sha):
    names = git(root, "ls-tree", "-r", "--name-only", sha).split("\n")
    return {name: git(root, "show", f"{sha}:{name}") for name in names if not name.startswith("src/")}


def test_each_day_is_restored_as_git_had_it_and_the_repository_is_untouched(root, tmp_path):
    shas = with_a_past(root)
    before = contents(root)
    checkout, read = read_history(root)
    assert (read.commits, read.gaps, contents(root)) == (4, [], before)
    for month, sha in enumerate(shas, 1):
        files = restored(checkout, tmp_path / sha, f"2026-0{month}-05")
        assert {path: text.strip() for path, text in files.items()} == in_commit(root, sha)
    first = Revision.with_past.filter(document__path=INDEX).in_time().last()
    assert (first.origin.author, first.seen_at) == ("Ana", datetime(2026, 1, 5, 12, tzinfo=UTC))
    assert not any(b"Not memory" in blob.content for blob in Blob.objects.all())


def test_the_past_never_becomes_the_present(root, tmp_path):
    with_a_past(root)
    rotate_checkout(ingested(root, numbered_sessions(range(1, 15))), now=True)
    commit_on(root, "2026-05-05", "Rotate")
    # Committed, and taken back in the folder before the hub looked.
    notes = (root / NOTES).read_text()
    commit_on(
        root, "2099-01-01", "From a wrong clock", {NOTES: "We decided to always use the ocelot queue.\n"}
    )
    write(root, {NOTES: notes})

    def present(name):
        checkout = ingested(root)
        refresh_desk()
        return (
            restored(checkout, tmp_path / name),
            restored(checkout, tmp_path / f"{name}-now", timezone.now()),
            briefing(root),
            warnings_of(checkout),
            verify_project(checkout.project).as_json(),
            [
                searching.search(Actor.shell(), words, mode="keyword")
                for words in ("ocelot walrus", "zeppelin work 9")
            ],
            sorted(Candidate.objects.values_list("passage__text_hash", "is_open", "date")),
            list(checkout.project.sessions.values()),
            checkout.documents.count(),
        )

    before = present("before")
    read_history(root)
    assert present("after") == before


def test_a_file_that_only_git_knew_can_come_back(root):
    with_a_past(root)
    read_history(root)
    checkout = ingested(root, {".agents/PLAN.md": "Buy a walrus for the quarterly aquarium launch party.\n"})
    assert checkout.documents.present().get(path=".agents/PLAN.md").revisions.get().cause == "found"
    refresh_desk()
    assert Candidate.objects.filter(passage__text__contains="walrus").exists()


def test_it_is_resumed_and_then_reads_only_new_commits(root, monkeypatch):
    with_a_past(root)
    monkeypatch.setattr("memoryhub.folders.past_reading.MAX_COMMITS_A_BATCH", 1)
    checkout, read = read_history(root, seconds=0)
    assert (read.commits, read.left > 0, checkout.history_read_at) == (1, True, None)
    assert ingest_history(Actor.shell(), checkout).commits == 3
    count = Revision.with_past.count()
    assert (ingest_history(Actor.shell(), checkout).commits, Revision.with_past.count()) == (0, count)

    ingested(root, {NOTES: "Seen by the hub first.\n"})
    Revision.objects.update(seen_at=datetime(2026, 5, 1, tzinfo=UTC))
    sha = commit_on(root, "2026-06-01", "Later")
    assert read_history(root)[1].commits == 1
    assert (Revision.with_past.count(), Revision.objects.first().origin.sha) == (count + 1, sha)


def test_a_merged_branch_is_searched_but_is_not_what_the_checkout_held(root, tmp_path):
    commit_on(root, "2026-01-05", "Start", {NOTES: STEADY})
    git(root, "checkout", "-qb", "side")
    commit_on(root, "2026-01-06", "Try", {NOTES: f"{STEADY}An axolotl.\n"})
    commit_on(root, "2026-01-07", "Settle", {NOTES: f"{STEADY}A newt.\n"})
    git(root, "checkout", "-q", "main")
    git(root, "merge", "-q", "--no-ff", "--no-commit", "side")
    commit_on(root, "2026-01-09", "Merge")
    checkout, _ = read_history(root)
    assert restored(checkout, tmp_path / "during", "2026-01-08") == {NOTES: STEADY}
    assert restored(checkout, tmp_path / "after", "2026-01-09") == {NOTES: f"{STEADY}A newt.\n"}
    assert search(Actor.shell(), "axolotl", mode="keyword").hits[0].place.source.commit.at.day == 6


@pytest.mark.parametrize(("option", "said"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial")])
def test_a_clone_that_lacks_its_past_says_so(root, tmp_path, option, said):
    with_a_past(root)
    git(root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", option, root.as_uri(), "thin")
    checkout, read = read_history(tmp_path / "thin")
    assert said in read.gaps[0]
    if said == "shallow":
        git(tmp_path / "thin", "fetch", "-q", "--unshallow")
        checkout, read = read_history(tmp_path / "thin")
        assert (read.gaps, checkout.commits.count()) == ([], 4)


def test_a_project_is_followed_into_a_subfolder_and_takes_no_neighbours_past(root, tmp_path):
    commit_on(
        root, "2026-01-05", "Start", {NOTES: f"{STEADY}Early.\n", "other/.agents/NOTES.md": "Theirs.\n"}
    )
    commit_on(root, "2026-01-06", "Move", {f"app/{NOTES}": STEADY}, removed=[NOTES])
    checkout, _ = read_history(root / "app")
    assert restored(checkout, tmp_path / "then", "2026-01-05") == {NOTES: f"{STEADY}Early.\n"}
    assert not any(b"Theirs" in blob.content for blob in Blob.objects.all())


def test_a_memory_folder_of_its_own_and_a_deleted_logbook_are_read(root, tmp_path):
    logbook = "".join(f"## 2026-01-0{day}\n\nDay {day}.\n\n" for day in (1, 2, 3))
    commit_on(root, "2026-01-05", "Start", {"progress.txt": logbook, ".gitignore": ".agents\n"})
    commit_on(root / ".agents", "2026-01-05", "Notes", {"NOTES.md": "First.\n"})
    commit_on(root / ".agents", "2026-01-06", "Notes", {"NOTES.md": "Second.\n"})
    commit_on(root, "2026-01-07", "Drop", removed=["progress.txt"])
    checkout, _ = read_history(root)
    assert restored(checkout, tmp_path / "then", "2026-01-05") == {"progress.txt": logbook, NOTES: "First.\n"}


@pytest.mark.parametrize("in_git", [False, True])
def test_a_folder_with_no_commit_has_no_past(root, in_git):
    write(root, {NOTES: "One.\n"})
    if in_git:
        git(root, "init", "-q")
    read = read_history(root)[1]
    assert (read.commits, bool(read.gaps)) == (0, not in_git)


def test_the_chart_is_measured(root):
    shas = with_a_past(root)
    chart = hot_chart(read_history(root)[0], "lines")
    ledgers = (INDEX, ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-03.md")
    lines = [
        sum(
            git(root, "grep", "-hc", "", sha, "--", path)
            and int(git(root, "grep", "-hc", "", sha, "--", path))
            for path in ledgers
        )
        for sha in shas
    ]
    assert ([point.value for point in chart.points], chart.estimated) == (lines, [])


def test_people_find_past_wordings_and_messages_with_their_commit(root):
    shas = with_a_past(root)
    read_history(root)
    [wording] = search(Actor.shell(), "payroll", mode="keyword", filters=Filters(past_only=True)).as_json()[
        "results"
    ]
    assert (wording["state"], wording["commit"]["id"], wording["date"]) == ("past", shas[0], "2026-01-05")
    [message] = search(Actor.shell(), "platypus", mode="exact").as_json()["results"]
    assert (message["kind"], message["commit"]["id"], message["commit"]["author"]) == (
        "commit",
        shas[2],
        "Ana",
    )
    client = owner_client()
    assert f"/commits/{shas[2]}/" in client.get("/search/?q=platypus").text
    assert "PLAN.md" in client.get(f"/projects/shop/commits/{shas[2]}/").text


def test_history_reaches_back_through_a_rename(root):
    with_a_past(root)
    read_history(root)
    client = owner_client()
    page = client.get(f"/projects/shop/documents/{NOTES}?view=history")
    assert [one.origin and one.origin.at.month for one in page.context["page"]] == [None, 4, 3, 1]
    assert "Start the notes" in page.text
    assert "Only git's history has this file" in client.get("/projects/shop/documents/.agents/PLAN.md").text


def test_dropped_text_is_listed_without_rewordings_until_it_is_distilled(root):
    with_a_past(root)
    read_history(root)
    client = owner_client()

    def listed():
        drops = client.get("/projects/shop/dropped/").context["drops"]
        return drops, [text for drop in drops for _, text, is_gone in drop.lines if is_gone]

    for _ in range(2):  # the index, and then the list that the page has asked for
        assert "being brought up to date" in client.get("/projects/shop/dropped/").text
        refresh_desk()
    assert "being brought up to date" not in client.get("/projects/shop/dropped/").text
    drops, lines = listed()
    assert lines == [DROPPED, "Buy a walrus for the quarterly aquarium launch party."]
    assert DROPPED in client.get(drops[0].distil_url).text
    source = drops[0].distil_url.partition("source=")[2].replace("%3A", ":")
    fields = {"text": "No migrations in payroll week.", "kind": "rule", "reach": "home", "home": "shop"}
    client.post("/distil/", fields | {"source": source})
    assert MemoryEntry.objects.get().citations.get().path == "docs/jottings.md"
    assert listed()[1] == lines[1:]


def test_forgetting_takes_the_past_too(root):
    with_a_past(root)
    forget_project(Actor.shell(), read_history(root)[0].project)
    assert (Blob.objects.count(), Commit.objects.count()) == (0, 0)


def test_the_command_reports_what_it_read(hub, root):
    with_a_past(root)
    assert "past versions from 4 commits" in hub.run("ingest", root, "--history").stdout
    assert hub.json("ingest", "--history")["projects"][0]["history"] == {
        "commits": 0,
        "versions": 0,
        "warnings": [],
    }
    assert "by Ana" in hub.run("search", "payroll", "--keyword", "--past").stdout
