"""What a date filter keeps, and what it says of the rest."""

import json
from datetime import date

import pytest

from memoryhub.accounts.models import User
from memoryhub.search.filters import Filters
from memoryhub.search.periods import read_period
from tests.projects import ingested, write
from tests.search.conftest import find, paths

RECORD = ".agents/decisions/ADR-002-queue.adoc"
FILES = {
    RECORD: "= Queue\n:date: 2026-05-28\n\n== Decision\n\nThe walrus queue.\n",
    ".agents/NOTES.md": "# Notes\n\nA walrus.\nAnother walrus.\n",
    ".agents/SESSIONS_HISTORY.md": "Updated: 2026-05-28\n\n## Session 1 — Ice\n\nFed the walrus.\n",
    "memory/2026-03-13.md": "Date: 2026-05-28\n\nSaw a walrus.\n",
}


def during(words):
    return Filters(period=read_period(words, date(2026, 6, 1)))


@pytest.mark.parametrize(
    ("mode", "undated"), [("keyword", "2 undated passages"), ("exact", "3 undated lines")]
)
def test_a_header_dates_a_document_and_the_undated_are_counted(db, tmp_path, mode, undated):
    ingested(tmp_path, FILES)
    answer = find("walrus", mode=mode, filters=during("May 2026"))
    assert [(result["path"], result["date"]) for result in answer.as_json()["results"]] == [
        (RECORD, "2026-05-28")
    ]
    assert answer.notices == [f"The date filter left out {undated} that match."]
    assert paths(find("walrus", mode=mode, sort="date"))[:2] == [RECORD, "memory/2026-03-13.md"]
    assert find("walrus", mode=mode).notices == find("queue", mode=mode, filters=during("May")).notices == []


def test_what_another_filter_leaves_out_is_not_counted_as_undated(db, tmp_path):
    ingested(tmp_path, FILES)
    assert find("walrus", filters=Filters(kinds=["log"], period=during("May").period)).undated_matches == 0


def test_a_new_header_gives_a_new_date(db, tmp_path):
    ingested(tmp_path, FILES)
    assert paths(find("walrus", filters=during("April"))) == []
    ingested(tmp_path, {RECORD: FILES[RECORD].replace("05-28", "04-02")})
    assert paths(find("walrus", filters=during("April"))) == [RECORD]


def test_the_page_says_so(db, client, tmp_path):
    ingested(tmp_path, FILES)
    client.force_login(User.objects.create(username="owner", is_owner=True))
    page = client.get("/search/", {"q": "walrus", "when": "2026-05-28"}).text
    assert "28 May 2026" in page
    assert "left out 2 undated passages" in page
    assert '<a href="?q=walrus">Search without dates</a>' in page
    assert "left out 2 undated passages" in client.get("/search/", {"q": "walrus", "when": "2020"}).text
    assert "is reversed" in client.get("/search/", {"q": "walrus", "when": "2026-06..2026-05"}).text


def test_the_command_says_so(hub, tmp_path):
    hub.run("ingest", write(tmp_path / "notes", FILES))
    assert "left out 2 undated passages" in hub.run("search", "walrus", "--when", "2020").stderr
    assert json.loads(hub.run("search", "walrus", "--when", "2020", "--json").stdout)["undated_matches"] == 2
    refusal = hub.run("search", "walrus", "--when", "2026-06..2026-05", status=2).stderr
    assert "is reversed: it starts on 2026-06-01, after it ends on 2026-05-31" in refusal
