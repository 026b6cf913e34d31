"""What follows a project change by change is what a look at all of it gives, for the work of the change."""

import random
import shutil
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from functools import partial

import pytest
from django.db import connection
from django.db.backends.utils import CursorWrapper

from memoryhub.archive import changes
from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess
from memoryhub.archive.blobs import store_blobs
from memoryhub.archive.changes import changed_between, note_change
from memoryhub.archive.history import ingest_history
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.losses import noticing
from memoryhub.archive.models import ChangeNote, Checkout, ColdWave, Project, StoredTotals
from memoryhub.archive.projects import register_folder
from memoryhub.archive.stamps import let_settle
from memoryhub.archive.totals import store_totals, totals_of, with_totals_basis
from memoryhub.archive.waves import seal_wave, waves_on_disk
from memoryhub.search import indexing
from memoryhub.search.indexing import drop_index, refresh_index
from memoryhub.search.models import Leftover, Occurrence, Passage, Source
from memoryhub.search.sources import wanted_sources
from tests.projects import commit_all, git, ingested, numbered_sessions, run_job, write

pytestmark = pytest.mark.django_db

INDEX, HISTORY, HANDOFF = ".agents/INDEX.md", ".agents/SESSIONS_HISTORY.md", "PROMPT_REPRISE.md"
FIRST_DAY = date(2020, 1, 1)


class KilledError(Exception):
    pass


def store_all_totals():
    store_totals(with_totals_basis(Project.objects.all()))


