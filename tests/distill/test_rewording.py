from unittest.mock import Mock

import pytest

from memoryhub.distill.entries import rewording
from memoryhub.distill.entries.rewording import pair_rewordings

GONE = [
    "Use HS256",
    "Deploy on Tuesdays",
    "Deploy previews are built from every pull request",
    "先备份再部署服务",
]


@pytest.mark.parametrize(
    ("text", "original"),
    [
        ("Use RS256", GONE[0]),
        ("Deploy on Thursdays", GONE[1]),
        ("Every pull request gets its deploy previews built", GONE[2]),
        ("先备份再部署新服务", GONE[3]),
        ("Added by hand", None),
    ],
)
def test_a_rewording_finds_its_original_once(text, original):
    pairs = pair_rewordings({1: text, 2: text}, {each: each for each in GONE})
    assert [pairs.get(1), pairs.get(2)] == [original, None]


def test_the_closest_rewording_wins_wherever_it_stands():
    new = {"added": "Deploy docs on Mondays", "reworded": "Deploy on Tuesdays only"}
    assert pair_rewordings(new, {"old": "Deploy on Tuesdays"}) == {"reworded": "old"}


def test_a_flood_of_items_is_not_compared_with_every_entry(monkeypatch):
    monkeypatch.setattr(rewording, "MOST_COMPARISONS", 1000)
    monkeypatch.setattr(rewording, "_likeness", likeness := Mock(return_value=0))
    assert not pair_rewordings({n: f"item {n}" for n in range(100)}, {n: f"entry {n}" for n in range(100)})
    assert likeness.call_count == 1000
