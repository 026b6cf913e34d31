"""What later sessions said on a subject, and results by date."""

import html
import re

import pytest
from django.core.management import call_command

from memoryhub.agents.operations.searching import search as search_as_agent
from memoryhub.archive.access import Actor
from memoryhub.search.follow_ups import with_later
from memoryhub.search.reversals import Bearing, Statement, may_reverse_or_repeat
from memoryhub.search.sentences import sentences_in
from memoryhub.search.subjects import subject_words
from tests.projects import ingested
from tests.search.conftest import find, paths
from tests.web.browsing import client_of, owner_client, person

PACKED = "Pack the nightly bundle with brotli before the upload."
DROPPED = "Removed the brotli step, since the mirror takes any size."
DAYS = {
    "memory/2026-03-02.md": f"# Monday\n\n- {PACKED}\n- Use brotli level 9; stop at the first error.\n",
    "memory/2026-03-05.md": f"# Thursday\n\n- {DROPPED}\n",
    "memory/2026-03-09.md": "# Monday\n\n- The printer stopped, so we are using the one upstairs.\n",
}


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


def reverses(statement, sentence):
    compared = Statement(statement, dict.fromkeys(subject_words(statement), 0.8)).compare(sentence)
    return bool(compared) and compared[0] is Bearing.REVERSES


@pytest.mark.parametrize(
    ("statement", "sentence"),
    [
        (PACKED, DROPPED),
        (PACKED, "We stopped using brotli."),
        (PACKED, "We no longer pack the bundle."),
        (PACKED, "Brotli is no longer needed."),
        (PACKED, "Brotli was dropped in favour of plain tar."),
        (PACKED, "Reversed the earlier decision to pack the bundle with brotli."),
        (PACKED, "Decision: drop brotli altogether."),
        (PACKED, "The bundle now goes up raw instead of with brotli."),
        (PACKED, "We do not use brotli any more."),
        ("Keep sessions in Redis.", "Replaced Redis with Valkey."),
        ("Keep sessions in Redis.", "Switched from Redis to Valkey."),
        ("Keep sessions in Redis.", "Moved sessions from Redis to the database."),
        ("Keep sessions in Redis.", "Switched to Valkey from Redis."),
        ("Keep sessions in Redis.", "Sessions are no longer in Redis."),
        ("Use Redis for the session cache.", "Migrated the session cache to Valkey."),
        ("The upload timeout is 30 seconds.", "Raised the upload timeout from 30 to 90 seconds."),
        ("Run `scripts/seed.sh` first.", "`seed.sh` - removed."),
        ("Never use Lombok.", "We now use Lombok in the new modules."),
        ("Compresser le paquet avec brotli.", "Suppression de brotli dans la chaîne."),
        ("Compresser le paquet avec brotli.", "Brotli a été remplacé par tar."),
        ("Compresser le paquet avec brotli.", "On n'utilise plus brotli."),
        ("Sitzungen liegen in Redis.", "Redis wurde durch Valkey ersetzt."),
        ("会话保存在 Redis", "移除 Redis，改用 Valkey"),
    ],
)
def test_a_reversal_is_read(statement, sentence):
    assert reverses(statement, sentence)
    assert may_reverse_or_repeat(sentence, statement)


@pytest.mark.parametrize(
    ("statement", "sentence"),
    [
        (PACKED, "Replaced gzip with brotli for the nightly bundle."),
        (PACKED, "The bundle is packed with brotli instead of gzip."),
        (PACKED, "Never remove brotli."),
        (PACKED, "Brotli was not removed."),
        (PACKED, "[ ] Remove brotli"),
        (PACKED, "Brotli could be dropped one day."),
        (PACKED, "Removed a duplicate brotli call."),
        (PACKED, "Removed brotli-utils."),
        (PACKED, "The upload no longer hangs."),
        (PACKED, "The cleaner removes brotli files after the upload."),
        (PACKED, "By mistake the job ran gzip instead of brotli on the bundle."),
        ("Each edge is drawn twice.", "The loader reports four reversed edges, each drawn twice."),
        (PACKED, "Reverted brotli to 1.0.9."),
        (PACKED, "The brotli bundle is no longer corrupted."),
        ("Routes live in `main.py`.", "`main.py` dropped from 900 to 700 lines."),
        ("The Export button has an icon.", "Changed the Export button to open a dialog."),
        (PACKED, "Ran `make drop brotli`."),
        ("Never use Lombok.", "Removed Lombok."),
        ("Lombok breaks the incremental build.", "Removed Lombok."),
        ("Use Valkey instead of Redis.", "Dropped Redis."),
        ("Keep notes in the project root.", "Moved the icons from the project root to assets."),
        ("Brotli réduit le paquet.", "Brotli est plus rapide."),
    ],
)
def test_what_only_looks_like_a_reversal_is_not_one(statement, sentence):
    assert not reverses(statement, sentence)


def test_wrapped_lines_are_one_sentence_and_code_is_none():
    text = "## Title\n\n- **We** dropped the old importer, which nobody had run since the\n"
    assert [
        tuple(each) for each in sentences_in(f"{text}  spring. It is gone.\n```\nremoved code\n```\n")
    ] == [
        ("Title", 0),
        ("We dropped the old importer, which nobody had run since the spring.", 2),
        ("It is gone.", 2),
    ]


@pytest.mark.parametrize(
    "above",
    [
        "Decisions\n---------",
        "Intro.\n\n----\n",
        "Intro.\n\n----------\n",
        "```\nid\n----\nrow removed\n```",
        "----\nrow removed\n----",
    ],
)
def test_a_line_of_dashes_hides_no_prose_and_shows_no_code(above):
    found = [each.text for each in sentences_in(f"{above}\nWe dropped xz.")]
    assert found[-1] == "We dropped xz."
    assert "row removed" not in found


