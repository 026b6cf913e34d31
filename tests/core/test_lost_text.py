import textwrap
from collections import Counter
from random import Random

import pytest

from memoryhub.core.layout import Markup
from memoryhub.core.lost_text import lost_lines, still_lost
from memoryhub.core.memory_block import find_block, write_block
from memoryhub.core.putting_back import Order, put_back, woven

PROSE = "The gateway retries a payment three times, and then parks it for a person to look at."


def restored(before, after, now=None, order=Order.OLDEST_FIRST):
    before, after, now = (text.splitlines() for text in (before, after, after if now is None else now))
    return "".join(
        f"{line}\n" for line in woven(before, now, put_back(before, after, now, order, Markup.MARKDOWN))
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([PROSE], textwrap.wrap(PROSE, 30)),
        (textwrap.wrap(PROSE, 30), [PROSE]),
        ([f"* {PROSE}"], [f"- **{PROSE}**"]),
        (["- [ ] Ship it"], ["- [x] Ship it"]),
        (["| 1 | login |"], ["| 1   | login   |"]),
        ([PROSE], [PROSE.replace("three", "four")]),
        (["one", "two"], ["two", "", "one"]),
        (["今天修复了登录页面的超时问题并且部署"], ["今天修复了登录页面的超时问题并且部署了"]),
    ],
)
def test_what_was_only_formatted_moved_or_touched_up_is_not_lost(before, after):
    assert not lost_lines(before, after)


def test_one_new_line_does_not_answer_for_many_of_its_pattern():
    before = [f"- Checked the queue again and found nothing new at {hour}" for hour in range(10)]
    assert lost_lines(before, [before[0].replace("0", "12")]).total() == 9


def test_a_repeated_line_is_counted_each_time():
    assert lost_lines(["- ping"] * 5, ["- ping"]) == Counter({"- ping": 4})


def test_only_what_has_not_come_back_is_still_lost():
    assert still_lost(["A", "B", "C"], ["C"], ["B", "D"]) == Counter("A")


def test_an_entry_is_not_shuffled_into_the_next_for_sharing_its_headings():
    old = "# 13 March\n\n## 10:00\n\n### Done\n\n- Login\n\n### Next\n\n- none\n"
    new = "# 13 March\n\n## 14:00\n\n### Done\n\n- Search\n\n### Next\n\n- none\n"
    assert restored(old, new) == old + "\n" + new.removeprefix("# 13 March\n\n")


def test_a_short_line_that_survived_is_not_repeated():
    assert restored("- A\n- B\n- C\n", "- X\n- B\n") == "- A\n- X\n- B\n- C\n"


def test_older_entries_go_below_in_a_file_that_is_kept_newest_first():
    old, new = "# Log\n\n## 2\n\ntwo\n\n## 1\n\none\n", "# Log\n\n## 3\n\nthree\n"
    assert restored(old, new, order=Order.NEWEST_FIRST) == new + old.removeprefix("# Log\n")


def test_items_go_back_under_their_headings_and_a_ticked_one_is_not_repeated():
    old = "## Decisions\n\n- Use Postgres\n\n## Tasks\n\n- [ ] Migrate\n- [ ] Ship\n"
    new = "## Decisions\n\n- Use Redis\n\n## Tasks\n\n- [x] Ship\n"
    assert restored(old, new, order=Order.BY_SECTION) == (
        "## Decisions\n\n- Use Postgres\n- Use Redis\n\n## Tasks\n\n- [ ] Migrate\n- [x] Ship\n"
    )


def test_newer_text_stays_under_the_headings_that_it_was_written_under():
    old = "## Decisions\n\n- Old\n\n### Storage\n\n- Files\n\n## Rejected\n\n- Threads\n"
    fresh, later = "- Tokio\n\n```\n# no heading\n```\n\n", "### Network\n\n- QUIC\n"
    assert restored(old, f"## Decisions\n\n{fresh}{later}", order=Order.BY_SECTION) == (
        f"## Decisions\n\n- Old\n\n{fresh}### Storage\n\n- Files\n\n{later}\n## Rejected\n\n- Threads\n"
    )


def test_lines_come_back_with_their_heading_if_a_rotation_took_that():
    kept, heading = f"## Day 2\n\n{PROSE}\n\n", "## Day 1: the first of many days\n"
    old, cut = f"{kept}{heading}\nLost words.\n", f"{kept}{heading}"
    assert restored(old, cut, kept, Order.NEWEST_FIRST) == old


def test_what_a_rotation_took_since_is_not_put_back():
    rows = [f"| {n} | 2026-03-0{n} | feat | the work of day {n} |\n" for n in range(1, 6)]
    old, cut, rotated = rows, rows[:2] + rows[3:], rows[3:]
    assert restored(*map("".join, (old, cut, rotated))) == "".join(rows[2:])


@pytest.mark.parametrize("order", Order)
def test_the_memory_block_stays_one_and_unedited(order):
    old, new = (write_block([f"- Fact: {text}"], "ab12", Markup.MARKDOWN) for text in ("Old", "New"))
    text = restored("\n".join(["Mine, above", *old, "Mine, below"]), "\n".join(new), order=order)
    assert not find_block(text.splitlines()).is_edited
    assert "Old" not in text
    assert text.count("Mine") == 2


@pytest.mark.parametrize("order", Order)
def test_putting_back_keeps_every_newer_line_in_order_and_leaves_nothing_lost(order):
    random = Random(15)

    def text(count):
        stock = ["", "", "### Done", "- none", "|===", "---"]
        return [
            random.choice(stock)
            if random.random() < 0.5
            else " ".join(f"w{random.getrandbits(40)}" for _ in range(random.randint(1, 8)))
            for _ in range(count)
        ]

    def edited(lines):
        start = random.randint(0, len(lines))
        return lines[:start] + text(random.randint(0, 6)) + lines[random.randint(start, len(lines)) :]

    for _ in range(400):
        before = text(random.randint(1, 30))
        after = edited(edited(before))
        now = after + text(random.randint(0, 5))
        result = woven(before, now, put_back(before, after, now, order, Markup.MARKDOWN))
        remaining = iter(result)
        assert all(line in remaining for line in now)
        assert not [line for line in still_lost(before, after, result) if line.startswith("w")]
        own = Counter(line for line in result if line.count("w") > 4)
        assert max(own.values(), default=1) == 1
