import pytest

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.models import Blob, ColdWave, Forgetting, Project
from memoryhub.archive.projects import find_checkout, register_folder, select_below, select_checkouts
from memoryhub.core.errors import NotFoundError
from tests.projects import commit_all, contents, git, ingested, write

pytestmark = pytest.mark.django_db

INDEX = {".agents/INDEX.md": "# Index\n"}


def test_two_folders_that_share_a_name_are_two_projects(tmp_path):
    for parent in ("a/work", "a/home", "b/home"):
        ingested(tmp_path / parent / "Mon Appli", INDEX)
    assert [each.slug for each in Project.objects.order_by("pk")] == [
        "mon-appli",
        "home-mon-appli",
        "mon-appli-2",
    ]


def test_clones_of_one_remote_are_one_project_and_the_first_rotates(tmp_path):
    for name, url in [("first", "git@example.org:team/app.git"), ("second", "https://example.org/team/app")]:
        commit_all(write(tmp_path / name, INDEX))
        git(tmp_path / name, "remote", "add", "origin", url)
    checkouts = select_checkouts([str(tmp_path)]).checkouts
    assert [(each.project.slug, each.is_primary) for each in checkouts] == [("first", True), ("first", False)]


def test_a_project_is_found_by_slug_by_path_or_from_within(tmp_path, monkeypatch):
    checkout = ingested(tmp_path / "repo/app", {**INDEX, "src/main.py": ""})
    monkeypatch.chdir(tmp_path / "repo/app/src")
    for name in (None, "app", "..", str(tmp_path / "repo")):
        assert find_checkout(name) == checkout


@pytest.mark.parametrize(("name", "message"), [("nope", "neither a project nor"), (".", "No memory found")])
def test_a_name_that_leads_nowhere_says_why(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NotFoundError, match=message):
        select_checkouts([name])


def test_forget_removes_what_only_that_project_holds_and_is_logged(tmp_path):
    files = {**INDEX, ".agents/backup/old/001-a.md": "only here"}
    project = ingested(tmp_path / "gone", files).project
    ingested(tmp_path / "kept", INDEX)

    forget_project(Actor.shell(), project)

    assert [blob.content for blob in Blob.objects.all()] == [b"# Index\n"]
    assert not ColdWave.objects.exists()
    assert list(Forgetting.objects.values_list("slug", "is_open")) == [("gone", False)]
    assert contents(tmp_path / "gone").keys() == files.keys()


def test_docs_given_by_path_is_its_parent_unless_it_was_registered_by_itself(tmp_path):
    new, old = (write(tmp_path / name / "docs", {"WORKING_MEMORY.md": name}) for name in ("new", "old"))
    register_folder(old)
    assert [one.root for docs in (new, old) for one in select_below(str(docs)).checkouts] == [new.parent, old]
