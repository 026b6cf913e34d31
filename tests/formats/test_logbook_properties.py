"""What holds of every logbook's rotation, on generated ones and on the real samples."""

import json
import random
import re
import shutil
import subprocess
import sys

import pytest

from memoryhub.core.text import read_lines
from memoryhub.core.waves import WaveFolder
from tests.archive.rotating import run
from tests.logbooks import DATES, FORMS, entry, generate, plan
from tests.samples import SAMPLES, needs_samples

SAVED_AS = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.rstrip("\n").encode(),
]


def numbers_in(lines):
    return [int(number) for line in lines for number in re.findall(r"<(\d+)>", line)]


@pytest.mark.parametrize("form", FORMS)
def test_the_newest_stay_whole_the_standing_text_stays_and_nothing_is_lost(form):
    for seed, date in enumerate(DATES):
        book = generate(seed, form, date)
        before = random.Random(f"{seed}{form}").choice(SAVED_AS)(book.text())
        planned = plan(before, book.path)
        case = (form, date, book.is_newest_first, book.strays)
        assert planned.wave, case
        assert planned.wave.files[book.path] == before
        after = planned.edits[book.path]
        old, new = read_lines(before), read_lines(after)

        kept = sorted(set(numbers_in(new)))
        assert kept == list(range(kept[0], len(book.entries) + 1)), case
        assert len(kept) > 2
        assert numbers_in(new) == [number for number in numbers_in(old) if number in kept], case
        book.entries = book.entries[kept[0] - 1 :]
        [pointer] = [line for line in new if planned.wave.name in line]
        spacing = ("", "---", pointer)
        assert [each for each in new if each not in spacing] == [
            each for each in book.text().split("\n") if each not in spacing
        ], case
        assert new.index(pointer) < next(at for at, line in enumerate(new) if "<" in line)
        assert planned.after.lines <= 300
        assert (after[:2], b"\r" in after) == (before[:2], b"\r" in before)
        assert not plan(after, book.path).wave
        assert plan(before, book.path).fingerprint == planned.fingerprint


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("is_newest_first", [False, True])
def test_it_stays_right_as_it_grows(form, is_newest_first):
    book = generate(0, form, "american")
    book.entries, book.strays, book.is_newest_first = [], 0, is_newest_first
    head = text = book.text()
    sealed = set()
    for n in range(1, 121):
        new = entry(n, form, "american", lines=2)
        text = head + new + text.removeprefix(head) if is_newest_first and form != "row" else text + new
        if (planned := plan(text, book.path, max_hot_lines=70)).wave:
            sealed.update(numbers_in(text.split("\n")))
            text = planned.edits[book.path].decode()
            assert text.count("_Older entries_") == 1
            assert {n - 1, n} <= set(numbers_in(text.split("\n")))
        assert text.count("\n") <= 70, text
    assert sealed | set(numbers_in(text.split("\n"))) == set(range(1, 121))
    assert "Standing rule" in text


@needs_samples
@pytest.mark.django_db
def test_the_real_samples_pass_the_independent_check(tmp_path):
    expected = SAMPLES / "logbooks/expected.json"
    for name, case in json.loads(expected.read_text()).items():
        root = shutil.copytree(SAMPLES / "logbooks" / name, tmp_path / name)
        run("rotate", root / case["path"])
        checker = SAMPLES.parent / "tools/check_logbook.py"
        checked = subprocess.run(
            [sys.executable, checker, SAMPLES / "logbooks" / name, root, expected, name],
            capture_output=True,
            text=True,
        )
        assert checked.stdout == "0 faults\n", name


def test_any_mixture_of_forms_is_planned_without_a_crash_and_only_loses_whole_lines():
    chance = random.Random(7)
    odd = [
        "```",
        "---",
        "=" * 40,
        "# Progress",
        "## Codebase Patterns",
        "<!-- keep -->",
        "### Date",
        "<details>",
        "|===",
        "",
    ]
    for _ in range(400):
        forms, dates = chance.sample(list(FORMS), chance.randint(1, 3)), chance.sample(list(DATES), 2)
        parts = [
            entry(chance.randint(0, 12), chance.choice(forms), chance.choice(dates), 1)
            for _ in range(chance.randint(0, 14))
        ]
        lines = "".join(parts).split("\n")
        for _ in range(chance.randint(0, 4)):
            lines.insert(chance.randint(0, len(lines)), chance.choice(odd))
        path = chance.choice(["progress.txt", "DEVLOG.adoc"])
        planned = plan("\n".join(lines), path, max_hot_lines=12, manual=chance.random() < 0.5)
        if planned.wave:
            rest = iter(lines)
            assert all(
                line in rest
                for line in read_lines(planned.edits[path])
                if line and planned.wave.name not in line
            )
            assert WaveFolder(planned.wave.name).holds_logbook
