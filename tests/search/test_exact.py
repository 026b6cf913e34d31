"""Exact search agrees with a plain scan of the files."""

import json
import random
import re

import pytest

from memoryhub.accounts.models import User
from memoryhub.agents.operations import searching
from memoryhub.archive.access import Actor
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import TEAM
from memoryhub.search.filters import Filters
from memoryhub.search.highlight import best_lines
from tests.projects import export_checkout, ingested, write
from tests.search.conftest import find

LOG = "memory/2026-03-13.md"
WAVE = "Y2026-sessions-001-002"
WORDS = ["Docker Hub", "docker hub", "push", "Éclair", "éclair", "100%", "a_b", "->", "tag", "用户"]
MARKUP = ["", "", "---", "----", "```", "|===", "====", "+", "-> ->", "<!--", "-->", "\t"]


def random_lines(rng):
    """Lines with all that passages drop or cut: repeats, bare markup, trailing spaces and great length."""
    lines = []
    for _ in range(rng.randint(5, 60)):
        words = " ".join(rng.choices(WORDS, k=rng.choice([1, 2, 3, 5, 8] * 4 + [400])))
        lead = rng.choice(["", "", "- ", "## ", "== ", "| ", "    ", f"## Session {len(lines) + 1} — "])
        line, repeat = lead + words + rng.choice(["", "", "", "  "]), lines[-rng.randint(1, 4) :]
        lines += rng.choice(
            [[line], [line], [line], [rng.choice(MARKUP)], repeat, ["## Same", "Docker Hub", ""]]
        )
    return lines


def scan(files, phrase, ignore_case):
    """The path and number of every line that holds the phrase, or a part of it if it spans lines."""
    pattern = re.compile(f"(?={re.escape(phrase)})", re.IGNORECASE if ignore_case else 0)
    found = set()
    for path, lines in files.items():
        text = "\n".join(lines)
        for match in pattern.finditer(text):
            first = text.count("\n", 0, match.start()) + 1
            found |= {(path, number) for number in range(first, first + phrase.count("\n") + 1)}
    return sorted(found)


def lines_of(results):
    return sorted((result["path"], number) for result in results for number in result["lines"])


def exactly(text, **options):
    return find(text, mode="exact", **{"limit": 10_000, **options})


@pytest.mark.parametrize("seed", range(6))
def test_every_line_of_a_plain_scan_is_found_once(db, tmp_path, seed):
    rng = random.Random(seed)
    paths = [LOG, ".agents/NOTES.adoc", ".agents/SESSIONS_HISTORY.md", f".agents/backup/{WAVE}/001-a.adoc"]
    files = {path: random_lines(rng) for path in paths}
    files[f".agents/backup/{WAVE}/NOTES.adoc"] = files[".agents/NOTES.adoc"]
    ingested(tmp_path, {path: rng.choice(["\n", "\r\n"]).join(lines) for path, lines in files.items()})

    phrases = ["Docker Hub", "éclair", "---", "->", "%", "_", "tag  "]
    for _ in range(25):
        text = "\n".join(files[rng.choice(paths)])
        start = rng.randrange(len(text))
        phrases.append(text[start : start + rng.choice([3, 12, 40, 900])].strip("\n"))
    for phrase in filter(str.strip, phrases):
        ignore_case, wave = rng.random() < 0.4, rng.choice(["", "", WAVE])
        expected = scan({path: lines for path, lines in files.items() if wave in path}, phrase, ignore_case)
        answer = exactly(phrase, ignore_case=ignore_case, filters=Filters(wave=wave))
        assert lines_of(answer.as_json()["results"]) == expected, phrase
        assert answer.total == {"lines": len(expected), "files": len(dict(expected)), "past_lines": 0}
        for hit in answer.hits:
            for line in best_lines(hit, answer, 4):
                assert line.text.strip("…") in files[hit.place.source.path][line.number - 1]
                assert "\n" in phrase or any(matches for _, matches in line.pieces)


def test_a_phrase_is_found_wherever_a_long_line_is_cut(db, tmp_path):
    words = [f"w{number}." for number in range(600)]
    ingested(tmp_path, {LOG: "# Day\n\n" + " ".join(words)})
    for start in range(0, 590, 9):
        phrase = " ".join(words[start : start + 10])
        (result,) = exactly(phrase).as_json()["results"]
        assert result["lines"] == [3]
        assert phrase in result["text"]
        assert len(result["text"]) < 1_500


