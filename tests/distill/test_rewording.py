from unittest.mock import Mock

import pytest

from memoryhub.distill.entries import rewording
from memoryhub.distill.entries.rewording import Originals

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
    originals = Originals(GONE)
    assert [originals.take(text), originals.take(text)] == [original, None]


def test_a_flood_of_items_is_not_compared_with_every_entry(monkeypatch):
    monkeypatch.setattr(rewording, "MOST_COMPARISONS", 1000)
    monkeypatch.setattr(rewording, "_likeness", likeness := Mock(return_value=0))
    originals = Originals(f"entry {n}" for n in range(100))
    assert not any(originals.take(f"item {n}") for n in range(100))
    assert likeness.call_count == 1000
