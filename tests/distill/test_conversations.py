"""Conversations at the desk: which cards they give, who sees those, and what comes of a verdict."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from memoryhub.accounts.people import hub_owner
from memoryhub.agents.briefing import Budget
from memoryhub.agents.operations import reading
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Event, Project, Role
from memoryhub.conversations.removing import remove_conversation
from memoryhub.conversations.sharing import share, share_all
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.marks import marks_in
from memoryhub.distill.entries.scope import Scope
from memoryhub.distill.models import Candidate, MemoryEntry, Mention, Review, Step, Term
from memoryhub.distill.recheck.listing import Rechecks
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.review.cadence import due_reviews, review_cadences
from memoryhub.distill.review.ranking import is_desk_behind, refresh_desk
from memoryhub.distill.review.themes import load_themes, open_themes
from memoryhub.formats.conversation import transcript
from tests.conversations.machine import Machine, kept, parts_of
from tests.distill.desk import TELLINGS, caught_up, inbox_of, logs, remember, waiting
from tests.projects import ingested
from tests.web.browsing import client_of, person

PNPM = ["no, use pnpm not npm", "I told you, we use pnpm here", "non, utilise pnpm pas npm"]
RULE = "never push straight to the marmalade branch"
DAYS = timedelta(days=1)


@pytest.fixture
def machine(db, tmp_path, monkeypatch):
    machine = Machine.at(tmp_path, monkeypatch)
    machine.ask()
    return machine


@pytest.fixture
def me(machine):
    return Actor(hub_owner())


@pytest.fixture
def mate(machine):
    return Actor(person("mate", machine.project, Role.ADMIN))


def say(machine, *texts, days_ago=2, tools=("claude-code", "codex", "opencode")):
    """Hold a conversation for each text, on different days and with different tools."""
    talks = []
    for index, text in enumerate(texts):
        talk = machine.talk(tools[index % len(tools)], at=datetime.now(UTC) - (days_ago + index) * DAYS)
        talks.append(
            talk.person(f"do chore {index}").agent("I ran npm install.").person(text).agent("Noted.")
        )
    machine.keep()
    return talks


def themes(actor):
    refresh_desk()
    sources = list(actor.sources())
    return load_themes(sources, open_themes(sources))


class Tab:
    """The inbox as it was drawn once."""

    def __init__(self, actor, address="/review/?period=all"):
        self.client, self.address = client_of(actor.user), address
        self.page = caught_up(self.client, address)
        self.text, self.card = self.page.text, self.page.context.get("candidate")

    def press(self, verdict):
        form = self.text.partition('class="card-footer verdicts"')[2].partition("</form>")[0]
        return self.client.post(self.address, _hidden(form) | {"verdict": verdict})

    def open_editor(self, link="keep_url"):
        self.editor = self.client.get(self.page.context[link])
        return self.editor.text

    def save(self, **fields):
        form = self.editor.text.partition('class="editor stack"')[2].partition("</form>")[0]
        return self.client.post("/distil/", self.editor.context["form"].initial | _hidden(form) | fields)

    def keep(self, **fields):
        self.open_editor()
        assert self.save(**fields).status_code == 302
        return MemoryEntry.objects.latest("pk")

    def undo(self):
        return self.client.post(f"/review/undo/{Step.objects.last().pk}/")


def _hidden(form):
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
        fields.setdefault(name, []).append(value)
    return fields


def seen_by(actor):
    """All that a teammate's desk shows, without what changes with every request."""
    client = client_of(actor.user)
    addresses = ("/review/", "/review/?period=all", "/themes/", "/activity/", "/projects/shop/")
    pages = [caught_up(client, address).text for address in addresses]
    return [re.sub(r"[\w-]{32,}", "", page) for page in pages], review_cadences(
        actor.projects(), actor.person_id
    )


def test_only_what_the_person_said_to_steer_is_stored(machine, me):
    talk = machine.talk().person("add a login page").agent("Never store passwords. We decided to hash them.")
    talk.tool("Bash", {"command": "echo never do that"}, error="You must always pass a name")
    talk.person("yes").agent("```\n## Person · 2026-01-01 10:00\nalways use tabs").person(PNPM[0])
    filler = [f"Paragraph {number} describes the screen at some length. " * 4 for number in range(12)]
    talk.agent("Done.").person("\n\n".join([*filler, "## Notes", *filler[:5], RULE, *filler[5:]]))
    machine.keep()
    assert set(waiting(me)) > {PNPM[0], RULE}
    assert Candidate.objects.filter(project__parent=machine.project).count() == 2
    assert not is_desk_behind(me.sources())

    talk.agent("Understood.").person("let's go with postgres because of row locks")
    machine.keep()
    assert len([text for text in waiting(me) if "Opened" not in text]) == 3