def append(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    with (root / path).open("a") as file:
        file.write(text)


def add_session(root, number, words="work"):
    day = FIRST_DAY + timedelta(days=number // 2)
    append(root, INDEX, f"| {number} | {day} | feat | {words} {number} |\n")
    append(root, HISTORY, f"## Session {number} — {words}\n\nHistory of {number}.\n\n")
    story = f"# Session {number} — {words}\n\nNotes on {words} {number}.\n"
    write(root, {f".agents/sessions/{number:03}-work.md": story, HANDOFF: f"# Next\n\nAfter {number}.\n"})


def add_log(root, number):
    day = FIRST_DAY + timedelta(days=number)
    write(root, {f"memory/{day}.md": f"# {day}\n\nNotes of day {number}.\n"})


class Team:
    """Two clones of one project, to which things happen at random."""

    def __init__(self, folder, seed, monkeypatch, files):
        self.random, self.monkeypatch = random.Random(seed), monkeypatch
        self.today, self.number, self.seen = FIRST_DAY + timedelta(days=3), 4, {}
        monkeypatch.setattr(Project, "today", lambda _: self.today)
        self.roots = [write(folder.resolve() / "shop", files)]
        commit_all(self.roots[0])
        git(self.roots[0], "remote", "add", "origin", "https://example.org/team/shop.git")
        self.root = self.roots[0]
        self.ingest()
        Project.objects.update(window=2, cadence=2, rotation_branches="*")

    def act(self):
        self.root = self.random.choice(self.roots)
        actions = [
            *(self.session, self.log, self.edit, self.rotate) * 2,
            *(self.grow, self.delete, self.rename, self.copy, self.put_back, self.redate),
            *(self.switch, self.clone, self.read_history, self.next_day, self.accept_wave, self.spoil),
        ]
        (action := self.random.choice(actions))()
        self.ingest()
        self.seen |= {(path, self.read(path)): None for path in self.files()}
        return action.__name__

    def ingest(self):
        ingest_checkout(checkout := register_folder(self.root))
        return checkout

    def files(self):
        found = sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*.md"))
        return found or ["MEMORY.md"]

    def pick(self):
        live = [path for path in self.files() if "backup" not in path]
        return self.random.choice(live if live and self.random.random() < 0.7 else self.files())

    def read(self, path):
        return (self.root / path).read_bytes() if (self.root / path).exists() else b""

    def save(self, path, content):
        (self.root / path).unlink(missing_ok=True)  # a sealed file is read-only
        write(self.root, {path: content})

    def words(self):
        return self.random.choice(["walrus", "quokka", "gannet"])

    def session(self):
        self.number += 1
        add_session(self.root, self.number, self.words())

    def log(self):
        day = self.today + timedelta(days=self.random.randint(-2, 3))
        append(self.root, f"memory/{day}.md", f"## {self.words()}\n\nSaw a {self.words()}.\n\n")

    def grow(self):
        self.save(path := self.pick(), self.read(path) + f"\nAlso a {self.words()}.\n".encode())

    def edit(self):
        lines = self.read(path := self.pick()).splitlines(keepends=True) or [b""]
        lines[self.random.randrange(len(lines))] = f"Now a {self.words()}.\n".encode()
        self.save(path, b"".join(lines))

    def spoil(self):
        self.save(path := self.pick(), self.read(path) + b"\ncaf\xe9\n")

    def redate(self):
        self.save(INDEX, self.read(INDEX).replace(b"| 202", b"| 201", 1))

    def delete(self):
        (self.root / self.pick()).unlink(missing_ok=True)

    def copy(self):
        path = self.pick()
        self.save(path.replace(".md", f"-{self.words()}.md"), self.read(path))
        return path

    def rename(self):
        (self.root / self.copy()).unlink(missing_ok=True)

    def put_back(self):
        if self.seen:
            self.save(*self.random.choice(list(self.seen)))

    def rotate(self):
        self.session()
        self.commit()
        run_job(self.ingest(), export=False, now=True)

    def accept_wave(self):
        checkout = self.ingest()
        for name, hashes in waves_on_disk(checkout).items():
            seal_wave(checkout, name, hashes, ColdWave.Origin.ACCEPTED)

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", self.words(), "--allow-empty")

    def commit_unseen(self, path, versions, then):
        """Commit versions that the hub does not see, and leave another text, or no file."""
        for text in versions:
            self.save(path, text)
            self.commit()
        (self.root / path).unlink()
        write(self.root, {path: then} if then else {})

    def switch(self):
        self.commit()
        branches = git(self.root, "branch", "--format=%(refname:short)").split()
        name = self.random.choice(["main", "spike"])
        git(self.root, "checkout", "-q", *([name] if name in branches else ["-b", name, "HEAD~1"]))

    def clone(self):
        if len(self.roots) == 1:
            self.root = shutil.copytree(self.root, self.root.with_name("clone"))
            self.roots.append(self.root)

    def read_history(self):
        self.edit()
        self.commit()
        self.edit()
        ingest_history(Actor.shell(), self.ingest())

    def next_day(self):
        self.today += timedelta(days=2)

    def index_until_killed(self):
        """Index one source a transaction, and die after a few."""
        advance, left = indexing._advance, iter(range(self.random.randint(1, 2)))

        def dying(*arguments, **options):
            if next(left, None) is None:
                raise KilledError
            return advance(*arguments, **options)

        with self.monkeypatch.context() as patch, suppress(KilledError):
            patch.setattr(indexing, "_advance", dying)
            patch.setattr(indexing, "_FILES_A_BATCH", 1)
            patch.setattr(indexing, "_TRANSACTION_SECONDS", 0)
            refresh_index()


def whole_index():
    where = "source__fingerprint", "start_line", "end_line", "session"
    return (
        set(Occurrence.objects.values_list(*where, "heading", "passage__text")),
        set(Leftover.objects.values_list(*where, "text")),
        set(Passage.objects.values_list("text", "facets")),
    )


def assessments():
    return list(Checkout.objects.values_list("assessed_notices", "assessed_units", "next_rotation"))


def assert_all_follows(project):
    refresh_index()
    indexed = sorted(Source.objects.values_list("path", "state", "fingerprint"))
    assert indexed == sorted((each.path, each.state, each.fingerprint) for each in wanted_sources(project.pk))

    store_all_totals()
    stored = totals_of([project])
    StoredTotals.objects.all().delete()
    assert stored == totals_of([project])
    store_all_totals()

    for checkout in Checkout.objects.order_by("-is_leading"):
        assess(checkout)
    followed = assessments()
    Checkout.objects.update(assessed_from="")
    for checkout in Checkout.objects.all():
        assess(checkout)
    assert followed == assessments()


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes_gives_what_a_rebuild_does(tmp_path, monkeypatch, seed):
    files = {**numbered_sessions(range(1, 5)), HANDOFF: "# Next\n\nBegin.\n", "MEMORY.md": "Be brief.\n"}
    team = Team(tmp_path, seed, monkeypatch, files)
    project = Project.objects.get()
    for _ in range(30):
        print(team.act())
        if (chance := team.random.random()) < 0.15:
            team.index_until_killed()
        elif chance < 0.9:
            assert_all_follows(project)
    assert_all_follows(project)
    followed = whole_index()
    drop_index([project])
    refresh_index()
    assert followed == whole_index()


def story(day):
    return f"# Session 1 — Queue\n\n**Date**: 2020-01-{day:02}\n\nNotes.\n"


STORY = ".agents/sessions/001-queue.md"
WAVE = ".agents/backup/Y2020-sessions-001-001"
SEALED = f"{WAVE}/sessions/001-queue.md"
ROW = "| # | Date | Type | Title |\n|---|---|---|---|\n| 1 | 2020-02-02 | feat | Queue |\n"
SECOND = {".agents/sessions/002-next.md": "# Session 2\n\nMore.\n"}
# Each step writes files in the first clone, unless it is a function.
FAR_REACHING = {
    "an index's row dates every version of a story": [
        *({STORY: f"# Session 1\n\n{word}.\n"} for word in ("Walrus", "Quokka", "Gannet")),
        {INDEX: ROW},
    ],
    "a session leaves a day": [{STORY: story(1)}, {STORY: story(2)}],
    "a second seal supersedes the first": [
        {f"{WAVE}/INDEX.md": "Walrus.\n"},
        {f"{WAVE}/INDEX.md": "Quokka.\n"},
        Team.accept_wave,
    ],
    "a seal that no folder had goes by its path's session": [
        {SEALED: "# Session 1\n\nNotes.\n"},
        lambda team: seal_wave(
            team.ingest(),
            WAVE.rpartition("/")[2],
            {"sessions/001-queue.md": store_blobs([b"Never seen.\n"])[0]},
            ColdWave.Origin.ACCEPTED,
        ),
        {INDEX: ROW},
    ],
    "git's last version is told from the file as it is now": [
        partial(Team.commit_unseen, path="TOOLS.md", versions=["Walrus.\n"], then="Quokka.\n"),
        lambda team: ingest_history(Actor.shell(), team.ingest()),
        {"TOOLS.md": "Gannet.\n"},
    ],
    "a hot file that only git knew comes back": [
        partial(Team.commit_unseen, path=HANDOFF, versions=["Walrus.\n", "Quokka.\n"], then=None),
        lambda team: ingest_history(Actor.shell(), team.ingest()),
        {HANDOFF: "Gannet.\n"},
    ],
    "a session outdates another clone's handoff": [
        {STORY: story(1), HANDOFF: "First.\n"},
        Team.clone,
        {HANDOFF: "Second.\n"},
        lambda team: setattr(team, "root", team.roots[0]),
        SECOND,
    ],
    "another clone takes the lead": [{STORY: story(1)}, Team.clone, SECOND],
}


@pytest.mark.parametrize("name", FAR_REACHING)
def test_a_change_reaches_the_contents_that_depend_on_it(tmp_path, monkeypatch, name):
    team = Team(tmp_path, 0, monkeypatch, {"MEMORY.md": "Be brief.\n"})
    for step in FAR_REACHING[name]:
        if callable(step):
            step(team)
        else:
            write(team.root, step)
        assert_all_follows(team.ingest().project)


@contextmanager
def counting(monkeypatch):
    """Count the queries, and the rows that they give."""
    counts = {"queries": 0, "rows": 0}

    def execute(run, *arguments):
        counts["queries"] += 1
        return run(*arguments)

    def counted(name):
        def fetch(self, *arguments):
            rows = getattr(self.cursor, name)(*arguments)
            counts["rows"] += len(rows)
            return rows

        return fetch

    with monkeypatch.context() as patch, connection.execute_wrapper(execute):
        for name in ("fetchmany", "fetchall"):
            patch.setattr(CursorWrapper, name, counted(name), raising=False)
        yield counts


def work_of_a_session(checkout, add, number, monkeypatch):
    """Grow a project under the hub's eyes, and count what its session of this number then takes."""
    for earlier in range(checkout.project.sessions.count() + 1, number):
        add(checkout.root, earlier)
        if earlier % 10 == 0:
            assert not run_job(checkout, export=False).failure
    # A file that had only just changed at its last ingest is recorded again, which would depend on the clock.
    let_settle("")
    ingest_checkout(checkout)
    refresh_index()
    store_all_totals()
    add(checkout.root, number)
    let_settle("")  # or whether a stamp is stored would depend on the clock
    with counting(monkeypatch) as ingest:
        ingest_checkout(checkout)
    with counting(monkeypatch) as index:
        refresh_index()
    with counting(monkeypatch) as totals:
        store_all_totals()
    # A row to compare with each file's stat, one for each live file's kind, and two for each wave's name.
    documents, waves = checkout.documents, checkout.project.waves
    ingest["rows"] -= documents.present().count() + documents.live().count() + 2 * waves.count()
    index["rows"] -= waves.count()  # each has the head of the index, which is one passage in all those places
    return ingest, index, totals


@pytest.mark.parametrize("add", [add_session, add_log])
def test_a_new_session_takes_the_same_work_in_a_larger_project(tmp_path, monkeypatch, add):
    monkeypatch.setattr(noticing, "_MOST_STEPS_BACK", 3)  # so that the small project reaches that limit too
    checkout = ingested(tmp_path, {INDEX: numbered_sessions([])[INDEX], HISTORY: "# History\n\n"})
    small = work_of_a_session(checkout, add, 31, monkeypatch)
    assert work_of_a_session(checkout, add, 71, monkeypatch) == small


def test_a_stray_that_is_marked_after_it_was_indexed_is_filed_again(tmp_path, monkeypatch):
    checkout = ingested(tmp_path, {"memory/2020-01-01.md": "Long ago.\n"})
    write(tmp_path, {"memory/2099-01-01.md": "Far off.\n"})
    monkeypatch.setattr("memoryhub.archive.ingest.assess", lambda _: refresh_index())
    ingest_checkout(checkout)
    assess(checkout)
    assert checkout.project.sessions.get(key="2099-01-01").is_stray
    assert_all_follows(checkout.project)


def test_only_an_unbroken_run_of_notes_narrows_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "NOTES_KEPT", 3)
    monkeypatch.setattr(changes, "MOST_CONTENTS", 3)
    project = Project.objects.create(slug="shop")

    def since(generation):
        return changed_between(project.pk, generation, project.generation).contents

    for contents in ("a", "", "ab", "c"):
        note_change(project, set(contents))
    assert [since(n) for n in (None, 0, 1, 3, 4, 5)] == [None, None, set("abc"), {"c"}, set(), None]
    note_change(project, {"d"})
    assert (since(2), since(3)) == (None, set("cd"))
    note_change(project)
    assert not ChangeNote.objects.exists()
    note_change(project, {"e"})
    assert (since(5), since(6)) == (None, {"e"})
