import random

import pytest

from memoryhub.distill.review.statements import cut_statements, pair_statements

FILLER = (
    "The importer reads each of the supplier feeds in turn and writes what it finds to the staging table."
)


def cut(text):
    return [(each.wording, each.start, each.end) for each in cut_statements(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Notes\n\n- One\n  goes on\n- Two", [("One goes on", 2, 3), ("Two", 4, 4)]),
        (
            "* **Decision:** cents\n** Reason: drift\n* Two",
            [("Decision: cents; Reason: drift", 0, 1), ("Two", 2, 2)],
        ),
        ("- Learnings:\n  - One\n  - Two", [("Learnings:", 0, 0), ("One", 1, 1), ("Two", 2, 2)]),
        (f"**Context**: {FILLER}\n**Lesson**: wait", [(f"Context: {FILLER}", 0, 0), ("Lesson: wait", 1, 1)]),
        ("- log_kind: note\n  next_step: ship", [("log_kind: note", 0, 0), ("next_step: ship", 1, 1)]),
        ("| Tool | Use |\n|---|---|\n| uv | locking |", [("uv — locking", 2, 2)]),
        ("One\n\n```\n- never\n```\n\n[source]\n----\n* always\n----", [("One", 0, 0)]),
    ],
    ids=["items", "details", "lead-in", "labels", "fields", "rows", "code"],
)
def test_a_passage_is_cut_into_what_can_stand_alone(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize("above", ["## Never do", "Things to avoid:", "== À éviter", "**Don't:**"])
def test_an_item_keeps_the_title_that_forbids_it(above):
    wording = cut(f"{above}\n\n- Force-push to main")[-1][0]
    assert wording == f"{above.strip('#=*: ')}: Force-push to main"


def test_a_forbidding_lead_in_ends_with_its_list():
    assert cut("- Never:\n  - Force-push\n- Rebase first")[1:] == [
        ("Never: Force-push", 1, 1),
        ("Rebase first", 2, 2),
    ]


def test_a_long_paragraph_is_cut_between_sentences_and_loses_no_word():
    chance = random.Random(4)
    sentences = [FILLER, "This takes an hour.", "Run `make. Then wait` first.", "Feeds differ, e.g. Acme's."]
    for _ in range(100):
        text = " ".join(chance.choices(sentences, k=12))
        pieces = [each.text for each in cut_statements(text)]
        assert " ".join(pieces) == text
        assert len(pieces) > 1 or text.count(FILLER) < 5
        assert not any(piece.startswith(("This", "Then", "Acme")) for piece in pieces[1:])


def test_a_statement_keeps_its_hash_when_its_list_grows_or_its_markup_changes():
    [before] = cut_statements("- Use **cents**.")
    assert cut_statements("== Money\n\n* Round late\n* Use cents")[1].text_hash == before.text_hash
    assert cut_statements("- Use `-D`")[0].text_hash != cut_statements("- Use `-d`")[0].text_hash


def test_masked_statements_are_paired_line_by_line():
    text, masked = "- One\n- The word is swordfish", "- One\n- The word is [gone]"
    old, new = ([each.text_hash for each in cut_statements(version)] for version in (text, masked))
    assert pair_statements(text, masked) == dict(zip(old, new, strict=True))


def test_a_superseded_decision_is_not_offered_as_if_it_stood():
    assert cut("### Superseded decisions\n\n- Use Redis")[-1][0] == "Superseded decisions: Use Redis"
    assert cut("### Deprecated endpoints\n\n- Keep them")[-1][0] == "Keep them"
