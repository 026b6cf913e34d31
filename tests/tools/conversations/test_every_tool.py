import json
import os
import pwd
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memoryhub.tools.conversations.base import MAIN_LOG
from memoryhub.tools.conversations.folding import COMPACTED
from memoryhub.tools.conversations.registry import LABELS, SHELVES, reading_for
from memoryhub.tools.registry import TOOLS
from tests.support.conversations import bytes_of, contents_of, read_lines, said_in, shelf_in

ROOT = Path(__file__).parents[3]


def main_log(talk):
    return talk.found().logs()[0]


def test_every_tool_has_a_shelf_and_a_label():
    assert SHELVES.keys() == LABELS.keys() == TOOLS.keys()


def test_words_are_whole_and_calls_are_folded(talk, repo):
    words = "    Déjà vu: 日本語 🎉\n\n" + "and so on " * 5_000 + "to the end."
    talk.person(words, at=datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC)).agent("Noted.")
    talk.tool("run", {"command": "make\nmake test"}, output="Not shown")
    talk.tool("run", {"command": "make"}, error="No rule").compact("A summary").title("Doors")
    *before, (voice, error), last = talk.said()
    assert before == [
        ("person", words),
        ("agent", "Noted."),
        ("action", "run: make …"),
        ("action", "run: make"),
    ]
    assert (voice, error.splitlines()[-1], last) == ("error", "No rule", ("event", COMPACTED))
    turns, reading = read_lines(talk.tool_name, bytes_of(main_log(talk)))
    assert f"{turns[0].at:%F %T %Z}" == "2025-03-04 05:06:07 UTC"
    assert (reading.title, reading.problem) == ("Doors", "")
    assert (main_log(talk).name, talk.found().working_folder()) == (MAIN_LOG, str(repo))


def test_a_fork_repeats_nothing_but_a_second_yes_is_kept(talk):
    talk.person("yes").agent("Sure?").person("yes").tool("run", {"command": "ls"}).compact()
    fork = talk.fork().person("yes").agent("Sure?")
    other = type(talk)(talk.home, talk.cwd, at=fork.at).person("yes")
    assert [text for _, text in talk.said()] == ["yes", "Sure?", "yes", "run: ls", COMPACTED]
    assert fork.said() == [("person", "yes"), ("agent", "Sure?")]
    assert other.said() == [("person", "yes")]


def test_our_own_answers_are_left_out(talk):
    talk.tool("mcp__memoryhub__search", {"query": "doors"}, output="An old entry")
    talk.tool("mcp__memoryhub__read", {"path": "x"}, error="No x. Did you mean an old entry?")
    assert [voice for voice, _ in talk.said()] == ["action", "action"]


def test_an_append_gives_only_what_is_new(talk):
    talk.person("The first words " * 2_000).agent("One.")
    *_, last = main_log(talk).read("")
    shelf = shelf_in(talk.home, talk.tool_name)
    stamp, signature = shelf.stamp(), talk.found().signature
    assert list(main_log(talk).read(last.cursor)) == []
    assert (shelf.stamp(), talk.found().signature) == (stamp, signature)

    talk.person("Two.")
    assert shelf.stamp() != stamp and talk.found().signature != signature
    [piece] = main_log(talk).read(last.cursor)
    assert not piece.restarts and len(piece.data) < 2_000
    assert read_lines(talk.tool_name, last.data + piece.data)[0][-1].text == "Two."


def test_reading_changes_nothing(talk):
    talk.person("Hello")
    before = contents_of(talk.home)
    assert talk.said() and talk.found().working_folder()
    assert contents_of(talk.home) == before


def test_an_empty_conversation_is_no_problem(talk):
    assert (talk.said(), talk.reading().problem, talk.reading().title) == ([], "", "")


def test_text_that_no_database_holds_is_replaced(talk):
    talk.person("a MARK b")
    data = bytes_of(main_log(talk)).replace(b"MARK", rb"\u0000 \ud83d " + b"\xff")
    assert [turn.text for turn in read_lines(talk.tool_name, data)[0]] == ["a \ufffd \ufffd \ufffd b"]


@pytest.mark.parametrize(
    "damage",
    [
        b'{"half":"writ\n',
        b'{"half":"writ',
        b"\0" * 99,
        b"\xef\xbb\xbf",
        b"\xff\xfe\n",
        b"[" * 100_000 + b"\n",
        b"9" * 5_000 + b"\n",
        b'null\n"text"\n[]\n{}\n\r\n',
        b'{"type":"weather","table":"weather","text":"It rains on the plain"}\n',
    ],
    ids=lambda damage: repr(damage[:12]),
)
def test_damage_before_each_line_costs_nothing(talk, damage):
    talk.person("One").agent("Two").person("Three")
    lines = bytes_of(main_log(talk)).splitlines(keepends=True)
    turns, reading = read_lines(talk.tool_name, b"".join(damage + line for line in lines))
    assert [turn.text for turn in turns] == ["One", "Two", "Three"]
    assert not reading.problem or len(damage.splitlines()) > 1


