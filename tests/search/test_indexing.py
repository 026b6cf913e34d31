import shutil
import threading

import pytest
from django.db import connection, transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.search import indexing
from memoryhub.search.filters import Filters
from memoryhub.search.indexing import drop_index, refresh_index
from memoryhub.search.models import IndexState, Occurrence, Passage, Source
from tests.projects import ingested, numbered_sessions, write
from tests.search.conftest import find, paths, texts

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"
WAVES = [f".agents/backup/Y2026-sessions-001-00{n}" for n in (1, 2, 3)]
HISTORY = "## Session 1 — Queue\n\nChose the walrus queue.\n"


def contents():
    fields = "source__path", "source__state", "start_line", "end_line", "session", "heading", "passage__text"
    return set(Occurrence.objects.values_list(*fields))


def states(answer):
    return [hit.place.source.state for hit in answer.hits]


def test_each_entry_of_a_ledger_is_a_passage_of_its_session(tmp_path):
    ingested(tmp_path, numbered_sessions([1, 2, 3]))
    refresh_index()
    rows = Occurrence.objects.filter(source__kind="index", session__isnull=False).order_by("start_line")
    assert [(row.session.key, row.passage.text[:5]) for row in rows] == [
        (f"{n}", f"| {n} |") for n in (1, 2, 3)
    ]
    result = find("History of 2").hits[0].as_json()
    assert (result["session"], result["date"], result["start_line"]) == ("2", "2026-03-03", 7)


def test_text_in_a_live_file_and_three_waves_is_one_result(tmp_path):
    ingested(tmp_path, {f"{folder}/SESSIONS_HISTORY.md": HISTORY for folder in (".agents", *WAVES)})
    (hit,) = find("walrus").hits
    assert hit.place.source.path == ".agents/SESSIONS_HISTORY.md"
    assert [place.source.path for place in hit.elsewhere] == [f"{wave}/SESSIONS_HISTORY.md" for wave in WAVES]
    in_wave = Filters(wave="Y2026-sessions-001-002")
    assert paths(find("walrus", filters=in_wave)) == [f"{WAVES[1]}/SESSIONS_HISTORY.md"]
    assert paths(find("walrus", filters=Filters(kinds=["session"]))) == []


def test_a_sealed_wave_is_searched_when_its_folder_is_gone_and_cold_matches_are_counted(tmp_path):
    project = ingested(
        tmp_path, {".agents/INDEX.md": "# Index\n", f"{WAVES[0]}/001-queue.md": HISTORY}
    ).project
    shutil.rmtree(tmp_path / WAVES[0])
    answer = find("walrus")
    assert (paths(answer), states(answer)) == ([f"{WAVES[0]}/001-queue.md"], ["current"])
    for filters in (Filters(tiers=["hot", "warm"]), Filters(without_cold_of=[project.pk])):
        answer = find("walrus", filters=filters)
        assert (answer.hits, answer.cold_matches) == ([], 1)


def test_a_word_just_written_is_found(tmp_path):
    ingested(tmp_path, {LOG: "- Began\n"})
    assert find("quokka").hits == []
    write(tmp_path, {LOG: "- Began\n- Met a quokka\n"})
    assert texts(find("quokka")) == texts(find("began")) == ["- Began\n- Met a quokka"]


def test_a_folder_that_cannot_be_read_is_still_searched_and_said_to_be_behind(tmp_path):
    ingested(tmp_path / "a", {LOG: "Met a quokka\n"})
    (tmp_path / "a").rename(tmp_path / "unmounted")
    answer = find("quokka")
    assert states(answer) == ["current"]
    assert answer.notices == ["The index may be behind for a: its folder cannot be read now."]


