"""A search ranks only what it fetched. So here there are more matches than are fetched, and nothing hides."""

from datetime import date, timedelta

import pytest

from memoryhub.archive.access import Actor
from memoryhub.search import retrieval
from memoryhub.search.engine import search
from memoryhub.search.filters import Filters
from memoryhub.search.periods import Period
from tests.projects import ingested
from tests.search.conftest import find, paths, texts

pytestmark = pytest.mark.django_db

WAVE = "Y2026-sessions-001-001"
FAINT = "After a long day of many other things, and much talk about nothing, somebody cleared the cache."
DAYS = [date(2025, 1, 1) + timedelta(days) for days in range(40)]
CROWD = {f"memory/{day}.md": f"The cache, the cache: cache {number}.\n" for number, day in enumerate(DAYS)}
modes = pytest.mark.parametrize("mode", ["keyword", "hybrid"])


@pytest.fixture(autouse=True)
def small_pools(monkeypatch):
    monkeypatch.setattr(retrieval, "POOL", 5)
    monkeypatch.setattr(retrieval, "_LEFT_OUT_POOL", 3)
    monkeypatch.setattr("memoryhub.search.parallel._MANY_PASSAGES", 0)
    # Or a wider fetch would make up for what the first one missed.
    monkeypatch.setattr(retrieval, "MAX_RESULTS", 5)


@pytest.fixture
def ready(request, mode):
    return request.getfixturevalue("embed") if mode == "hybrid" else lambda: None


@modes
@pytest.mark.parametrize(
    ("path", "filters"),
    [
        (f".agents/backup/{WAVE}/001-a.md", Filters(wave=WAVE)),
        (f".agents/backup/{WAVE}/001-a.md", Filters(tiers=["cold"], kinds=["session"])),
        ("memory/2024-06-01.md", Filters(period=Period(date(2024, 6, 1), date(2024, 6, 1)))),
    ],
)
def test_a_filter_is_applied_before_the_best_are_taken(tmp_path, ready, mode, path, filters):
    ingested(tmp_path, {**CROWD, path: FAINT})
    ready()
    assert paths(find("cache" if mode == "keyword" else "caching layer", mode=mode, filters=filters)) == [
        path
    ]


def test_and_so_it_is_to_the_nearest_in_meaning_as_text_moves(tmp_path, embed):
    meals = {path: f"An Italian dish, no. {number}.\n" for number, path in enumerate(CROWD)}
    ingested(tmp_path, {**meals, "memory/2024-06-01.md": "Lunch was pizza."})
    embed()
    past = Filters(past_only=True)
    assert not find("italian food", mode="hybrid", filters=past).hits
    (tmp_path / "memory/2024-06-01.md").unlink()
    assert texts(find("italian food", mode="hybrid", filters=past)) == ["Lunch was pizza."]


@modes
def test_other_projects_take_no_place_and_move_no_score(tmp_path, ready, mode):
    own = ingested(tmp_path / "own", {"memory/2025-01-01.md": FAINT, "MEMORY.md": "A long cache."}).project
    ready()
    alone = find("long cache", mode=mode).as_json()
    ingested(tmp_path / "other", CROWD)
    ready()
    assert search(Actor.shell(), "long cache", projects=[own], mode=mode).as_json() == alone


def test_one_text_in_many_places_takes_one_place(tmp_path):
    ingested(tmp_path, {**dict.fromkeys(CROWD, "Cache: none.\n"), "MEMORY.md": FAINT})
    assert texts(find("cache")) == ["Cache: none.", FAINT]


def test_the_newest_good_match_comes_first_however_faint(tmp_path):
    ingested(tmp_path, {**CROWD, "memory/2025-06-01.md": FAINT, "memory/2025-07-01.md": "Lunch."})
    assert paths(find("cache", sort="date", limit=3)) == ["memory/2025-06-01.md", *list(CROWD)[:-3:-1]]


@pytest.mark.parametrize("question", ["the cache on 2024-06-01", "what did we do on 2024-06-01?"])
def test_a_date_in_the_question_finds_its_day(tmp_path, question):
    ingested(tmp_path, {**CROWD, "memory/2024-06-01.md": FAINT})
    assert texts(find(question))[0] == FAINT


@pytest.mark.parametrize("ranked", [0, 2_000])
def test_all_that_a_filter_only_just_keeps_out_is_counted(tmp_path, monkeypatch, ranked):
    monkeypatch.setattr(retrieval, "_LEFT_OUT_RANKED", ranked)
    sealed = {f".agents/backup/{WAVE}/{n:03}-a.md": f"The cache of {n}.\n" for n in range(1, 21)}
    ingested(tmp_path, {**sealed, "MEMORY.md": FAINT, f".agents/backup/{WAVE}/099-a.md": FAINT})
    assert find("cache", filters=Filters(tiers=["hot"])).cold_matches == 20
    assert find("cache", filters=Filters(period=Period(DAYS[0], DAYS[1]))).undated_matches == 21


def test_pages_follow_each_other_to_the_last_match(tmp_path, monkeypatch):
    monkeypatch.setattr(retrieval, "MAX_RESULTS", 500)
    ingested(tmp_path, CROWD)
    pages = [find("cache", limit=4, offset=offset) for offset in range(0, 40, 4)]
    assert [path for page in pages for path in paths(page)] == paths(find("cache", limit=40))
    assert {path for page in pages for path in paths(page)} == set(CROWD)
    assert [page.has_more for page in pages] == [True] * 9 + [False]


def test_a_session_that_is_dated_anew_is_filed_anew(tmp_path):
    index = "| # | Date | Subject |\n|---|---|---|\n| 1 | {} | Queue |\n"
    story = {".agents/sessions/001-queue.md": "# Session 1\n\nA walrus.\n"}
    march, april = (Filters(period=Period(date(2026, n, 1), date(2026, n, 28))) for n in (3, 4))
    ingested(tmp_path, {".agents/INDEX.md": index.format("2026-03-02"), **story})
    assert [len(find("walrus", filters=each).hits) for each in (march, april)] == [1, 0]
    ingested(tmp_path, {".agents/INDEX.md": index.format("2026-04-02")})
    assert [len(find("walrus", filters=each).hits) for each in (march, april)] == [0, 1]


@pytest.mark.parametrize(
    "phrase",
    [
        "ache",
        "é-cache",
        "écach",
        "Cache_key中",
        "key中文abc",
        "x" * 60,
        "ab" * 30 + " end",
        "v1.234 ",
        " The",
    ],
)
def test_the_index_hides_nothing_from_exact_search(tmp_path, phrase):
    text = f"Un é-cache, précaché. myCache_key中文abc {'x' * 90} {'ab' * 50} end v1.234 The end"
    ingested(tmp_path, {"MEMORY.md": text})
    assert (
        texts(find(phrase, mode="exact"))
        == texts(find(phrase.upper(), mode="exact", ignore_case=True))
        == [text]
    )