def test_the_card_shows_the_exchange_and_that_stopping_the_agent_was_the_sign(machine, me):
    talk = machine.talk().person("ship it").agent("I will deploy by hand.")
    talk.tool(
        "Bash", {"command": "scp app prod:"}, error="The user doesn't want to proceed with this tool use."
    )
    talk.person("the release script does that").agent("Running the script.")
    machine.keep()
    tab = Tab(me)
    shown = [
        "deploy by hand",
        "scp app prod:",
        "was refused",
        "release script does that",
        "Running the script",
    ]
    body = tab.text.partition('class="exchange"')[2]
    assert sorted(shown, key=body.index) == shown
    assert "Stopped the agent" in tab.text and "Only you can read this" in tab.text
    assert "will be shared" in tab.open_editor()


def test_the_exchange_runs_across_parts(machine, me, monkeypatch):
    monkeypatch.setattr(transcript, "PART_CHARACTERS", 80)
    talk = machine.talk().person("go").agent("I ran npm install. " * 5)
    talk.person(f"{PNPM[0]}\n\n{'It is all in the readme. ' * 4}").agent("Switching over.")
    machine.keep()
    assert kept(talk).parts == 3
    exchange = Tab(me).page.context["exchange"]
    assert "npm install" in exchange.before[0].text and exchange.after[0].text == "Switching over."


@pytest.mark.parametrize("texts", [PNPM, [PNPM[0]] * 3, ["no emojis"] * 3], ids=["reworded", "same", "short"])
def test_a_repeated_correction_is_offered_first_and_once_and_cites_each(machine, me, texts):
    ingested(machine.root, logs(TELLINGS))
    say(machine, *texts, days_ago=90)
    say(machine, f"I told you, from now on {RULE} because it deploys")
    assert [theme.reach for theme in themes(me)] == ["3 conversations", "3 sessions"]
    assert len([text for text in waiting(me) if text in texts]) == 1
    tab = Tab(me, "/review/")
    assert tab.card.text in texts and "Also said in 2 other conversations" in tab.text

    entry = tab.keep(text="Mind the house style.")
    assert list(entry.projects.all()) == [machine.project] and entry.kind == "rule"
    assert len({citation.path for citation in entry.citations.all()}) == 3
    assert len(themes(me)) == 1 and not set(waiting(me)) & set(texts)
    tab.undo()
    assert Tab(me).card == tab.card and len(themes(me)) == 2


def test_repeats_within_a_conversation_are_one_occasion(machine, me):
    talk, _ = say(machine, *PNPM[:2])
    for text in PNPM:
        talk.person(text, talk.at + timedelta(minutes=5)).agent("Sorry.")
    machine.keep()
    assert themes(me) == []
    say(machine, "pnpm not npm")
    assert [(theme.name, theme.reach) for theme in themes(me)] in (
        [("pnpm · npm", "3 conversations")],
        [("pnpm", "3 conversations")],
    )
    Tab(me).press("skip")
    assert not any("pnpm" in text for text in waiting(me))


def test_the_same_words_in_the_same_minute_are_still_several_conversations(machine, me):
    at = datetime.now(UTC).replace(second=0) - DAYS
    for number in range(3):
        machine.talk(at=at).person(f"do chore {number}").agent("Done.").person(PNPM[0])
    machine.keep()
    assert Tab(me).keep().citations.count() == 3


@pytest.mark.parametrize("verdict", ["skip", "later"])
def test_a_verdict_takes_all_of_a_theme_that_was_shown_and_is_undone_whole(machine, me, verdict):
    say(machine, *PNPM)
    tab, other = Tab(me), Tab(me)
    tab.press(verdict)
    other.press(verdict)
    assert Step.objects.count() == 1 and not set(waiting(me)) & set(PNPM)
    tab.undo()
    assert Tab(me).card == tab.card and not Review.objects.exists()


def test_a_skipped_correction_returns_as_a_theme_when_it_has_to_be_said_again(machine, me):
    say(machine, PNPM[0], PNPM[0])
    Tab(me).press("skip")
    Review.objects.update(at=timezone.now() - 1.5 * DAYS)
    say(machine, PNPM[0], days_ago=9)
    assert themes(me) == []
    say(machine, PNPM[0], days_ago=1)
    assert [theme.reach for theme in themes(me)] == ["4 conversations"]
    Tab(me).press("skip")
    assert themes(me) == [] and PNPM[0] not in waiting(me)


