from datetime import date

import pytest

from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Session
from memoryhub.archive.reading import shown_lines
from memoryhub.archive.sessions import angles_of
from tests.projects import commit_all, git, ingested, numbered_sessions, write

pytestmark = pytest.mark.django_db


def angles(key):
    firsts = [copies[0] for copies in angles_of(Session.objects.get(key=key))]
    return [
        (part.document.kind, "\n".join(shown_lines(part.blob)[part.start_line - 1 : part.end_line]))
        for part in firsts
    ]


def test_a_session_gathers_its_four_angles(tmp_path):
    ingested(tmp_path, numbered_sessions([7, 8]))
    session = Session.objects.get(number=7)
    assert (session.date, session.type, session.title) == (date(2026, 3, 8), "feat", "work 7")
    assert [kind for kind, _ in angles("7")] == ["index", "history", "session", "tasks"]


def test_parts_follow_their_lines_when_a_ledger_grows(tmp_path):
    ingested(tmp_path, numbered_sessions([7]))
    before, pk = angles("7"), Session.objects.get().pk
    ingested(tmp_path, numbered_sessions([9, 8, 7]))
    assert angles("7") == before
    assert Session.objects.get(key="7").pk == pk


def test_a_corrected_row_replaces_the_old_one(tmp_path):
    files = numbered_sessions([7])
    ingested(tmp_path, files)
    ingested(tmp_path, {".agents/INDEX.md": files[".agents/INDEX.md"].replace("work 7", "better title")})
    assert Session.objects.get().title == "better title"
    assert len(angles("7")) == 4


def test_a_row_that_an_agent_dropped_is_still_shown(tmp_path):
    ingested(tmp_path, numbered_sessions([7, 8]))
    ingested(tmp_path, numbered_sessions([8]))
    assert angles("7")[0] == ("index", "| 7 | 2026-03-08 | feat | work 7 |")
    assert Session.objects.get(key="7").tier == "warm"


def test_a_day_is_one_session_however_many_files_it_has(tmp_path):
    names = ["2026-03-13", "2026-03-13-api", "2026-03-13-b", "archive/2025-01-01", "README"]
    ingested(tmp_path, {f"memory/{name}.md": f"notes in {name}" for name in names})
    assert [(each.key, each.parts.count()) for each in Session.objects.all()] == [
        ("2026-03-13", 3),
        ("2025-01-01", 1),
    ]


def test_bis_is_a_session_of_its_own_and_a_tools_log_is_not(tmp_path):
    names = ["13-a.md", "13bis-b.md", "session-13-output.log"]
    ingested(tmp_path, {f".agents/sessions/{name}": name for name in names})
    assert [(each.key, each.number, each.parts.count()) for each in Session.objects.all()] == [
        ("13bis", 13, 1),
        ("13", 13, 2),
    ]


def test_two_branches_may_each_have_a_session_76(tmp_path):
    commit_all(write(tmp_path, numbered_sessions([75])))
    for topic in ("login", "billing"):
        git(tmp_path, "switch", "-c", topic, "main")
        commit_all(write(tmp_path, numbered_sessions([76], topic)))
        ingested(tmp_path)
    assert dict(Session.objects.filter(number=76).values_list("key", "title")) == {
        "76": "login 76",
        "76.2": "billing 76",
    }
    assert angles("76.2")[0] == ("index", "| 76 | 2026-03-21 | feat | billing 76 |")


def test_a_clone_that_is_behind_adds_no_sessions(tmp_path):
    commit_all(write(tmp_path / "app", numbered_sessions([1, 2])))
    git(tmp_path / "app", "remote", "add", "origin", "git@example.org:team/app.git")
    git(tmp_path / "app", "worktree", "add", "../behind")
    ingested(tmp_path / "app", numbered_sessions([1, 2, 3]))
    ingested(tmp_path / "behind")
    assert [each.key for each in Session.objects.all()] == ["3", "2", "1"]
    assert len(angles("1")) == 4


def test_a_new_session_takes_as_many_queries_in_a_large_archive(tmp_path, django_assert_max_num_queries):
    counts = []
    for size in (3, 40):
        checkout = ingested(tmp_path / str(size), numbered_sessions(range(1, size)))
        write(checkout.root, numbered_sessions(range(1, size + 1)))
        with django_assert_max_num_queries(60) as captured:
            ingest_checkout(checkout)
        counts.append(len(captured))
    assert counts[1] <= counts[0] + 2
