"""A symbol that is part of a name counts, on either back end."""

import pytest

from memoryhub.search.highlight import best_lines
from memoryhub.search.names import names_in
from tests.projects import ingested
from tests.search.conftest import find, texts

# For each name, the note that has it, and one that has its bare word more often.
NOTES = {
    ".NET": ("The billing service was ported to .NET last spring", "Net gain: a safety net at example.net"),
    "F#": ("The parser of invoices is written in F# now", "Plan F: press f, then f"),
    "C#": ("The desktop client stays in C#, as agreed", "Appendix C: C and c again"),
    "C++": ("The renderer needs C++17 or a later one", "Appendix C: C and c again"),
    ".env": ("Never commit `config/.env` to the repository", "Env: read env from process.env"),
    "notepad++": ("Somebody edited the ledger in Notepad++", "Notepad: a notepad"),
    "--force": ("Nobody may ever push with --force again", "Force the force"),
    "@types": ("Versions under @types are pinned from today", "Types of types"),
    "$HOME": ("The cache now lives below $HOME on laptops", "Home, sweet home"),
    "#412": ("The crash was reported upstream as #412 today", "412 of 412"),
}


@pytest.fixture
def notes(db, tmp_path):
    written = dict.fromkeys(note for pair in NOTES.values() for note in pair)
    ingested(tmp_path, {f"memory/2026-03-{day:02}.md": f"{note}\n" for day, note in enumerate(written, 1)})


def firsts(**options):
    return {name: texts(find(name, **options))[0] for name in NOTES}


def test_a_name_ranks_above_its_bare_word(notes):
    assert firsts() == firsts(typing=True) == {name: note for name, (note, _) in NOTES.items()}
    assert texts(find("why did we choose c#?"))[0] == NOTES["C#"][0]


def test_meaning_does_not_outvote_a_name(notes, embed):
    embed()
    assert firsts(mode="hybrid") == {name: note for name, (note, _) in NOTES.items()}


def test_the_bare_word_is_a_weak_match_for_a_name_and_finds_it(notes):
    assert [hit.weak for hit in find(".NET").hits] == [False, True]
    assert set(texts(find("env"))) == set(NOTES[".env"])
    assert [hit.weak for hit in find("#412").hits] == [False, False]


def test_languages_of_one_letter_are_told_apart(notes):
    assert [texts(find(name)) for name in ("C#", "C++", "C")] == [
        [NOTES["C#"][0]],
        [NOTES["C++"][0]],
        [NOTES["C#"][1]],
    ]


def test_a_name_may_be_unfinished_and_is_marked_whole(notes):
    for query, marked in {".NET": ".NET", "c#": "C#", "--force": "--force", "@typ": "@types"}.items():
        answer = find(query, typing=True)
        (line,) = best_lines(answer.hits[0], answer, 3)
        assert [text for text, matches in line.pieces if matches] == [marked]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("ASP.NET, (.env) src/.env.local 使用.NET开发", [".net", ".env", ".env", ".net"]),
        ("example.net wait...and 0.5 .5 a@b.org pre-edit a--b -5 $5 1+2 one+two # Title C++-like", []),
    ],
)
def test_punctuation_is_no_part_of_a_name(text, names):
    assert names_in(text) == names