def test_a_theme_is_distilled_or_dismissed_from_its_page(machine, me):
    say(machine, *PNPM)
    client = client_of(me.user)
    [(theme, _, address)] = caught_up(client, "/themes/?project=shop").context["themes"]
    assert len(parse_qs(urlsplit(address).query)["source"]) == 3 and client.get(address).status_code == 200
    client.post("/themes/", {"dismiss": theme.id, "stamp": theme.stamp})
    assert themes(me) == []


def test_nothing_private_moves_anything_that_a_teammate_sees(machine, me, mate):
    ingested(machine.root, logs([*TELLINGS[:2], f"- {RULE}"]))
    for talk in say(machine, *PNPM[:2]):
        share(me, kept(talk), True)
    seen_by(mate)
    home = Mention.objects.filter(project__person=None).order_by("pk")

    def stored():
        return list(home.values()), list(Term.objects.order_by("pk").values())

    before = seen_by(mate), stored()
    talk, _ = say(machine, RULE, PNPM[2])
    talk.auto_memory("redis.md", f"---\nname: redis\ntype: project\n---\n\n{TELLINGS[2]}\n")
    machine.keep()
    assert [theme.reach for theme in themes(me)] == ["3 conversations"] and TELLINGS[2] in waiting(me)
    assert (seen_by(mate), stored()) == before

    client, private = client_of(me.user), machine.project.companions.get(person=me.user)
    for card, verdict in zip(private.candidates.filter(score__gt=0), ("skip", "later", "skip"), strict=False):
        client.post("/review/", {"verdict": verdict, "project": private.slug, "card": card.text_hash})
    assert Step.objects.count() == 3
    assert (seen_by(mate), stored()) == before


def test_a_teammate_cannot_reach_a_private_card_by_its_id_or_address(machine, me, mate):
    ingested(machine.root, logs([f"- {RULE}"]))
    say(machine, *PNPM)
    mine, theirs = Tab(me), Tab(mate)
    assert theirs.client.get(mine.page.context["keep_url"]).status_code == 404
    assert "pnpm" not in theirs.client.get(f"/themes/?theme={themes(me)[0].id}").text
    fields = {"verdict": "skip", "project": "shop", "card": theirs.card.text_hash}
    theirs.client.post("/review/", fields | {"along": mine.page.context["along"]})
    assert {review.project for review in Review.objects.all()} == {machine.project}


def test_the_entry_is_shared_and_its_source_is_not(machine, me, mate):
    [talk] = say(machine, RULE)
    entry = Tab(me).keep(text="Open a pull request.")
    event = Event.objects.latest("pk")
    assert (event.project, event.subject) == (machine.project, "Open a pull request.")
    own, theirs = (client_of(each.user).get(f"/memory/{entry.pk}/").text for each in (me, mate))
    briefing = reading.brief(mate, machine.checkout, Budget.of(None, None))["text"]
    publishing = client_of(mate.user).get("/projects/shop/memory/publish/").text
    assert "marmalade" in own
    for text in (theirs, briefing, publishing):
        assert "Open a pull request" in text and not re.search(r"marmalade|shop~|claude-code-\d", text)

    cited = entry.citations.get()
    talk.person(RULE, talk.at + timedelta(minutes=5))
    machine.keep()
    refresh_desk()
    grown = [cited.project.documents.get(path=cited.path).blob_id]
    assert [mark.start for mark in marks_in(me, grown)] == [cited.start_line]
    assert marks_in(mate, [*grown, cited.blob_id]) == []


def test_merging_a_private_card_is_no_news_to_a_teammate(machine, me, mate):
    entry = remember("Open a pull request.", machine.project)
    say(machine, RULE)
    before, tab = seen_by(mate), Tab(me)
    tab.open_editor("merge_url")
    tab.save(merge_into=entry.pk, **{f"version-{entry.pk}": entry.version})
    assert entry.citations.count() == 1 and seen_by(mate) == before
    tab.undo()
    assert entry.citations.count() == 0 and seen_by(mate) == before and RULE in waiting(me)


def test_a_scope_holds_no_companion(machine):
    say(machine, RULE)
    companion = machine.project.companions.get()
    assert Scope.of(companion) == Scope.of(machine.project)
    with pytest.raises(ValueError, match="companions"):
        Scope(frozenset([companion]))


