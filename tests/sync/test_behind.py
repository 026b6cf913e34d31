"""A checkout that is behind never rolls the project back, or makes duplicates."""

import shutil

import pytest

from memoryhub.archive.access import Actor
from memoryhub.archive.checkouts import make_primary
from memoryhub.archive.models import Checkout, Project, Role
from memoryhub.archive.status import project_statuses
from memoryhub.distill.models import Candidate
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.search.filters import Filters
from memoryhub.sync.client.memory import RemoteMemory
from tests.projects import contents, ingested, numbered_sessions, rotate_checkout, write
from tests.search.conftest import find, texts
from tests.sync.conftest import REMOTE

DUE = numbered_sessions(range(1, 21))
COLD = {**dict.fromkeys(range(1, 11), "cold"), **dict.fromkeys(range(11, 21), "hot")}


def tiers():
    return dict(Project.objects.get().sessions.values_list("number", "tier"))


def as_people_see_it():
    hits = find("work notes history task", limit=100).hits
    refresh_desk()
    [status] = project_statuses(Project.objects.all())
    return {
        "sessions": list(status.project.sessions.values_list("key", "tier", "title")),
        "figures": (status.checkout.hot_lines, status.waves, status.latest_session.key),
        "found": sorted((hit.passage.text, hit.place.source.tier) for hit in hits),
        "inbox": sorted(Candidate.objects.filter(is_open=True).values_list("passage__text", flat=True)),
    }


def check_out(root, files, branch="main"):
    shutil.rmtree(root / ".agents")
    write(root, {**files, ".git/HEAD": f"ref: refs/heads/{branch}"})


@pytest.mark.parametrize("branch", ["main", "feature"])
@pytest.mark.parametrize("sessions", [5, 20])
def test_a_clone_that_has_not_pulled_changes_nothing(ana, ben, branch, sessions):
    ana.sync(root := ana.clone(old := numbered_sessions(range(1, sessions + 1))))
    ana.sync(write(root, DUE), rotate=True)
    before = as_people_see_it()
    assert before["inbox"]
    result = ben.join(Role.CURATOR).sync(ben.clone(old, branch=branch), rotate=True)
    assert (result.uploaded, result.rotated) == (0, False)
    assert as_people_see_it() == before


def test_agents_are_not_told_what_the_primary_has_moved_on_from(ana, ben):
    old, new = ({**DUE, "PROMPT_REPRISE.md": f"Deploy with {tool}.\n"} for tool in ("rsync", "nix"))
    ana.sync(root := ana.clone(old))
    ben.join(Role.CURATOR).sync(other := ben.clone(old))
    ana.sync(write(root, new))
    current = Filters(current_only=True)
    assert texts(find("deploy", filters=current)) == ["Deploy with nix."]

    ben.sync(write(other, new))
    ana.sync(write(root, old))
    assert "Deploy with nix." in texts(find("deploy", filters=current))


@pytest.mark.parametrize("branch", ["main", "old"])
def test_the_primary_going_back_leaves_sealed_sessions_cold(ana, branch):
    ana.sync(root := ana.clone(DUE), rotate=True)
    check_out(root, numbered_sessions(range(1, 16)), branch)
    ana.sync(root)
    assert {number for number, tier in tiers().items() if tier == "cold"} >= set(range(1, 11))
    assert (len(tiers()), Project.objects.get().waves.count()) == (20, 1)


def test_two_machines_that_rotate_the_same_sessions_make_one_wave(ana, ben):
    ana.sync(root := ana.clone(DUE))
    wave = ben.join(Role.CURATOR).sync(ben.clone(DUE), rotate=True, now=True).wave
    assert tiers() == COLD
    result = ana.sync(root, rotate=True)
    assert list(map(str, result.news)) == [
        f"not rotated: it lacks {wave}, sealed on ben@laptop. Pull or merge that first, or pass `--now`"
    ]

    assert ana.sync(root, rotate=True, now=True).wave == wave
    assert (tiers(), Project.objects.get().waves.count()) == (COLD, 1)
    seen = as_people_see_it()
    assert len(set(seen["inbox"])) == len(seen["inbox"])
    assert len(dict(seen["found"])) == len(seen["found"])


def test_a_primary_that_is_behind_does_not_make_newer_sessions_cold(ana, ben):
    ana.sync(ana.clone(numbered_sessions(range(1, 6))))
    ben.join(Role.CURATOR).sync(ben.clone(DUE), rotate=True, now=True)
    assert tiers() == COLD


