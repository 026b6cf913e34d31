"""Who reads a conversation, as it is shared, taken back, joined, renamed and handed on."""

import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from memoryhub.accounts.people import hub_owner
from memoryhub.accounts.tokens import create_token
from memoryhub.agents.briefing import Budget
from memoryhub.agents.operations import reading, searching, writing
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Event, Keeper, Project, Role
from memoryhub.archive.naming import rename_project
from memoryhub.archive.team import deactivate, hand_over, set_role
from memoryhub.conversations.local import ask_for_conversations, keep_current, may_ask
from memoryhub.conversations.parts import find_conversation
from memoryhub.conversations.removing import remove_conversation
from memoryhub.conversations.sharing import share, share_all
from memoryhub.core.errors import ForbiddenError, NotFoundError
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import Scope, find_entry
from memoryhub.projects.joining import join_projects, plan_join
from memoryhub.search.models import Passage
from tests.conversations.machine import LOG, found, kept, records_of
from tests.projects import git, ingested, write
from tests.web.browsing import client_of, person

SHELL = Actor.shell


def by_token(user, **options):
    return Actor(user, create_token(user, f"agent {user.tokens.count()}", **options)[0])


@pytest.fixture
def team(machine):
    talk = machine.talk().person("Use the marmalade queue.").auto_memory("MEMORY.md", "- Likes damsons.\n")
    other = machine.talk().person("And the quince cache.")
    write(machine.root, {"CLAUDE.local.md": "Mind the medlars.\n"})
    machine.ask()
    admin, outsider = person("admin", machine.project, Role.ADMIN), person("outsider")
    return SimpleNamespace(me=hub_owner(), admin=admin, outsider=outsider, talk=talk, other=other)


def reads(actor):
    return {word for word in ("marmalade", "quince", "damsons", "medlars") if found(actor, word)}


EVERYTHING = {"marmalade", "quince", "damsons", "medlars"}


def test_only_the_person_and_their_agents_read_them(machine, team):
    for actor in (SHELL(), Actor(team.me), by_token(team.me, all_projects=True)):
        assert reads(actor) == EVERYTHING
    for actor in (
        Actor(team.admin),
        by_token(team.admin, all_projects=True),
        by_token(team.me, all_projects=False),
    ):
        assert reads(actor) == set() and not actor.conversations()
        with pytest.raises(NotFoundError):
            find_conversation(actor, kept(team.talk).session_key)
        with pytest.raises(NotFoundError):
            actor.project(machine.project.companions.get().slug, or_companion=True)
        with pytest.raises(NotFoundError):
            reading.get(actor, machine.checkout, kept(team.talk).path)
    briefing = reading.brief(Actor(team.admin), machine.checkout, Budget.of(None, None))["text"]
    assert not any(word in briefing for word in EVERYTHING)
    assert list(SHELL().projects()) == [machine.project]


def test_one_is_shared_with_what_follows_and_taken_back_at_once(machine, team):
    assert reads(Actor(team.me)) == EVERYTHING
    share(Actor(team.me), kept(team.talk), True)
    team.talk.agent("With greengages.")
    machine.keep()
    assert reads(Actor(team.admin)) == {"marmalade"} and found(Actor(team.admin), "greengages")
    assert reads(Actor(team.outsider)) == set()
    assert found(Actor(team.me), "marmalade") == [kept(team.talk).path]
    for act in (lambda *given: share(*given, False), remove_conversation):
        with pytest.raises(ForbiddenError):
            act(Actor(team.admin), kept(team.talk))
    with pytest.raises(ForbiddenError):
        records_of(team.talk, Actor(team.admin))

    share(Actor(team.me), kept(team.talk), False)
    assert not Passage.objects.filter(project__person=None, text__contains="marmalade")
    assert reads(Actor(team.admin)) == set() and reads(Actor(team.me)) == EVERYTHING
    assert not Event.objects.filter(subject__contains="marmalade")


def test_sharing_all_takes_in_those_to_come_and_never_auto_memory(machine, team):
    assert share_all(Actor(team.me), machine.project, True) == 2
    machine.talk().person("Later, greengages.")
    share(Actor(team.me), kept(team.other), False)
    team.other.agent("More quince.")
    machine.keep()
    assert reads(Actor(team.admin)) == {"marmalade"} and found(Actor(team.admin), "greengages")
    with pytest.raises(ForbiddenError):
        share_all(by_token(team.me, can_write=True, all_projects=True), machine.project, False)
    share_all(Actor(team.me), machine.project, False)
    assert not found(Actor(team.admin), "greengages")


def test_a_citation_opens_for_those_who_may_read_its_source(machine, team):
    def cited(user):
        return [each.path for each in find_entry(Actor(user), entry.pk).visible_citations]

    me, path = Actor(team.me), kept(team.talk).path
    lines = locate_lines(me, machine.project.companions.get(), path, 7, 7)
    entry = create_entry(me, Draft("Use one queue.", Scope.of(machine.project), sources=[lines])).entry
    assert (cited(team.me), cited(team.admin)) == ([path], [])
    share(me, kept(team.talk), True)
    assert (cited(team.me), cited(team.admin)) == ([path], [path])
    share(me, kept(team.talk), False)
    assert (cited(team.me), cited(team.admin)) == ([path], [])
    remove_conversation(me, kept(team.talk))
    assert cited(team.me) == []


