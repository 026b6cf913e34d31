from datetime import date

import pytest

from memoryhub.agents.scaffold import LAYOUTS, scaffold
from memoryhub.core.errors import HubError
from memoryhub.core.layout import Markup
from memoryhub.formats.numbered.hand_rotation import find_hand_rotation

TODAY = date(2026, 5, 2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_agent_is_told_its_habits_and_a_second_run_adds_nothing(tmp_path, layout):
    first = scaffold(tmp_path / "new", layout, TODAY)
    text = (tmp_path / "new" / first.created[0]).read_text()
    for habit in (
        "`session_status` about every ten messages",
        "do not remember",
        "`memoryhub rotate --now .`",
    ):
        assert habit in text
    assert "`/" not in text
    assert find_hand_rotation(text.split("\n"), Markup.MARKDOWN) is None
    second = scaffold(tmp_path / "new", None, date(2026, 7, 1))
    assert (second.created, second.kept, second.advice) == ([], first.created, "")


def test_with_a_teams_hub_init_makes_no_database(hub, tmp_path):
    done = hub.run(
        "init",
        tmp_path / "new",
        env={"MEMORYHUB_HUB": "https://hub.example", "MEMORYHUB_HOME": str(tmp_path / "data")},
    )
    assert "`sync .`" in done.stdout
    assert not list(tmp_path.rglob("*.sqlite3"))


def test_what_is_there_is_kept_and_gets_no_twin(tmp_path):
    (tmp_path / ".agents").mkdir()
    theirs = [tmp_path / name for name in ("AGENT.adoc", ".agents/index.adoc", ".agents/PROMPT_REPRISE.md")]
    for path in theirs:
        path.write_text("Ours.")
    result = scaffold(tmp_path, None, TODAY)
    assert result.created == [
        ".agents/MEMORY.adoc",
        ".agents/SESSIONS_HISTORY.adoc",
        ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-05.adoc",
    ]
    assert {path.read_text() for path in theirs} == {"Ours."}
    assert result.advice.startswith("Add these lines to AGENT.adoc:\n* Call `session_status`")


def test_a_path_that_is_no_project_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, cause in (("file", "not a folder"), ("file/a", "could not create"), (".agents", "project's")):
        with pytest.raises(HubError, match=cause):
            scaffold(tmp_path / name, None, TODAY)