def test_a_session_is_titled_as_the_primary_titles_it(ana, ben):
    ana.sync(root := ana.clone(DUE))
    ben.join(Role.CURATOR).sync(ben.clone(DUE))
    ana.sync(write(root, {".agents/INDEX.md": DUE[".agents/INDEX.md"].replace("work 20", "better")}))
    assert Project.objects.get().sessions.get(key="20").title == "better"
    make_primary(Actor.shell(), Checkout.objects.get(machine="ben@laptop"))
    assert Project.objects.get().sessions.get(key="20").title == "work 20"


def at_session(last):
    return {**numbered_sessions(range(1, last + 1)), "PROMPT_REPRISE.md": f"Deploy release {last}.\n"}


def as_agents_see_it(laptop):
    def get(route, **query):
        return laptop.connection.get(route, query, dict)

    hits = get("search", q="deploy release")["results"]
    return {
        "project": get("projects/shop"),
        "briefing": get("projects/shop/brief")["text"],
        "handoff": get("projects/shop/file", path="PROMPT_REPRISE.md")["text"],
        "found": [hit["text"] for hit in hits],
    }


@pytest.mark.parametrize("remote", [REMOTE, ""], ids=["clones", "no git remote"])
def test_the_project_follows_a_teammate_until_the_primary_has_pulled(ana, ben, remote, monkeypatch):
    ana.sync(root := write(ana.home / "shop", {**at_session(5), ".git/config": remote}))
    other = write(ben.home / "shop", {**at_session(7), ".git/config": remote})
    ben.join(Role.CURATOR).sync(other, project=None if remote else "shop")
    before_the_pull = as_agents_see_it(ana)
    assert before_the_pull["found"] == [before_the_pull["handoff"]] == ["Deploy release 7."]

    monkeypatch.setenv("MEMORYHUB_TOKEN", ana.connection.token)
    excerpt = RemoteMemory(ana.connection.url, root).get("PROMPT_REPRISE.md", 1, 10)
    assert (excerpt["text"], len(excerpt["notices"])) == ("Deploy release 7.", 1)

    ana.sync(write(root, at_session(7)))
    assert as_agents_see_it(ana) == before_the_pull
    assert Project.objects.get().leading_checkout().is_primary


@pytest.mark.parametrize("branch", ["main", "old"])
def test_the_primary_going_back_changes_nothing_and_does_not_rotate(ana, ben, branch):
    ana.sync(root := ana.clone(at_session(30)), rotate=True)
    ben.join(Role.CURATOR).sync(shutil.copytree(root, ben.home / "shop"))
    before = as_agents_see_it(ana), tiers()
    check_out(root, at_session(20), branch)
    assert ana.sync(root, rotate=True).reason.startswith("it lacks")
    assert (as_agents_see_it(ana), tiers()) == before


def test_a_rotation_on_one_machine_and_a_session_on_the_other_both_count(ana, ben):
    ana.sync(root := ana.clone(at_session(20)))
    ben.join(Role.CURATOR).sync(ben.clone(at_session(21)))
    lines = ana.sync(root, rotate=True).hot_lines_after
    seen = as_agents_see_it(ana)
    assert seen["found"] == [seen["handoff"]] == ["Deploy release 21."]
    assert "Deploy release 21." in seen["briefing"]
    assert (seen["project"]["hot_lines"], tiers()) == (lines, COLD | {21: "hot"})


def test_pulling_a_teammates_rotation_is_not_taken_for_a_loss(ana, ben):
    ana.sync(root := ana.clone(DUE), rotate=True)
    ben.join(Role.CURATOR).sync(other := ben.clone(numbered_sessions(range(1, 19))))
    check_out(other, contents(root))
    assert ben.sync(other).warnings == []


def test_a_primary_with_a_session_of_its_own_still_leads(ana, ben):
    ana.sync(ana.clone(numbered_sessions([1, 2, 4])))
    ben.join(Role.CURATOR).sync(ben.clone(numbered_sessions([1, 2, 3, 5])))
    assert Project.objects.get().leading_checkout().is_primary


def test_a_folder_on_the_hub_does_not_rotate_an_old_commit(db, tmp_path):
    checkout = ingested(root := tmp_path / "shop", at_session(30))
    assert rotate_checkout(checkout).rotated
    check_out(root, at_session(20), "old")
    assert rotate_checkout(checkout).reason.startswith("it lacks")
    assert rotate_checkout(checkout, now=True).rotated