def test_an_agent_searches_reads_and_cites_the_recent_ones(machine, team):
    old = machine.talk(at=datetime.now(UTC) - timedelta(days=60)).person("Long ago, marmalade.")
    machine.keep()
    agent = by_token(team.me, can_write=True, all_projects=True)
    answer = searching.search(agent, "marmalade", [machine.project], mode="keyword")
    assert {(hit["project"], hit["path"]) for hit in answer["results"]} == {("shop", kept(team.talk).path)}
    assert answer["cold_matches"]
    assert (
        reading.get(agent, machine.checkout, kept(team.talk).path, 7, 1)["text"] == "Use the marmalade queue."
    )
    source = {"path": kept(team.talk).path, "start_line": 7, "end_line": 7}
    proposal = writing.propose(agent, machine.checkout, "Use one queue.", "rule", source=source)
    assert not find_entry(Actor(team.admin), proposal["id"]).visible_citations
    with pytest.raises(ForbiddenError):
        reading.get(agent, machine.checkout, kept(old).path)
    machine.project.agents_search_cold = True
    machine.project.save()
    assert "Long ago" in reading.get(agent, machine.checkout, kept(old).path)["text"]


def test_they_do_not_pass_to_the_hubs_next_owner(machine, team):
    team.admin.set_password("a long enough password")
    team.admin.save()
    hand_over(SHELL(), team.admin)
    team.me.refresh_from_db()
    machine.talk().person("Later, greengages.")
    machine.keep()
    heir = Actor(team.admin)
    assert heir.is_owner and reads(heir) == set() and not found(heir, "greengages") and not may_ask(heir)
    with pytest.raises(ForbiddenError):
        ask_for_conversations(heir, [machine.project])
    assert reads(Actor(team.me)) == EVERYTHING and found(Actor(team.me), "greengages")
    set_role(heir, team.me, machine.project, None)
    assert reads(Actor(team.me)) == set()


@pytest.mark.parametrize("both_have_some", [False, True])
def test_a_join_and_a_rename_keep_each_with_its_readers(machine, team, tmp_path, both_have_some):
    into = ingested(tmp_path / "market", LOG)
    machine.talk(cwd=into.root).person("At market, greengages.").auto_memory("MEMORY.md", "- Likes sloes.\n")
    share_all(SHELL(), machine.project, True)
    share(SHELL(), kept(team.other), False)
    if both_have_some:
        ask_for_conversations(SHELL(), [into.project])
        keep_current()
    join_projects(
        SHELL(), machine.project, into.project, plan_join(SHELL(), machine.project, into.project).stamp
    )
    rename_project(SHELL(), into.project, "fair")
    team.other.agent("With bullaces.")
    assert not keep_current()[into.project].problems

    assert {str(each) for each in Project.objects.all()} == {"fair"} and not Keeper.objects.get().shares_all
    assert reads(Actor(team.me)) == EVERYTHING and reads(Actor(team.admin)) == {"marmalade"}
    for word in ("greengages", "bullaces", "sloes"):
        assert found(Actor(team.me), word) and not found(Actor(team.admin), word)
    assert list(records_of(team.other).values()) == [team.other.path.read_bytes()]


def test_what_the_agent_loads_counts_personal_files_for_their_person_alone(machine, team):
    def pages():
        clients = (client_of(team.me), client_of(team.admin))
        texts = (each.get("/projects/shop/memory/loaded/").text for each in clients)
        return [re.findall(r"\d+ lines? · about \d+|about \d+ tokens?", text) for text in texts]

    (machine.root / "CLAUDE.local.md").unlink()
    git(machine.root, "init", "-q")
    ingested(machine.root, {"AGENTS.md": "Use tabs.\n", ".gitignore": "CLAUDE.md\n"})
    own, others = pages()
    assert own == others != []
    personal = {"CLAUDE.local.md": "@mine.md\n", "mine.md": "Medlars.\n" * 7, "CLAUDE.md": "Mine too.\n"}
    ingested(machine.root, personal | {"AGENTS.override.md": "And this.\n"})
    write(machine.root.parent, {".claude/rules/all.md": "For all my projects.\n"})
    assert pages()[1] == others and "7 lines · about 18" in pages()[0]


@pytest.mark.parametrize("fate", [None, Role.READER, "deactivated"])
def test_new_ones_are_not_shared_for_someone_who_no_longer_may(machine, team, fate):
    share_all(SHELL(), machine.project, True)
    hand_over(SHELL(), heir := team.admin)
    heir.refresh_from_db()
    if fate == "deactivated":
        deactivate(Actor(heir), team.me)
    else:
        set_role(Actor(heir), team.me, machine.project, fate)
    later = machine.talk().person("Said afterwards.")
    machine.keep()
    assert not kept(later).is_shared and kept(team.talk).is_shared