def test_past_text_is_counted_apart_and_repeats_nothing_that_a_file_still_has(db, tmp_path):
    ingested(tmp_path, {LOG: "kept walrus\nlost walrus\nlost walrus\n"})
    ingested(tmp_path, {LOG: "kept walrus\nseal\n"})
    answer = exactly("walrus")
    assert [(hit.place.source.state, hit.lines) for hit in answer.hits] == [
        ("current", [1]),
        ("earlier", [2, 3]),
    ]
    assert answer.in_all == "1 line in 1 file, and 2 lines of past text"


def test_a_secret_on_a_repeated_line_stays_masked(db, tmp_path):
    ingested(tmp_path, {LOG: "password: hunter2Xq9zLm\n" * 3})
    assert exactly("password").total["lines"] == 3
    assert exactly("hunter2").notices == ["Nothing matches."]


def test_files_of_a_wave_that_are_not_searched_are_named(db, tmp_path):
    folder = f".agents/backup/{WAVE}"
    ingested(tmp_path, {LOG: "a\n", f"{folder}/001-a.md": "a\n", f"{folder}/run.sh": "walrus\n"})
    assert exactly("walrus", filters=Filters(wave=WAVE)).notices == [
        "Nothing matches.",
        "Not searched in this wave: 1 file that is not a document, such as run.sh.",
    ]


def test_an_agent_is_not_given_the_exported_block_and_is_told_so(db, tmp_path):
    checkout = ingested(tmp_path, {LOG: "a\n", "MEMORY.md": "Mind the walrus.\n"})
    create_entry(Actor.shell(), Draft("Feed the walrus", TEAM, "rule"))
    export_checkout(checkout)
    assert exactly("walrus").total["lines"] == 2
    found = searching.search(Actor.shell(), "WALRUS", mode="exact", ignore_case=True)
    assert [(result["lines"], result["text"]) for result in found["results"]] == [([1], "Mind the walrus.")]
    assert [entry["text"] for entry in found["memory"]] == ["Feed the walrus"]
    assert found["notices"][0].startswith("Not shown: 1 matching line of the exported memory block")


def many(count):
    """A log in which so many passages match, each on two lines."""
    return [
        line for n in range(count) for line in (f"## Step {n}", "A walrus.", "Nothing.", "The walrus left.")
    ]


def test_the_page_counts_and_reaches_every_line(db, client, tmp_path):
    ingested(tmp_path, {LOG: "\n".join(many(510))})
    client.force_login(User.objects.create(username="owner", is_owner=True))
    first = client.get("/search/", {"q": "WALRUS", "exact": "1", "ignore_case": "1", "limit": "500"}).text
    assert "1,020 lines in 1 file" in first
    assert "This page shows 1,000 lines." in first
    (link,) = re.findall(r'href="([^"]+)">Next page', first)
    second = client.get("/search/" + link.replace("&amp;", "&")).text
    assert "Next page" not in second
    numbers = re.findall(r'data-number="(\d+)"', first + second)
    assert list(map(int, numbers)) == list(range(2, 2_041, 2))
    assert "No further matches" in client.get("/search/?q=walrus&exact=1&offset=510").text


def test_agents_page_through_every_line_and_are_told_of_cold_ones(db, tmp_path):
    files = {LOG: many(7)}
    ingested(tmp_path, {LOG: "\n".join(many(7)), f".agents/backup/{WAVE}/001-a.md": "\n".join(many(2))})
    pages = [searching.search(Actor.shell(), "walrus", mode="exact", offset=offset) for offset in (0, 5)]
    assert lines_of(pages[0]["results"] + pages[1]["results"]) == scan(files, "walrus", False)
    assert [(page["has_more"], page["total"]["lines"]) for page in pages] == [(True, 14), (False, 14)]
    assert pages[0]["notices"][0].startswith("Cold waves hold 4 matching lines.")


def test_the_command_prints_every_line_and_the_count(hub, tmp_path):
    files = {LOG: ["A walrus came by."] * 6, ".agents/NOTES.md": many(501)}
    hub.run("ingest", write(tmp_path / "notes", {path: "\n".join(lines) for path, lines in files.items()}))
    printed = hub.run("search", "--exact", "--ignore-case", "--limit", "600", "WALRUS")
    assert len(re.findall(r"(?m)^ +\d+  .*walrus", printed.stdout)) == 1_008
    assert (printed.stdout.splitlines()[-1], printed.stderr) == ("1,008 lines in 2 files.", "")
    answer = json.loads(hub.run("search", "--exact", "walrus", "--json").stdout)
    assert (len(answer["results"]), answer["has_more"], answer["total"]["lines"]) == (10, True, 1_008)
    assert "1 to 500" in hub.run("search", "--limit", "600", "walrus", status=2).stderr
