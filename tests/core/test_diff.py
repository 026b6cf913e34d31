import difflib
import random
import sys
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.core import diff
from memoryhub.core.diff import opcodes, unified_diff

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
texts = st.lists(st.sampled_from(["", "a", "b"]) | st.integers(0, 30).map(str), max_size=60)


def rebuilt(old, new):
    codes = opcodes(old, new)
    assert [i for code in codes for i in code.old] == list(range(len(old)))
    assert [j for code in codes for j in code.new] == list(range(len(new)))
    shapes = {
        "equal": (True, True),
        "replace": (True, True),
        "delete": (True, False),
        "insert": (False, True),
    }
    assert all(shapes[code.tag] == (bool(code.old), bool(code.new)) for code in codes)
    return [
        line
        for tag, before, after in codes
        for line in (old[before.start : before.stop] if tag == "equal" else new[after.start : after.stop])
    ]


def changed(old, new):
    return sum(len(code.old) + len(code.new) for code in opcodes(old, new) if code.tag != "equal")


@seeded
@given(texts, texts, st.sampled_from([0, 1, 7, 50, diff.MOST_STEPS]), st.sampled_from([1, 3, 64]))
def test_the_opcodes_rebuild_the_new_text_however_soon_the_search_ends(old, new, steps, edits):
    with patch.multiple(diff, MOST_STEPS=steps, _EDITS_A_SEARCH=edits):
        assert rebuilt(old, new) == new


@seeded
@given(*[st.lists(st.sampled_from("abc"), max_size=14).map(lambda lines: lines * 2)] * 2)
def test_repeated_lines_get_the_fewest_edits(old, new):
    kept = [0] * (len(new) + 1)
    for line in old:
        above = kept[:]
        for j, other in enumerate(new):
            kept[j + 1] = above[j] + 1 if line == other else max(kept[j], above[j + 1])
    assert changed(old, new) == len(old) + len(new) - 2 * kept[-1]


@seeded
@given(st.lists(st.sampled_from(["keep"] * 8 + ["drop", "add", "edit"]), max_size=50))
def test_a_unified_diff_is_written_as_difflib_writes_it(fates):
    old = [f"{n}" for n, fate in enumerate(fates) if fate != "add"]
    new = [f"{n}!" if fate == "edit" else f"{n}" for n, fate in enumerate(fates) if fate != "drop"]
    assert list(unified_diff(old, new, "a", "b")) == list(
        difflib.unified_diff(old, new, "a", "b", lineterm="")
    )


def log(numbers):
    return [line for n in numbers for line in (f"## Session {n}", "", "- Tests pass.", f"- Did {n}.", "")]


def test_a_log_that_moves_on_loses_and_gains_whole_entries():
    codes = opcodes(log(range(1000)), log(range(300, 1300)))
    assert [(code.tag, len(code.old), len(code.new)) for code in codes] == [
        ("delete", 1500, 0),
        ("equal", 3500, 3500),
        ("insert", 0, 1500),
    ]


SIZE = 50_000
SAME = ["x"] * SIZE
CYCLE = [f"line {n % 200}" for n in range(SIZE)]
DISTINCT = [f"line {n}" for n in range(SIZE)]


@pytest.mark.parametrize(
    ("old", "new", "fewest"),
    [
        (SAME, ["first", *SAME, "last"], 2),
        (["moved", *SAME], [*SAME, "moved"], 2),
        (["a", "b"] * (SIZE // 2), ["b", "a"] * (SIZE // 2), 2),
        (CYCLE, [line if n % 50 else "edited" for n, line in enumerate(CYCLE)], 2 * SIZE // 50),
        (CYCLE, [line for n, line in enumerate(CYCLE) if n % 499], 101),
        (DISTINCT, [line if n % 2 else f"{line}!" for n, line in enumerate(DISTINCT)], SIZE),
    ],
)
def test_plain_edits_of_a_long_file_are_found_exactly(old, new, fewest):
    assert changed(old, new) == fewest


def shuffled(lines):
    return random.Random(0).sample(lines, len(lines))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: (CYCLE[:n], shuffled(CYCLE[:n])),
        lambda n: (DISTINCT[:n], shuffled(DISTINCT[:n])),
        lambda n: (DISTINCT[:n], DISTINCT[:n][::-1]),
        lambda n: (["a", "b"] * (n // 2), ["a", "a", "b"] * (n // 3)),
        lambda n: (shuffled(SAME[:n] + ["y"] * 50), ["y"] * 50 + SAME[:n] + ["y"]),
    ],
    ids=["repeated", "shuffled", "reversed", "alternating", "long runs"],
)
def test_the_work_is_linear_beyond_a_fixed_allowance(make, monkeypatch):
    monkeypatch.setattr(diff, "MOST_STEPS", 5000)
    old, new = make(6000)
    executed = 0

    def count(frame, event, argument):
        nonlocal executed
        executed += 1
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        opcodes(old, new)
    finally:
        sys.settrace(earlier)
    assert executed < 40 * (len(old) + len(new) + diff.MOST_STEPS)
    assert rebuilt(old, new) == new
