"""What a briefing keeps when room is short: the newest work, and a share of each section."""

import os
import random
import re

import pytest

from memoryhub.agents.briefing import Budget, brief_folder
from tests.agents.test_briefing import HOOK, TODAY, brief, in_order
from tests.projects import numbered_sessions, write

PAD = "The kiln was loaded, fired and left to cool as the schedule on the wall asks. " * 2
LOG = "memory/2026-04-12.md"


def prose(seed, words=30, letters="abcdefghiklmnoprstu"):
    """Words that no other section repeats."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(letters, k=chance.randint(3, 8))) for _ in range(words))


def shown(files, budget=HOOK):
    return brief(files, budget)["text"].partition("# Left out")[0]


def numbers(word, text):
    return sorted(map(int, re.findall(rf"<{word}(\d+)>", text)))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ({"2026-04-12-9.md": ""}, {"2026-04-12-10.md": ""}),
        ({"2026-04-12-session-9.md": ""}, {"2026-04-12-session-10.md": ""}),
        ({"2026-04-12-zeta.md": "## 09:00\n"}, {"2026-04-12-alpha.md": "## 17:30\n"}),
        ({"2026-04-12-zeta.md": "- 11:00 AM "}, {"2026-04-12-1430.md": ""}),
        ({"2026-04-12-1430.md": ""}, {"2026-04-12.md": "## 4pm\n"}),
        ({"2026-04-12-zeta-0900.md": ""}, {"2026-04-12-alpha-1430.md": ""}),
        ({"2026-04-12T09-15-00.md": ""}, {"2026-04-12-1430.md": ""}),
        ({"2026-04-12.md": "## 18:00\n"}, {"2026-04-12-b.md": ""}),
        ({"notes/2026-04-11-zeta.md": ""}, {"2026/04/12.md": ""}),
        ({"2026-04-12/9.md": ""}, {"2026-04-12/10.md": ""}),
        ({"2026-04-12/0930.md": ""}, {"2026-04-12/1430.md": ""}),
    ],
)
def test_the_logs_of_a_day_come_by_their_times(older, newer):
    files = {f"memory/{name}": f"{lead}the older" for name, lead in older.items()}
    files |= {f"memory/{name}": f"{lead}the newer" for name, lead in newer.items()}
    assert in_order(shown(files), "the newer", "the older")


@pytest.mark.parametrize(
    "names",
    [
        ("memory/2026-04-12-zeta.md", "memory/2026-04-12-alpha.md"),
        ("WORKING_MEMORY_a.md", "WORKING_MEMORY_b.md"),
    ],
)
def test_where_nothing_is_dated_the_time_on_disk_decides(tmp_path, names):
    write(tmp_path, dict(zip(names, ["the older", "the newer"], strict=True)))
    for seconds, name in enumerate(names):
        os.utime(tmp_path / name, (1_776_000_000 + seconds,) * 2)
    assert in_order(brief_folder(tmp_path, HOOK, today=TODAY)["text"], "the newer", "the older")


NOTES = {
    "headings": "## {h:02}:{m:02} Firing\n\n<n{n}> {pad}\n\n",
    "twelve hours": "## Firing ({h12}:{m:02} {half})\n\n<n{n}> {pad}\n\n",
    "japanese": "## {h}時{m}分\n\n<n{n}> {pad}\n\n",
    "items": "- [{h}:{m:02}] <n{n}> {pad}\n",
    "bold items": "- **2026-04-12 {h:02}:{m:02}** <n{n}> {pad}\n",
    "lines": "{h:02}:{m:02} <n{n}> {pad}\n",
    "rows": "| {h:02}:{m:02} | <n{n}> {pad} |\n",
    "nested": "  - {h:02}:{m:02} <n{n}> {pad}\n",
}
WAYS = {
    "forward": list(range(100)),
    "backward": list(range(99, -1, -1)),
    "backward, with the last added at the foot": [*range(97, -1, -1), 98, 99],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("shape", NOTES)
def test_a_long_day_keeps_its_latest_notes_whichever_way_it_runs(shape, way):
    def note(n):
        h, m = 6 + n // 6, n % 6 * 10
        return NOTES[shape].format(n=n, h=h, m=m, h12=(h - 1) % 12 + 1, half="AP"[h >= 12] + "M", pad=PAD)

    lead = {"rows": "| At | What |\n|---|---|\n", "nested": "- Firings\n"}.get(shape, "")
    text = shown({LOG: f"# 2026-04-12\n\n{lead}" + "".join(map(note, WAYS[way]))})
    kept = numbers("n", text)
    assert 20 < len(kept) < 100
    assert kept == list(range(100 - len(kept), 100))
    assert lead in text


def test_notes_after_midnight_are_the_latest():
    times = [f"{hour % 24:02}:{minute}0" for hour in range(12, 26) for minute in range(6)]
    log = "".join(f"## {time}\n\n<n{n}> {PAD}\n\n" for n, time in enumerate(times))
    kept = numbers("n", shown({LOG: log}))
    assert kept == list(range(kept[0], 84))
    assert kept[0] > 0


def test_an_open_task_of_the_morning_outlasts_the_notes_of_noon():
    notes = "".join(f"## {8 + n // 10}:{n % 10}0\n\n<n{n}> {PAD * 2}\n\n" for n in range(90) if n % 10 < 6)
    text = shown({LOG: f"## 07:00\n\n- [ ] Order clay\n\n{notes}"})
    assert ["Order clay" in text, "<n85>" in text, "<n0>" in text] == [True, True, False]


@pytest.mark.parametrize("content", ["", "\ufffd" * 500])
def test_a_last_log_that_says_nothing_does_not_hide_the_one_before(content):
    assert "real work" in shown({"memory/2026-04-01.md": "real work", "memory/2026-04-02.md": content})


def test_a_log_comes_before_an_older_logbook_and_an_entry_from_the_future_is_not_the_newest():
    days = ["2025-01-01", "2025-01-02", "2031-01-01", "2025-01-03"]
    book = "".join(f"## {day}\n\nWork of {day}.\n\n" for day in days)
    text = brief({"DEVLOG.md": book, "memory/2026-04-01.md": "real work"})["text"]
    assert in_order(text, "real work", "the newest of 4", "Work of 2025-01-03", "Work of 2025-01-02")
    assert "Work of 2031" not in text
    assert "DEVLOG.md without: 2031-01-01." in text


def test_of_several_task_documents_the_newest_comes_first_and_each_is_heard():
    def document(name, day):
        return f"# Task\n\nUpdated: {day}\n\n" + "".join(f"- <{name}{n}> {PAD}\n" for n in range(80))

    days = {"a": "2026-01-05", "m": "2026-04-10", "z": "2026-02-01"}
    text = shown({f"WORKING_MEMORY_{name}.md": document(name, day) for name, day in days.items()})
    assert in_order(text, "<m0>", "<z0>", "<a0>")
    assert len(numbers("m", text)) > len(numbers("z", text)) + len(numbers("a", text))


def test_of_two_handoffs_without_numbers_the_later_comes_first():
    files = {
        ".agents/PROMPT_REPRISE.md": "# 2026-01-01\n\nstale",
        "PROMPT_REPRISE.md": "# 2026-04-01\n\nfresh",
    }
    assert in_order(shown(files | numbered_sessions([1])), "fresh", "stale")


FACTS = {
    "headings": "### {day} Glaze\n\n<f{n}> {pad}\n\n",
    "labels": "### Glaze\n\nDate: {day}\n\n<f{n}> {pad}\n\n",
    "items": "- {day}: <f{n}> {pad}\n",
    "items dated at the end": "- <f{n}> {pad} ({day})\n",
    "day first": "- {day:%d/%m/%Y} <f{n}> {pad}\n",
}


@pytest.mark.parametrize("way", [*WAYS, "shuffled"])
@pytest.mark.parametrize("shape", FACTS)
def test_a_long_memory_keeps_its_newest_facts(shape, way):
    order = WAYS.get(way) or random.Random(1).sample(range(100), 100)
    days = {n: TODAY.fromordinal(TODAY.toordinal() - 100 + n) for n in order} | {
        100: TODAY.replace(year=2031)
    }
    facts = "".join(FACTS[shape].format(n=n, day=day, pad=PAD) for n, day in days.items())
    text = shown({"MEMORY.md": f"# Memory\n\n## Who\n\nA potter.\n\n## Facts\n\n{facts}"})
    kept = numbers("f", text)
    assert "A potter." in text
    assert len(kept) > 20
    assert kept == list(range(100 - len(kept), 100))


@pytest.mark.parametrize("budget", [HOOK, Budget.of(600)])
@pytest.mark.parametrize(
    "urgent",
    [
        "## 待办\n\n- [ ] {}",
        "## Active threads\n\n- {}",
        "## 2025-01-01 Correction\n\n{}",
        "## Glazes\n\n- Corrected: {}",
    ],
)
def test_open_work_and_corrections_come_before_newer_facts(urgent, budget):
    facts = "".join(f"## 2026-04-01 {prose(n, 2)}\n\n{prose(n)}\n\n" for n in range(100))
    memory = f"# Memory\n\n{facts}{urgent.format(f'<urgent> {PAD}')}\n\n{facts}"
    assert "<urgent>" in shown({"MEMORY.md": memory}, budget)


def test_a_long_list_without_dates_is_kept_from_both_ends():
    kept = numbers("f", shown({"MEMORY.md": "".join(f"- <f{n}> {PAD}\n" for n in range(200))}))
    assert (kept[:10], kept[-10:]) == (list(range(10)), list(range(190, 200)))


DOCUMENTS = ["AGENTS.md", "MEMORY.md", "WORKING_MEMORY.md", "memory-bank/systemPatterns.md"]


@pytest.mark.parametrize("path", DOCUMENTS)
def test_each_section_gets_a_share_whatever_its_language(path):
    titles = ["概要", "設計", "Обзор", "Vorgehen", "下一步", "개요", "Σημειώσεις", "Zasady"]
    document = "# 窯\n\n" + "".join(
        f"## {title}\n\n" + "".join(f"- <s{s}i{n}> {prose(100 * s + n, 12)}\n" for n in range(40)) + "\n"
        for s, title in enumerate(titles)
    )
    text = shown({path: document})
    assert all(f"<s{s}i0>" in text and len(numbers(f"s{s}i", text)) >= 3 for s in range(len(titles)))


@pytest.mark.parametrize("path", DOCUMENTS)
@pytest.mark.parametrize("place", [0, 37, 60, 120])
@pytest.mark.parametrize("title", ["禁止事项", "Запреты", "Verbote"])
def test_a_section_unlike_its_many_neighbours_is_kept_whole(path, place, title):
    parts = [f"## Regal {n}\n\nIm Regal {n} stehen {PAD}\n\n" for n in range(120)]
    parts.insert(place, f"## {title}\n\n" + "".join(f"- <r{n}> {prose(n, 20)}\n" for n in range(5)) + "\n")
    assert numbers("r", shown({path: "# Werkstatt\n\n" + "".join(parts)})) == list(range(5))


@pytest.mark.parametrize(
    ("place", "odd"),
    [
        (120, "## {title}\n\n{text}"),
        (60, "## {title}\n\n**{text}**"),
        (60, "## ⚠️ {title}\n\n{text}"),
        (60, "## VERBOTE\n\n{text}"),
        (60, "## 禁止\n\n{text}"),
        (60, "## {title}\n\n- {text}"),
    ],
)
def test_among_sections_that_all_differ_the_last_and_those_that_stand_out_are_kept(place, odd):
    parts = [f"## {prose(-n, 2)}\n\n{prose(n)}\n\n" for n in range(1, 121)]
    parts.insert(place, odd.format(title="verbote", text=f"<rule> {prose(999, 50)}") + "\n\n")
    crowd = "".join(f"- {prose(n)}\n" for n in range(200))
    assert "<rule>" in shown(
        {"AGENTS.md": "# Werkstatt\n\n" + "".join(parts), "MEMORY.md": crowd, LOG: crowd}
    )
