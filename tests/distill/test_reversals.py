"""The reversals of entries are read by the background work, and pages show what is stored."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.core.management import call_command
from django.db import connection

from memoryhub.archive.access import Actor
from memoryhub.archive.background import background
from memoryhub.archive.claims import claim
from memoryhub.distill.entries.lifecycle import edit_entry
from memoryhub.distill.models import LaterReading
from memoryhub.distill.recheck import reading
from memoryhub.distill.recheck.listing import Rechecks
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.review import ranking
from memoryhub.distill.review.ranking import is_desk_behind, refresh_desk
from memoryhub.search.indexing import drop_index, refresh_index
from tests.distill.desk import draft, remember, root_of
from tests.projects import ingested
from tests.web.browsing import client_of

PACKED = "Pack the nightly bundle with brotli."
DROPPED = "Removed the brotli step, since the mirror takes any size."
QUEUED = "Queue the invoices in Redis."
UNQUEUED = "We no longer queue the invoices in Redis."


@pytest.fixture
def project(db, tmp_path):
    filler = "".join(f"# Chore {number}\n\nSwept room {number}.\n\n" for number in range(400))
    files = {"memory/2026-03-01.md": filler, "memory/2026-03-02.md": f"{PACKED}\n\n{QUEUED}\n"}
    return ingested(tmp_path / "shop", files).project


@pytest.fixture
def read(monkeypatch):
    """The texts for which sessions are read, as that happens."""
    texts, read_later = [], reading.read_later

    def spy(moments, indexes):
        texts.extend(subject.text for subject in moments)
        return read_later(moments, indexes)

    monkeypatch.setattr(reading, "read_later", spy)
    return texts


def log(project, day, text):
    path = f"memory/2026-03-{day:02}.md"
    if text is None:
        (root_of(project) / path).unlink(missing_ok=True)
    ingested(root_of(project), {} if text is None else {path: text})


def stored():
    found = Rechecks(ActiveMemory(Actor.shell())).everywhere()
    return {each.entry.text: sorted(doubt.later.text for doubt in each.doubts) for each in found}


def test_an_entry_is_read_for_again_only_when_a_change_bears_on_it(project, read):
    remember(PACKED, project)
    remember(QUEUED, project)

    def after(day, text):
        read.clear()
        log(project, day, text)
        refresh_desk()
        return stored(), sorted(read)

    assert after(3, "Lunch was pizza.") == ({}, [PACKED, QUEUED])
    assert after(4, "The nightly bundle took a minute to pack.") == ({}, [])
    assert after(5, DROPPED) == ({PACKED: [DROPPED]}, [PACKED])
    assert after(6, "The printer jammed.") == ({PACKED: [DROPPED]}, [])
    assert after(7, PACKED) == ({}, [PACKED])
    assert after(7, None) == ({PACKED: [DROPPED]}, [PACKED])
    assert after(5, None) == ({}, [PACKED])


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_reversals_are_those_of_a_first_reading(project, seed):
    remember(PACKED, project)
    remember(QUEUED, project)
    chance, seen = random.Random(seed), set()
    for _ in range(12):
        said = chance.sample([PACKED, DROPPED, QUEUED, UNQUEUED, "Lunch was late."], chance.randint(0, 2))
        log(project, chance.randint(3, 6), "\n\n".join(said) or None)
        refresh_desk()
        kept = stored()
        LaterReading.objects.all().delete()
        refresh_desk()
        assert kept == stored()
        seen.update(kept)
    assert seen


def test_a_page_reads_no_session_and_says_when_some_are_unread(project, owner, read, monkeypatch):
    def shown():
        """Whether the page asks again, whether it says why, and its evidence."""
        page = client_of(owner.user).get("/projects/shop/memory/").text
        notice = re.search(r'<p class="notice behind"[^>]*>', page)
        is_said = bool(notice) and "hidden" not in notice[0]
        return bool(notice), is_said, [text for text in (DROPPED, UNQUEUED) if text in page]

    log(project, 5, DROPPED)
    refresh_desk()
    entry = remember(PACKED, project)
    assert (shown(), read) == ((True, False, []), [])
    with monkeypatch.context() as patch:
        patch.setattr(background, "wake_worker", None)
        assert shown() == (True, True, [])
    refresh_desk()
    assert shown() == (False, False, [DROPPED])

    # What was found for the former wording is no evidence against this one.
    edit_entry(owner, entry, draft(QUEUED, project), entry.version)
    assert shown() == (True, False, [])
    refresh_desk()
    assert shown() == (False, False, [])

    log(project, 6, UNQUEUED)
    assert shown() == (True, True, [])
    refresh_index()
    assert shown() == (True, True, [])
    refresh_desk()
    assert shown() == (False, False, [UNQUEUED])


def test_a_sentence_that_has_left_its_file_is_not_shown_meanwhile(project):
    remember(PACKED, project)
    log(project, 5, DROPPED)
    refresh_desk()
    log(project, 5, "Lunch was late.")
    refresh_index()
    assert stored() == {}


def test_no_text_is_stored_and_all_goes_with_the_index(project):
    remember(PACKED, project)
    log(project, 5, DROPPED)
    refresh_desk()
    assert stored() == {PACKED: [DROPPED]}
    assert "brotli" not in str(LaterReading.objects.values().get())
    drop_index([project])
    assert not LaterReading.objects.exists()


def test_a_new_entry_does_not_wait_for_a_long_ranking(project, monkeypatch):
    log(project, 5, DROPPED)
    found, rank_some = [], ranking.rank_some

    def rank_meanwhile(project_id):
        found.append(stored())
        if len(found) == 1:
            remember(PACKED, project)
        return len(found) == 1 or rank_some(project_id)

    monkeypatch.setattr(ranking, "rank_some", rank_meanwhile)
    refresh_desk()
    assert found[:2] == [{}, {PACKED: [DROPPED]}]


def test_status_reads_for_itself(project, capsys):
    remember(PACKED, project)
    log(project, 5, DROPPED)
    call_command("status")
    out, errors = capsys.readouterr()
    assert (DROPPED in out, errors) == (True, "")


def test_a_project_that_another_worker_reads_is_left_to_it(project, read):
    remember(PACKED, project)
    held = ExitStack()
    with ThreadPoolExecutor(1) as other:
        other.submit(held.callback, lambda: connection.close())
        assert other.submit(held.enter_context, claim(f"reversals-{project.pk}")).result()
        refresh_desk()
        other.submit(held.close)
    assert (read, is_desk_behind([project])) == ([], True)
    refresh_desk()
    assert (read, is_desk_behind([project])) == ([PACKED], False)