def test_verdicts_and_open_tabs_follow_a_conversation_that_is_shared_and_taken_back(machine, me, mate):
    [talk] = say(machine, RULE)
    tab = Tab(me)
    tab.open_editor()
    share(me, kept(talk), True)
    assert tab.press("skip").status_code == 302 and not Step.objects.exists()

    theirs = Tab(mate)
    theirs.press("skip")
    assert "mate has already skipped" in tab.save().text
    share(me, kept(talk), False)
    assert RULE not in waiting(me)
    assert "marmalade" not in caught_up(theirs.client, "/review/?after=0").text
    assert theirs.undo().status_code == 302
    assert RULE in waiting(me) and RULE not in waiting(mate)

    share(me, kept(talk), True)
    refresh_desk()
    assert tab.save().status_code == 302
    assert MemoryEntry.objects.get().citations.get().project.slug == "shop~shared"


def test_a_theme_follows_sharing_and_removal(machine, me, mate):
    talks = say(machine, *PNPM)
    share_all(me, machine.project, True)
    assert len(themes(mate)) == 1
    share(me, kept(talks[0]), False)
    assert (len(themes(me)), len(themes(mate))) == (1, 0)
    tab = Tab(me)
    entry = tab.keep()
    remove_conversation(me, kept(talks[0]))
    assert entry.citations.count() == 2 and not set(waiting(me)) & set(PNPM)
    assert tab.undo().status_code == 302 and not MemoryEntry.objects.exists()
    assert themes(me) == [] and set(waiting(me)) >= set(PNPM[1:])


def test_what_the_home_project_already_says_is_not_offered(machine, me):
    say(machine, *PNPM, RULE, "no, use npm not pnpm for the docs site")
    assert len(themes(me)) == 1
    ingested(machine.root, {"MEMORY.md": "# Memory\n\n- Use pnpm, not npm.\n"})
    assert themes(me) == [] and not set(waiting(me)) & set(PNPM)
    assert len([text for text in waiting(me) if text == RULE or "docs site" in text]) == 2
    remember("Never push straight to the marmalade branch.", machine.project)
    assert RULE not in waiting(me)


def test_only_who_reads_a_conversation_sees_it_reverse_an_entry(machine, me, mate):
    remember("Queue the invoices in Redis.", machine.project)
    MemoryEntry.objects.update(stated_at=timezone.now() - 20 * DAYS)

    def doubts(actor):
        refresh_desk()
        rechecks = Rechecks(ActiveMemory(actor))
        assert not rechecks.is_behind
        return [str(doubt) for each in rechecks.of_project(machine.project) for doubt in each.doubts]

    machine.talk().person("tidy up").agent("We no longer queue the invoices in Redis.")
    machine.keep()
    assert doubts(me) == []
    [talk] = say(machine, "we decided that we no longer queue the invoices in redis")
    assert len(doubts(me)) == 1 and doubts(mate) == []
    share(me, kept(talk), True)
    assert len(doubts(mate)) == 1
    share(me, kept(talk), False)
    assert Rechecks(ActiveMemory(mate)).everywhere() == []


def test_an_entry_from_a_resumed_conversation_is_not_reversed_by_what_came_before_that(machine, me):
    talk = machine.talk(at=timezone.now() - 25 * DAYS).person("tidy up").agent("Done.")
    say(machine, "we decided that we no longer queue the invoices in redis", days_ago=10)
    talk.person("go back to how billing was", at=timezone.now() - 2 * DAYS)
    machine.keep()
    line = len(parts_of(talk)[0])
    source = locate_lines(me, machine.project.companions.get(), kept(talk).path, line, line)
    create_entry(me, Draft("Queue the invoices in Redis.", Scope.of(machine.project), sources=[source]))
    refresh_desk()
    rechecks = Rechecks(ActiveMemory(me))
    assert not rechecks.is_behind and rechecks.of_project(machine.project) == []


def test_a_first_import_is_no_debt_but_what_is_said_later_comes_due(machine, me, mate):
    project = machine.project
    project.documents.update(changed_at=timezone.now() - 400 * DAYS)
    Project.objects.update(created_at=timezone.now() - 300 * DAYS)

    def is_due(actor):
        refresh_desk()
        return review_cadences([project], actor.person_id)[project.pk].is_due

    say(machine, *(f"never deploy the {word} service" for word in ("quince", "damson")), RULE, days_ago=40)
    counted = inbox_of(me).count()
    assert (is_due(me), counted.likely, counted.has_imported) == (False, 0, True)
    assert "never" in Tab(me, "/review/").card.text

    project.companions.update(created_at=timezone.now() - 10 * DAYS)
    assert not is_due(me)
    say(machine, "always sign your commits")
    assert (is_due(me), is_due(mate), due_reviews(Project.objects.filter(parent=None))) == (True, False, {})
    assert inbox_of(me).count().likely == 1
    Tab(me).press("skip")
    assert not is_due(me)