def test_indented_details_are_prose():
    assert [each.text for each in sentences_in("Done today:\n\n    We dropped xz.")][-1] == "We dropped xz."


def later_by_path(query, **options):
    hits = with_later(find(query, **options)).hits
    return {hit.place.source.path: [(each.text, each.reverses) for each in hit.later] for hit in hits}


def test_a_result_tells_what_was_said_later_and_never_what_was_said_before(db, tmp_path):
    ingested(tmp_path / "shop", DAYS)
    ingested(tmp_path / "blog", {"memory/2026-04-01.md": "# Notes\n\n- We no longer pack the bundle.\n"})
    assert later_by_path("brotli") == {"memory/2026-03-02.md": [(DROPPED, True)], "memory/2026-03-05.md": []}
    assert later_by_path("brotli", mode="exact")["memory/2026-03-02.md"] == [(DROPPED, True)]


def test_a_return_to_the_subject_is_shown_without_being_called_a_reversal(db, tmp_path):
    again = "The nightly brotli bundle takes nine minutes on the small runner."
    ingested(tmp_path, DAYS | {"memory/2026-03-05.md": f"# Thursday\n\n- {again}\n"})
    assert later_by_path("nightly")["memory/2026-03-02.md"] == [(again, False)]


def test_sessions_without_dates_go_by_their_numbers(db, tmp_path):
    texts = {9: PACKED, 10: DROPPED}
    ingested(tmp_path, {f".agents/sessions/{n}-work.md": f"# Session {n}\n\n{texts[n]}\n" for n in texts})
    assert later_by_path("brotli")[".agents/sessions/9-work.md"] == [(DROPPED, True)]
    assert paths(find("brotli", sort="date")) == [".agents/sessions/10-work.md", ".agents/sessions/9-work.md"]


def test_saying_it_again_overrules_the_reversal(db, tmp_path):
    ingested(tmp_path, DAYS | {"memory/2026-03-12.md": f"# Again\n\n{PACKED}\n"})
    assert later_by_path("nightly bundle")["memory/2026-03-02.md"] == []


def test_a_file_that_only_moved_was_not_given_up(db, tmp_path):
    told = {"02": "Settings are read from `shop.toml`.", "05": "- `old/shop.toml` - removed"}
    ingested(tmp_path, {f"memory/2026-03-{day}.md": f"{text}\n" for day, text in told.items()})
    assert later_by_path("settings")["memory/2026-03-02.md"] == [("`old/shop.toml` - removed", True)]
    ingested(tmp_path, {"memory/2026-03-05.md": f"{told['05']}\n- `new/shop.toml` - created\n"})
    assert later_by_path("settings")["memory/2026-03-02.md"] == []


def test_an_overwritten_reversal_is_no_evidence(db, tmp_path):
    ingested(tmp_path, DAYS)
    assert later_by_path("nightly")["memory/2026-03-02.md"]
    ingested(tmp_path, {"memory/2026-03-05.md": "# Thursday\n\n- A quiet day.\n"})
    assert later_by_path("nightly")["memory/2026-03-02.md"] == []


def test_agents_are_not_told_of_later_text_which_may_be_cold(db, tmp_path):
    ingested(tmp_path, DAYS)
    [result] = search_as_agent(Actor.shell(), "nightly")["results"]
    assert "later" not in result


@pytest.mark.parametrize("question", ["why did we stop using brotli", "did we change our mind about brotli?"])
@pytest.mark.parametrize("sort", ["relevance", "date"])
def test_a_question_about_giving_up_finds_the_reversal_first(db, tmp_path, question, sort):
    ingested(tmp_path, DAYS)
    assert paths(find(question, sort=sort)) == ["memory/2026-03-05.md", "memory/2026-03-02.md"]


def test_by_date_leaves_out_weak_matches_however_new(db, tmp_path):
    ingested(tmp_path, DAYS | {"memory/2026-03-20.md": "# Notes\n\nThe upload was slow.\n"})
    assert len(find("nightly bundle upload").hits) == 2
    assert paths(find("nightly bundle upload", sort="date")) == ["memory/2026-03-02.md"]


def test_the_command_and_the_page_sort_and_show_what_came_later(db, tmp_path, capsys):
    ingested(tmp_path, DAYS)
    call_command("search", "brotli", "--sort", "date")
    printed = capsys.readouterr().out
    assert printed.index("2026-03-05.md:1") < printed.index("2026-03-02.md:1")
    assert f"later, perhaps reversed (5 Mar 2026; memory/2026-03-05.md:3): {DROPPED}" in printed

    response = owner_client().get("/search/", {"q": "brotli", "sort": "date"})
    assert [str(shown.hit.date) for shown in response.context["shown"]] == ["2026-03-05", "2026-03-02"]
    assert '<option value="date" selected>' in response.text
    assert response.text.count("Later, perhaps reversed") == 1


def test_a_result_further_down_asks_for_itself_and_only_its_readers_are_answered(db, tmp_path):
    newer = {f"memory/2026-04-0{day}.md": f"Brotli took {day} minutes.\n" for day in range(1, 5)}
    ingested(tmp_path, DAYS | newer)
    client = owner_client()
    page = client.get("/search/", {"q": "brotli", "sort": "date"}).text
    assert "perhaps reversed" not in page
    address = html.unescape(re.findall(r'hx-get="(/search/later/[^"]+)"', page)[-1])
    assert DROPPED in client.get(address).text
    assert client_of(person("outsider")).get(address).text.strip() == ""
