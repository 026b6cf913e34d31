import pytest

from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.distill.review.themes import load_themes, open_themes
from tests.distill.desk import TELLINGS, logs, remember, root_of
from tests.projects import ingested


def themes(*projects):
    refresh_desk()
    return load_themes(projects, open_themes(projects))


@pytest.fixture
def told(db, tmp_path):
    return ingested(tmp_path / "told", logs(TELLINGS)).project


def test_three_tellings_make_a_theme_named_by_what_they_share(told):
    [theme] = themes(told)
    assert (theme.name, theme.reach) == ("redis · eviction · policy", "3 sessions")
    assert theme.wording in TELLINGS[1:]


@pytest.mark.parametrize(
    "texts",
    [[TELLINGS[0]] * 4, [f"{TELLINGS[0]} Again, {n}." for n in range(4)], ["\n\n".join(TELLINGS)]],
    ids=["copies", "near copies", "one session"],
)
def test_copies_and_one_session_are_no_recurrence(db, tmp_path, texts):
    assert themes(ingested(tmp_path / "told", logs(texts)).project) == []


def test_a_cloned_project_does_not_double_a_theme(told, tmp_path):
    assert len(themes(told, ingested(tmp_path / "clone", logs(TELLINGS)).project)) == 1


def test_a_theme_forms_as_tellings_arrive_and_only_from_projects_that_one_can_read(db, tmp_path):
    first = ingested(tmp_path / "first", logs(TELLINGS[:2])).project
    assert themes(first) == []
    second = ingested(tmp_path / "second", logs(TELLINGS[2:])).project
    assert [theme.reach for theme in themes(first, second)] == ["3 sessions, 2 projects"]
    assert themes(first) == []


def test_an_entry_that_says_it_ends_the_theme(told):
    remember("Set the Redis eviction policy to noeviction", told)
    assert themes(told) == []


def test_a_dismissed_theme_returns_when_it_comes_up_again(told, owner):
    [theme] = themes(told)
    verdicts.dismiss_theme(owner, theme, theme.stamp)
    assert themes(told) == []
    again = "Carts were emptied because somebody switched the Redis eviction policy back on Friday."
    ingested(root_of(told), logs([again], start=9))
    assert [theme.reach for theme in themes(told)] == ["4 sessions"]
