"""One set of tests for both back ends: the run's database chooses."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryhub.accounts.models import User
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Role
from memoryhub.core.errors import UsageError
from memoryhub.search.engine import search
from memoryhub.search.filters import Filters
from memoryhub.search.highlight import best_lines
from memoryhub.search.periods import read_period
from memoryhub.search.terms import read_chunk
from tests.projects import ingested
from tests.search.conftest import find, paths, texts

pytestmark = pytest.mark.django_db

NOTES = [
    "验证用户身份后重跑gen-itgc后",
    "データベースを移行した",
    "데이터베이스를 옮겼다",
    "Reviewed by Müller",
    "Asked Muller again",
    "Сергей approved it",
    "The pre-edit hook ran",
    "Closed OC-41252",
    "We don't retry",
    "Moved src/a.ts",
    "Ubuntu 20.04 is too old",
    "Founded in 2004",
    "The NEAR operator",
    "zx00841",
    "Les tests corrigés passent, et l'œuvre est déployée",
    "Renamed ApiKeyPool",
    "Set retry_budget to five",
    "The AI broke CI",
    "Cafe\u0301 opened",
]


@pytest.fixture
def notes(tmp_path):
    return ingested(
        tmp_path, {f"memory/2026-03-{day:02}.md": f"{note}\n" for day, note in enumerate(NOTES, 1)}
    )


@pytest.mark.parametrize(
    "asked",
    [
        {"用户身份": 0, "用户": 0, "itgc": 0, "跑": 0, "データベース": 1, "ﾃﾞｰﾀ": 1, "데이터베이스": 2},
        {"сергей": 5, "СЕРГЕЙ": 5, "café": 18, "oeuvre deployee": 14, "corriger": 14, "approving": 5},
        {
            "pre-edit": 6,
            "preedit": 6,
            "OC-41252": 7,
            "41252": 7,
            "don't": 8,
            "don’t": 8,
            "src/a.ts": 9,
            "a.ts": 9,
        },
        {"20.04": 10, "2004": 11, "NEAR": 12, "why zx00841 banana": 13, "what about the AI": 17},
        {"api key pool": 15, "api_key_pool": 15, "apikeypool": 15, "retryBudget": 16},
    ],
)
def test_stored_terms_rank_first(notes, asked):
    assert {query: texts(find(query))[:1] for query in asked} == {
        query: [NOTES[n]] for query, n in asked.items()
    }


def test_a_word_in_colour_codes_is_found(tmp_path):
    ingested(tmp_path, {"memory/2026-03-01.md": "\x1b[31mfatal\x1b[0m\n"})
    assert texts(find("fatal")) == ["fatal"]


def test_accents_do_not_matter_either_way(notes):
    assert set(texts(find("Muller"))) == set(texts(find("Müller"))) == {NOTES[3], NOTES[4]}


@pytest.mark.parametrize("mode", ["keyword", "exact"])
def test_no_query_is_a_syntax_error(notes, mode):
    for query in [
        '"',
        "???",
        "",
        " ",
        "*",
        "%",
        "\\",
        "(",
        "q:*",
        "' & !",
        "\0",
        "\udc80",
        "🙂",
        "x" * 999,
        "__",
    ]:
        assert find(query, mode=mode, typing=True).notices == ["Nothing matches."], query
    assert texts(find('"NEAR(operator AND -', typing=True))[0] == NOTES[12]
    assert find(" ".join(f"w{n}" for n in range(200))).hits == []


def test_a_query_past_the_limit_is_refused(notes):
    with pytest.raises(UsageError, match="at most 1,000"):
        find("a" * 1_001)


def test_a_match_on_a_small_part_of_the_question_is_weak(notes):
    answer = find("old recipes for sourdough bread")
    assert [hit.weak for hit in answer.hits] == [True]
    assert answer.notices == ["Nothing matches well. These are weak matches."]
    assert find("is ubuntu too old?").notices == find("why zx00841 banana").notices == []
    assert find("what did we decide about Ubuntu?").notices == []
    assert find("qu'a-t-on décidé pour Ubuntu ?").notices == []


def test_filters_that_leave_nothing_are_named_as_the_cause(notes):
    answer = find("ubuntu", filters=Filters(wave="mistyped"))
    assert answer.notices == ["Nothing matches.", "The filters leave no passage to search."]


def test_the_last_word_may_be_unfinished_while_typing(notes):
    assert texts(find("ubun")) == []
    assert texts(find("ubun", typing=True)) == [NOTES[10]]
    assert texts(find("reviewin", typing=True)) == [NOTES[3]]
    assert texts(find("ubun ", typing=True)) == []


def test_exact_text_is_as_grep_finds_it(notes):
    assert texts(find("c/a.t", mode="exact")) == [NOTES[9]]
    assert texts(find("Müller", mode="exact")) == [NOTES[3]]
    assert texts(find("ubuntu", mode="exact")) == []
    assert find("e", mode="exact", limit=2).has_more


def test_matching_words_are_marked(notes):
    def marked(query, **options):
        answer = find(query, **options)
        (line,) = best_lines(answer.hits[0], answer, 3)
        return "".join(f"[{text}]" if matches else text for text, matches in line.pieces)

    assert marked("用户身份 itgc") == "验证[用户身份]后重跑gen-[itgc]后"
    assert marked("corriger un test") == "Les [tests] [corrigés] passent, et l'œuvre est déployée"
    assert marked("c/a.t", mode="exact") == "Moved sr[c/a.t]s"


def test_a_long_line_is_shown_around_its_match(tmp_path):
    ingested(tmp_path, {"memory/2026-03-01.md": "filler " * 100 + "needle " + "filler " * 60})
    answer = find("needle")
    (line,) = best_lines(answer.hits[0], answer, 3)
    assert ("needle", True) in line.pieces
    assert line.text[0] == line.text[-1] == "…"


def test_a_passage_is_found_by_the_titles_above_it(tmp_path):
    ingested(
        tmp_path,
        {"memory/2026-03-01.md": "# Billing\n\nIntro.\n\n## Result\n\nFixed.\n\n# Login\n\nFixed.\n"},
    )
    assert texts(find("billing fixed"))[0] == "## Result\n\nFixed."


def test_dates_filter_and_favour(tmp_path):
    today = ingested(tmp_path, {"memory/2020-01-01.md": "Deployed, deployed.\n"}).project.today()
    yesterday = f"memory/{today - timedelta(1)}.md"
    ingested(tmp_path, {yesterday: "Deployed the site and went home.\n", f"memory/{today}.md": "Slept.\n"})
    assert paths(find("deployed"))[0] == "memory/2020-01-01.md"
    assert paths(find("what was deployed yesterday?"))[0] == yesterday
    assert paths(find("what did we do yesterday?")) == [yesterday]
    assert find("what did we do yesterday?").notices == []
    assert paths(find("deployed", filters=Filters(period=read_period("yesterday", today)))) == [yesterday]
    assert paths(find("deployed", filters=Filters(tiers=["hot"]))) == [yesterday]


def test_results_are_limited_to_the_actors_projects(tmp_path):
    own, other = (
        ingested(tmp_path / name, {"memory/2026-03-01.md": f"Plan {name}\n"}).project for name in "ab"
    )
    reader = User.objects.create(username="reader")
    own.memberships.create(user=reader, role=Role.READER)
    for mode in ("keyword", "exact"):
        assert texts(search(Actor(reader), "Plan", mode=mode)) == ["Plan a"]
        assert texts(search(Actor(reader), "Plan", mode=mode, projects=[other])) == []
    assert texts(find("plan", projects=[other])) == ["Plan b"]


@given(
    st.text("ab1Z-_./`(),:;", max_size=12)
    | st.from_regex(r"`?[a-c1]{1,3}([-_./][a-c1]{1,3})+`?", fullmatch=True)
)
def test_the_short_ways_through_a_chunk_give_the_terms_of_the_long_one(chunk):
    assert read_chunk(chunk) == read_chunk(f'"{chunk}"')
