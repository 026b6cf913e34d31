"""Each machine's files of the index: derived, shared between processes, and free of what was removed."""

import json
import math
import os
import shutil
import subprocess
import time
from datetime import date, timedelta

import pytest
import tantivy
from django.conf import settings

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.search import indexing, keyword_files, mirror
from memoryhub.search.filters import Filters
from memoryhub.search.indexing import refresh_index
from memoryhub.search.keyword_files import follow_keywords, keyword_mirrors
from memoryhub.search.keywords import open_keywords
from memoryhub.search.mirror import index_folder, read_stamps
from tests.projects import ingested, write
from tests.search.conftest import find, texts
from tests.support.index import await_idle_index, is_in_keywords

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"
NOTES = {f"memory/2026-03-0{day}.md": f"Met quokka number {day}.\n" for day in range(1, 8)}


def files(pattern):
    return sorted(index_folder().rglob(pattern))


def indexed(word):
    return is_in_keywords(settings.DATA_FOLDER, word)


def overwrite(path):
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size // 3)
        file.write(b"\xff" * (size // 3))


def of_another_version(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": "0"}))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": overwrite,
}


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize(
    "pattern", ["*.idx", "*.term", "*.fast", "meta.json", "manifest.json", ".managed.json"]
)
def test_a_damaged_index_is_built_again(tmp_path, pattern, how):
    ingested(tmp_path, NOTES)
    before = texts(find("quokka"))
    await_idle_index()
    DAMAGE[how](files(pattern)[0])
    ingested(tmp_path, {LOG: "A walrus\n"})
    answer = find("quokka")
    assert (texts(answer), answer.caveats, texts(find("walrus"))) == (before, [], ["A walrus"])


@pytest.mark.parametrize("how", DAMAGE)
def test_so_are_damaged_signs(tmp_path, embed, how):
    ingested(tmp_path, {LOG: "Lunch was pizza.\n", **NOTES})
    embed()
    for path in files("*.npy"):
        assert texts(find("italian food", mode="hybrid"))[:1] == ["Lunch was pizza."]
        DAMAGE[how](files(f"*{''.join(path.suffixes)}")[0])
    assert texts(find("italian food", mode="hybrid"))[:1] == ["Lunch was pizza."]


@pytest.mark.parametrize("loss", [lambda path: shutil.rmtree(index_folder()), of_another_version])
def test_and_one_that_is_missing_or_of_another_version(tmp_path, loss):
    ingested(tmp_path, NOTES)
    before, segments = texts(find("quokka")), files("*.idx")
    loss(files("manifest.json")[0])
    assert texts(find("quokka")) == before
    assert not set(segments) & set(files("*.idx"))


@pytest.mark.parametrize("at", ["_document", "seal"])
def test_a_writer_that_died_is_caught_up_with(tmp_path, monkeypatch, at):
    ingested(tmp_path, NOTES)
    refresh_index()
    ingested(tmp_path, {LOG: "The eighth quokka\n"})

    def die(*args, **kwargs):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(mirror.Mirror if at == "seal" else keyword_files, at, die)
        refresh_index()
    assert len(find("quokka").hits) == 8
    assert [index.size for index in open_keywords(read_stamps())[0].values()] == [8]


def test_a_first_reading_resumes_and_misses_no_change(tmp_path, monkeypatch):
    project = ingested(tmp_path, NOTES).project
    refresh_index()
    shutil.rmtree(index_folder())
    monkeypatch.setattr(keyword_files, "IDS_A_QUERY", 2)
    (folder,), (stamps,) = keyword_mirrors(read_stamps()), read_stamps()
    with folder.writing(math.inf):
        assert not keyword_files._catch_up(folder, stamps, deadline=0)
    indexes, behind = open_keywords([stamps])
    assert (indexes[project.pk].size, behind) == (2, [project.pk])
    for path in list(NOTES)[::6]:
        (tmp_path / path).unlink()
    ingested(tmp_path, {LOG: "The eighth quokka\n"})
    assert len(find("quokka", filters=Filters(current_only=True)).hits) == 6
    assert len(find("quokka", filters=Filters(past_only=True)).hits) == 2


def test_only_what_changed_is_written(tmp_path, monkeypatch):
    ledger = "".join(f"## Session {n} — Topic\n\nDid thing {n}.\n\n" for n in range(1, 30))
    ingested(tmp_path, {".agents/SESSIONS_HISTORY.md": ledger})
    refresh_index()
    written, document = [], keyword_files._document
    monkeypatch.setattr(keyword_files, "_document", lambda *row: written.append(row[2]) or document(*row))
    ingested(tmp_path, {".agents/SESSIONS_HISTORY.md": f"{ledger}## Session 30 — Topic\n\nA quokka.\n"})
    refresh_index()
    assert written == ["## Session 30 — Topic\n\nA quokka."]


@pytest.mark.parametrize("changes_kept", [200, 1])
def test_another_machine_follows_the_database(tmp_path, settings, monkeypatch, changes_kept):
    monkeypatch.setattr(indexing, "_CHANGES_KEPT", changes_kept)
    here, there = settings.DATA_FOLDER, tmp_path / "there"
    there.mkdir()
    ingested(tmp_path / "p", {LOG: "- Began\n"})
    refresh_index()
    settings.DATA_FOLDER = there
    follow_keywords(read_stamps(), math.inf)
    settings.DATA_FOLDER = here
    for notes in ({LOG: "- Began\n- A walrus\n"}, NOTES, {LOG: "- Began\n- A walrus\n- A yak\n"}):
        ingested(tmp_path / "p", notes)
        refresh_index()
    expected = find("walrus quokka began").as_json()
    settings.DATA_FOLDER = there
    assert open_keywords(read_stamps())[1]
    assert find("walrus quokka began").as_json() == expected


def test_a_search_says_so_while_another_process_writes_the_files(tmp_path):
    project = ingested(tmp_path, NOTES).project
    refresh_index()
    ingested(tmp_path, {LOG: "A walrus\n"})
    with keyword_mirrors(read_stamps())[0].writing(math.inf):
        assert refresh_index(seconds=0.5) == [project]
        answer = find("quokka walrus", hurry=True)
    assert (len(answer.hits), "behind" in answer.caveats[0]) == (7, True)
    assert len(find("quokka walrus").hits) == 8


def test_the_files_hold_no_secret_and_are_their_owners_alone(tmp_path):
    ingested(tmp_path, {LOG: "The staging login. Password: hunter2xq9zlm\n"})
    refresh_index()
    assert indexed("login")
    assert not indexed("hunter2xq9zlm")
    assert index_folder().stat().st_mode & 0o077 == 0


@pytest.mark.django_db(transaction=True)
def test_a_forgotten_project_leaves_no_file_on_any_machine(tmp_path, settings):
    project = ingested(tmp_path / "a", NOTES).project
    ingested(tmp_path / "b", {LOG: "A walrus\n"})
    refresh_index()
    there = shutil.copytree(index_folder(), tmp_path / "there/index").parent
    forget_project(Actor.shell(), project)
    assert (indexed("quokka"), indexed("walrus")) == (False, True)
    settings.DATA_FOLDER = there
    assert indexed("quokka")
    assert find("quokka").hits == []
    assert (indexed("quokka"), indexed("walrus")) == (False, True)


def test_a_service_with_nowhere_to_write_still_searches(tmp_path):
    (tmp_path / "file").touch()
    ingested(tmp_path / "p", NOTES)
    settings.DATA_FOLDER, usual = tmp_path / "file/hub", settings.DATA_FOLDER
    try:
        assert len(find("quokka").hits) == 7
    finally:
        settings.DATA_FOLDER = usual


def test_commands_share_the_index_and_catch_up_after_a_kill(hub, tmp_path):
    root = write(tmp_path / "p", NOTES)
    hub.run("ingest", root)
    for round in range(3):
        write(root, {f"memory/2026-04-0{round + 1}.md": f"Quokka of round {round}.\n"})
        if round == 1:
            shutil.rmtree(hub.home / "index")
        commands = [("search", "quokka", "--keyword", "--json", "--limit", 20)] * 3 + [("ingest",)]
        *searches, ingest = (
            subprocess.Popen(hub.command(*each), env=hub.environment(), stdout=subprocess.PIPE)
            for each in commands
        )
        time.sleep(0.4 * (round + 1))
        ingest.kill()
        ingest.communicate()
        for search in searches:
            answer = json.loads(search.communicate()[0])
            assert len(answer["results"]) == 8 + round or "behind" in answer["notices"][0]
    answer = hub.json("search", "quokka", "--keyword", "--limit", 20)
    assert (len(answer["results"]), answer["notices"]) == (10, [])


def test_a_large_ingest_with_its_second_process_indexes_each_passage_once(hub, tmp_path):
    days = [date(2024, 1, 1) + timedelta(number) for number in range(600)]
    root = write(tmp_path / "p", {f"memory/{day}.md": f"A quokka on {day}.\n" for day in days})
    assert hub.run("ingest", root).stderr == ""
    (meta,) = hub.home.rglob("meta.json")
    assert tantivy.Index.open(str(meta.parent)).searcher().num_docs == len(days)
    assert hub.json("search", "quokka", "--exact")["total"]["lines"] == len(days)
