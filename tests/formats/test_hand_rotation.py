import pytest

from memoryhub.core.layout import Markup
from memoryhub.core.text import read_lines
from memoryhub.formats.numbered.hand_rotation import find_hand_rotation
from tests.samples import SAMPLES, needs_samples


@pytest.mark.parametrize(
    ("order", "markup", "start"),
    [
        ("Every ten sessions, move the old ones to `.agents/backup/`.", Markup.MARKDOWN, "- Never"),
        ("Truncate INDEX to the last 10 sessions.", Markup.ASCIIDOC, "* Never"),
        ("Si INDEX est trop long, rotation backup.", Markup.ASCIIDOC, "* Jamais"),
        ("De\u0301placer les vieux fichiers vers backup/", Markup.MARKDOWN, "- Jamais"),
    ],
)
def test_an_order_is_found_and_its_replacement_is_not_one(order, markup, start):
    found = find_hand_rotation(["Rules", order], markup)
    assert found.lines == [2]
    assert found.replacement[0].startswith(start)
    assert "in place of line 2:" in found.describe("AGENT.md")
    assert "`memoryhub close`" in found.describe("AGENT.md")
    assert find_hand_rotation(found.replacement, markup) is None


@pytest.mark.parametrize(
    "line",
    [
        "Six steps (seven if backup rotation):",
        "API keys are used in rotation.",
        "Search `.agents/backup/` with grep.",
        "* **Never** move files into `.agents/backup/`.",
        "When asked for a rotation backup, run `memoryhub rotate --now`.",
    ],
)
def test_other_talk_of_rotation_is_no_order(line):
    assert find_hand_rotation([line], Markup.MARKDOWN) is None


@needs_samples
def test_four_real_folders_rotate_by_hand():
    found = {
        path.relative_to(SAMPLES).parts[1]: result.lines
        for path in SAMPLES.rglob("AGENT.adoc")
        if (result := find_hand_rotation(read_lines(path.read_bytes()), Markup.ASCIIDOC))
    }
    assert found == {
        "plantuml-gradle": [204, 205, 206, 207, 313],
        "bakery-gradle": [223, 224, 225, 226, 284],
        "jhipster-gradle-plugins": [240, 335, 336, 337, 338],
        "magic-stick": [155],
    }