@pytest.mark.django_db(transaction=True)
def test_a_search_does_not_wait_for_another_writer(tmp_path):
    project = ingested(tmp_path, {LOG: "Began\n"}).project
    refresh_index()
    ingested(tmp_path, {LOG: "Began\n\n# Later\nA quokka\n"})
    locked, done = threading.Event(), threading.Event()

    def hold_the_lock():
        with transaction.atomic():
            IndexState.objects.select_for_update().get()
            locked.set()
            done.wait(30)
        connection.close()

    writer = threading.Thread(target=hold_the_lock)
    writer.start()
    locked.wait(30)
    behind = refresh_index(seconds=0.1)
    done.set()
    writer.join()
    assert behind == [project]
    assert refresh_index(seconds=10) == []


def test_overwritten_and_deleted_text_is_found_and_labelled(tmp_path):
    ingested(tmp_path, {LOG: "# A\nantelope\n# B\nbison\n", "memory/2026-03-14.md": "dingo\n"})
    (tmp_path / "memory/2026-03-14.md").unlink()
    ingested(tmp_path, {LOG: "# B\nbison\n# C\ncamel\n"})
    found = {word: states(find(word)) for word in ("antelope", "bison", "camel", "dingo")}
    assert found == {
        "antelope": ["earlier"],
        "bison": ["current"],
        "camel": ["current"],
        "dingo": ["missing"],
    }
    assert len(find("antelope dingo camel", filters=Filters(current_only=True)).hits) == 1


def test_a_log_that_repeats_itself_gives_the_note_once(tmp_path):
    note = "- Chose the walrus queue\n"
    ingested(tmp_path, {LOG: note})
    find("walrus")
    ingested(tmp_path, {LOG: note + note + "- Then lunch\n"})
    assert texts(find("walrus")) == [note.strip()]


def test_secrets_are_neither_shown_nor_searchable(tmp_path):
    ingested(tmp_path, {LOG: "The staging login. Password: hunter2Xq9zLm\n"})
    assert "hunter2" not in texts(find("staging login"))[0]
    assert find("hunter2Xq9zLm").hits == find("hunter2", mode="exact").hits == []


def test_only_what_changed_is_indexed_again(tmp_path, django_assert_num_queries):
    ingested(tmp_path, numbered_sessions(range(1, 6)))
    refresh_index()
    with django_assert_num_queries(1):
        refresh_index()
    sources, passages = (set(model.objects.values_list("pk", flat=True)) for model in (Source, Passage))
    ingested(tmp_path, numbered_sessions(range(1, 7)))
    refresh_index()
    assert Source.objects.filter(pk__in=sources).count() == 5
    assert Passage.objects.filter(pk__in=passages).count() == len(passages) == Passage.objects.count() - 4


@pytest.mark.parametrize("by", ["dropping", "a new version", "small steps"])
def test_a_rebuilt_index_is_the_same(tmp_path, monkeypatch, by):
    for files in (numbered_sessions([1, 2]), {LOG: "one\n"}, numbered_sessions([2, 3]), {LOG: "two\n"}):
        project = ingested(tmp_path, files).project
        refresh_index()
    before, old_ids = contents(), list(Passage.objects.values_list("pk", flat=True))
    if by == "a new version":
        monkeypatch.setattr(indexing, "INDEX_VERSION", indexing.INDEX_VERSION + 1)
    else:
        drop_index([project])
        assert not Passage.objects.exists()
    if by == "small steps":
        monkeypatch.setattr(indexing, "_FILES_A_BATCH", 1)
        monkeypatch.setattr(indexing, "_TRANSACTION_SECONDS", 0)
    assert texts(find("two")) == ["two"]
    assert contents() == before
    assert not Passage.objects.filter(pk__in=old_ids).exists()


def test_forgetting_a_project_empties_its_index(tmp_path):
    project = ingested(tmp_path, {LOG: "quokka\n", f"{WAVES[0]}/001-queue.md": HISTORY}).project
    assert find("quokka").hits
    forget_project(Actor.shell(), project)
    assert not Passage.objects.exists()
