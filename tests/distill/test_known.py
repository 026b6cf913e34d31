"""What agents already have is in no card and no theme."""

import pytest

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from memoryhub.distill.entries.lifecycle import retire_entry
from tests.distill.desk import TELLINGS, logs, remember, root_of, waiting
from tests.distill.test_themes import themes
from tests.projects import ingested, numbered_sessions

RULE = "Never run `migrate` against the billing replica before the nightly backup has finished."
REWORDED = "Lesson: never run `migrate` on the billing replica until the nightly backup has finished."
PLAIN = "The warehouse lies in a different time zone."


@pytest.fixture
def depot(db, tmp_path):
    return ingested(tmp_path / "depot", logs([f"- {REWORDED}\n- {PLAIN}"])).project


def test_a_card_is_left_out_while_a_loaded_file_says_it(depot, owner):
    assert waiting(owner) == [REWORDED, PLAIN]
    ingested(root_of(depot), {"AGENTS.md": f"# Rules\n\n- {RULE}\n- {PLAIN}\n"})
    assert waiting(owner) == []
    ingested(root_of(depot), {"AGENTS.md": f"# Rules\n\n- {PLAIN}\n"})
    assert waiting(owner) == [REWORDED]


def test_a_card_is_left_out_while_an_entry_that_reaches_its_project_says_it(depot, shop, owner):
    remember(RULE, shop)
    assert REWORDED in waiting(owner)
    own, team = remember(f"{RULE} Really.", depot), remember(f"{RULE} Ever.")
    for entry in (own, team):
        assert REWORDED not in waiting(owner)
        retire_entry(Actor.shell(), entry)
    assert REWORDED in waiting(owner)
    remember(RULE)
    Project.objects.update(team_memory=False)
    assert REWORDED in waiting(owner)


def test_the_rules_of_an_index_count_as_loaded(db, tmp_path, owner):
    files = numbered_sessions([1]) | {".agents/sessions/001-work.md": f"# Session 1\n\n{REWORDED}\n"}
    ingested(tmp_path / "depot", files | {".agents/INDEX.md": f"# Index\n\n## Rules\n\n- {RULE}\n"})
    assert not {RULE, REWORDED} & set(waiting(owner))


def test_a_rule_of_several_lines_covers_its_retelling_in_one(depot, owner):
    rules = "# Billing\n\n- Never run `migrate` on a replica.\n- The nightly backup must have finished.\n"
    ingested(root_of(depot), {"AGENTS.md": rules})
    assert waiting(owner) == [PLAIN]


@pytest.mark.parametrize(
    "correction",
    [
        RULE.replace("Never", "Always"),
        RULE.replace("before", "after"),
        RULE.replace("nightly", "weekly"),
        RULE.replace("`migrate`", "`migrate --fake`"),
        RULE.replace("finished", "finished, plus 30 minutes"),
    ],
)
def test_what_may_correct_a_known_line_is_offered(db, tmp_path, owner, correction):
    ingested(tmp_path / "depot", logs([correction]) | {"AGENTS.md": f"# Rules\n\n- {RULE}\n"})
    assert waiting(owner) == [correction]


def test_a_theme_is_left_out_while_its_own_project_loads_it(shop, tmp_path):
    loaded = {"AGENTS.md": "# Rules\n\n- Set the Redis eviction policy to noeviction.\n"}
    told = ingested(tmp_path / "told", logs(TELLINGS)).project
    ingested(root_of(shop), loaded)
    assert len(themes(told, shop)) == 1
    ingested(root_of(told), loaded)
    assert themes(told, shop) == []