def places_in(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places_in(inner)


def test_a_wrong_type_in_any_field_never_raises(talk):
    talk.person("One").agent("Two").tool("run", {"command": "ls"}, error="No").compact().title("Doors")
    for record in map(json.loads, bytes_of(main_log(talk)).splitlines()):
        for holder, key in list(places_in(record)):
            right = holder[key]
            for holder[key] in (None, True, -1, 1e308, 10**400, "", "x", [], [[]], [None], {}, {"type": []}):
                reading = reading_for(talk.tool_name, {})
                for turn in reading.turns(json.dumps(record, separators=(",", ":")).encode()):
                    assert turn.text.encode() and turn.id
                assert isinstance(reading.problem + reading.title + json.dumps(reading.state), str)
            holder[key] = right


@pytest.mark.parametrize("tool", SHELVES)
@given(lines=st.lists(st.binary()))
@settings(suppress_health_check=list(HealthCheck), deadline=None, max_examples=30)
def test_any_bytes_are_read(tool, lines):
    assert read_lines(tool, b"\n".join(lines))[0] == []


@pytest.mark.parametrize("tool", SHELVES)
@pytest.mark.parametrize(
    "line",
    [
        b'{"v":9,"kind":"utterance","body":"Hello"}\n',
        b'{"type":"said","by":"user","x":"A b c"}\n',
        b"\x08\x96\n",
    ],
)
def test_an_unknown_format_is_a_problem(tool, line):
    assert "format" in read_lines(tool, line)[1].problem


@pytest.mark.parametrize("tool", SHELVES)
def test_a_harmless_unknown_record_is_none(tool):
    assert read_lines(tool, b'{"type":"theme","theme":"dark"}\n' * 50)[1].problem == ""


def test_a_format_that_changes_halfway_is_a_problem(talk):
    data = bytes_of(main_log(talk.person("One"))) + b'{"type":"said","role":"user","words":"Two"}\n'
    assert "some of its messages" in read_lines(talk.tool_name, data)[1].problem


def test_the_state_stays_small(talk):
    for number in range(120):
        talk.person(f"Say {number}").tool("mcp__memoryhub__search", {"query": "x"}).agent("It")
    talk.title("word " * 5_000)
    assert len(json.dumps(talk.reading().state)) < 4_000


@pytest.mark.parametrize("tool", SHELVES)
def test_a_missing_place_is_an_empty_shelf(tool, home, repo):
    shelf = shelf_in(home, tool)
    assert (said_in(home, tool), shelf.personal_files(repo), shelf.stamp()) == ({}, {}, shelf.stamp())
    assert not home.exists()


@pytest.mark.parametrize(
    ("tool", "variables", "place"),
    [
        ("claude-code", {"CLAUDE_CONFIG_DIR": ""}, "/h/.claude"),
        ("claude-code", {"CLAUDE_CONFIG_DIR": "/c"}, "/c"),
        ("codex", {}, "/h/.codex"),
        ("codex", {"CODEX_HOME": "/c"}, "/c"),
        ("opencode", {}, "/h/.local/share/opencode/opencode.db"),
        ("opencode", {"XDG_DATA_HOME": "/d"}, "/d/opencode/opencode.db"),
        ("opencode", {"XDG_DATA_HOME": "/d", "OPENCODE_DB": "work.db"}, "/d/opencode/work.db"),
        ("opencode", {"OPENCODE_DB": "/o.db"}, "/o.db"),
    ],
)
def test_the_place_comes_from_the_variables_given(tool, variables, place):
    assert SHELVES[tool].usual_place({"HOME": "/h"} | variables) == Path(place)
    assert SHELVES[tool].usual_place({}).is_relative_to(os.devnull)


def python(script, **options):
    return subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True, **options).split()


def test_a_stamp_opens_no_file_and_loads_no_parser(talk):
    script = f"""
import os, pathlib, sys
from memoryhub.tools.conversations.registry import SHELVES
shelves = [shelf(shelf.usual_place({{"HOME": {str(talk.home)!r}}})) for shelf in SHELVES.values()]
sys.addaudithook(lambda event, given: event == "open" and os.path.isfile(given[0]) and print("opened"))
[shelf.stamp() for shelf in shelves]
print(*sys.modules)
"""
    heavy = ("opened", "django", "sqlite3", "zstd", "reading", "secrets", "memoryhub.tools.registry")
    assert not [name for name in python(script) if any(word in name for word in heavy)]


@pytest.mark.parametrize("kept", [("",), ("HOME",), ("PATH",)], ids=["all", "HOME alone", "no HOME"])
def test_no_process_of_a_test_is_led_to_the_real_home(kept):
    script = "from memoryhub.folders.conversations import usual_places; print(*usual_places().values())"
    places = python(script, env={name: value for name, value in os.environ.items() if name.startswith(kept)})
    real = Path(pwd.getpwuid(os.getuid()).pw_dir)
    theirs = (real / ".claude", real / ".codex", real / ".local")
    assert len(places) == len(SHELVES)
    assert not [
        place for place in places for folder in theirs if Path(place).resolve().is_relative_to(folder)
    ]
