import io
import re
import zipfile
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.accounts.people import hub_owner
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Keeper, Project, Role
from memoryhub.conversations.parts import documents_by_companion
from memoryhub.conversations.sharing import share
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import Scope
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.jobs.worker import Listening
from memoryhub.search.indexing import refresh_index
from tests.conversations.machine import Machine, kept, parts_of, records_of
from tests.projects import git, ingested, write
from tests.web.browsing import client_of, person
from tests.web.filling import fill, landing

OVERVIEW, TIMELINE, OWN = (f"/projects/shop/{page}" for page in ("", "sessions/", "conversations/"))
KEEP = "Keep my conversations"


@pytest.fixture
def machine(db, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
    return Machine.at(tmp_path, monkeypatch)


@pytest.fixture
def me(machine):
    return client_of(hub_owner())


@pytest.fixture
def teammate(machine):
    return client_of(person("grace", machine.project, Role.CURATOR))


def on(month, day):
    return datetime(2026, month, day, 12, tzinfo=UTC)


def address(talk):
    return f"{TIMELINE}{kept(talk).session_key}/"


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def titles(response):
    return [row.session.title or row.session.label for row in response.context["sessions"]]


def marked(response):
    return re.findall(r'class="marked[^>]*>([^<]*)', response.text)


def long_talk(machine, turns=60):
    talk = machine.talk()
    for number in range(turns):
        talk.person(f"Question {number}.").agent(f"Answer {number}.\n\n" + "Filler goes here. " * 150)
    return talk


def test_the_button_asks_and_the_worker_reads(machine, me):
    machine.talk().person("Use tabs.").agent("I will.")
    assert "deletes them after 30 days" in words(me.get("/"))
    form = fill(me.get(OVERVIEW), KEEP)
    assert not Keeper.objects.exists()

    assert "are being read" in landing(me, form.send(me))
    assert "are being read" in words(me.get("/"))
    assert not Conversation.objects.exists()

    Listening().keep_news()
    page = me.get(OVERVIEW)
    assert "Use tabs." in titles(page)
    assert "Private to you 1" in words(page)
    for text in (words(page), words(me.get("/"))):
        assert "being read" not in text
        assert KEEP not in text


def test_the_portfolios_button_asks_only_for_the_projects_that_it_showed(machine, me):
    machine.talk().person("Use tabs.")
    form = fill(me.get("/"), KEEP)
    ingested(machine.root.with_name("later"), {"memory/2026-03-14.md": "# Log\n\nA day.\n"})
    form.send(me)
    assert [keeper.project.slug for keeper in Keeper.objects.all()] == ["shop"]


@pytest.mark.parametrize("page", ["/", OVERVIEW])
def test_who_declines_is_invited_no_more_but_can_still_ask(machine, me, teammate, page):
    machine.talk().person("Use tabs.")
    assert teammate.post("/decline-conversations/").status_code == 403
    fill(me.get(page), "No thanks").send(me)
    ingested(machine.root.with_name("later"), {"memory/2026-03-14.md": "# Log\n\nA day.\n"})

    assert not [each for each in ("/", OVERVIEW, "/projects/later/") if KEEP in words(me.get(each))]
    assert not Keeper.objects.exists()
    fill(me.get(OWN), KEEP).send(me)
    Listening().keep_news()
    assert "Use tabs." in titles(me.get(OVERVIEW))


def test_the_demos_conversations_do_not_hide_the_invitation(machine, me):
    machine.talk().person("Use tabs.")
    Keeper.objects.create(project=Project.objects.create(slug="demo", is_demo=True), person=hub_owner())
    assert KEEP in words(me.get("/"))


def test_a_repository_with_no_memory_files_can_be_added(machine, me):
    git(root := write(machine.root.with_name("bare"), {"main.py": ""}), "init", "-q")
    machine.talk().person("Use tabs.")
    assert KEEP in landing(me, fill(me.get("/add-project/"), "Find and read", {"path": str(root)}).send(me))
    assert Project.objects.filter(slug="bare").exists()


def test_the_tokens_at_start_are_one_tools_and_not_the_sum_of_all(machine, me):
    files = {"CLAUDE.md": "Use tabs.\n" * 70, "GEMINI.md": "Use tabs.\n" * 35}
    git(root := write(machine.root.with_name("rules"), files), "init", "-q")
    ingested(root, {})
    assert "Tokens loaded at start 200 " in words(me.get("/projects/rules/"))


def test_a_long_theme_shows_its_start_and_leads_to_the_rest(machine, me):
    rule = "No, never edit an issued invoice."
    for day in range(1, 9):
        machine.talk(at=on(3, day)).person(f"Fix bill {day}.").agent("I will edit it.").person(rule)
    machine.ask()
    companions = list(machine.project.companions.all())
    refresh_index(companions)
    refresh_desk()

    page = me.get("/themes/")
    assert page.text.count(rule) == 6
    assert me.get(re.search(r'href="([^"]+)">See all 8', page.text)[1]).text.count(rule) == 8


def test_nothing_found_and_what_could_not_be_read_are_both_said(machine, me):
    machine.ask()
    assert "None was found" in words(me.get(OVERVIEW))
    talk = machine.talk()
    talk.entry("user", message=7)
    machine.keep()
    assert "1 Claude Code conversation cannot be read in full" in words(me.get(OVERVIEW))
    assert "incomplete" in words(me.get(TIMELINE))
    assert "may not be all that was said. Its records are in a format" in words(me.get(address(talk)))


def test_a_teammate_gets_the_command_and_a_reader_nothing(machine, teammate):
    machine.talk().person("Use tabs.")
    reader = client_of(person("ada", machine.project, Role.READER))
    for page in (OVERVIEW, OWN):
        assert "memoryhub sync --conversations" in words(teammate.get(page))
        assert "sync --conversations" not in words(reader.get(page))
    for page in ("/", OVERVIEW, OWN):
        assert "on this machine" not in words(teammate.get(page))


def test_the_timeline_merges_by_date_and_keeps_each_formats_order(machine, me, teammate):
    sessions = {1: "2026-03-01", 2: "", 3: "2026-03-20"}
    ingested(
        machine.root,
        {
            f".agents/sessions/00{n}-work.md": f"# Session {n} — work {n}\n\n"
            + f"**Date:** {day}\n" * bool(day)
            for n, day in sessions.items()
        },
    )
    machine.talk(at=on(2, 1)).person("Earliest")
    public = machine.talk("codex", at=on(3, 10)).person("Middle")
    machine.talk("opencode", at=on(4, 1)).person("Latest")
    machine.ask()
    share(Actor.shell(), kept(public), True)
    log = "2026-03-13"

    assert titles(me.get(TIMELINE)) == ["Latest", "work 3", "work 2", log, "Middle", "work 1", "Earliest"]
    assert titles(me.get(OVERVIEW)) == titles(me.get(TIMELINE))[:6]
    assert titles(me.get(TIMELINE + "?show=private")) == ["Latest", "Earliest"]
    assert titles(me.get(TIMELINE + "?show=files")) == ["work 3", "work 2", log, "work 1"]
    assert titles(me.get(TIMELINE + "?q=codex")) == titles(me.get(TIMELINE + "?day=2026-03-10")) == ["Middle"]
    assert "?day=2026-04-01" in me.get(OVERVIEW).text
    assert "7 sessions" in words(me.get("/"))
    assert "Latest" in words(me.get("/"))

    assert titles(teammate.get(TIMELINE)) == ["work 3", "work 2", log, "Middle", "work 1"]
    assert f"shared by {hub_owner().username}" in words(teammate.get(TIMELINE))
    assert "?day=2026-04-01" not in teammate.get(OVERVIEW).text
    assert "5 sessions" in words(teammate.get("/"))


def test_more_conversations_take_more_pages_and_no_more_queries(machine, me):
    def queries_with(numbers):
        for number in numbers:
            machine.talk(at=on(1, 1) + timedelta(days=number)).person(f"Talk {number}")
        machine.ask()
        with CaptureQueriesContext(connection) as queries:
            for page in ("/", OVERVIEW, TIMELINE, OWN):
                me.get(page)
        return len(queries)

    queries_with([0])
    assert queries_with([1, 2]) >= queries_with(range(3, 80))
    listed = titles(me.get(TIMELINE)) + titles(me.get(TIMELINE + "?page=2"))
    assert listed.index("2026-03-13") == 9
    assert [each for each in listed if "Talk" in each] == [f"Talk {n}" for n in reversed(range(80))]


def test_a_persons_text_stays_as_typed_and_the_agents_is_rendered(machine, me):
    talk = machine.talk().person("<img src=x> keep **this**\n\n    as it is\n## Agent · fake")
    talk.agent("It is **kept** <script>x</script>\n\n```\nleft open").tool("Read", {"file_path": "<b>.py"})
    talk.agent("After *that*.").title("<i>Title</i>")
    machine.ask()
    page = me.get(address(talk)).text
    for typed in ("&lt;img src=x&gt; keep **this**", "    as it is", "## Agent · fake"):
        assert f">{typed}</div>" in page
    assert "<strong>kept</strong>" in page
    assert "<em>that</em>" in page
    for each in (address(talk), address(talk) + "?view=turns", address(talk) + "remove/", TIMELINE, "/"):
        assert not re.search(r"<img src=x|<script>|<b>|<i>Title", me.get(each).text)


def test_runs_of_calls_and_long_pastes_fold_but_errors_and_marked_lines_show(machine, me):
    talk = machine.talk().person("\n".join(f"log {number}" for number in range(50)))
    for number in range(4):
        talk.tool("Read", {"file_path": f"{number}.py"})
    talk.tool("Bash", {"command": "make"}, error="No rule to make target")
    machine.ask()
    in_sight = re.sub(r"</summary>.*?</details>", "", me.get(address(talk)).text)
    for text in ("35 more lines", "4 tool calls · Read", "Bash: make", "No rule to make target"):
        assert text in in_sight
    assert "2.py" not in in_sight

    line = parts_of(talk)[0].index("▸ Read: 2.py") + 1
    page = me.get(f"{address(talk)}?lines={line}")
    assert marked(page) == ["Read: 2.py"]
    assert page.text.count("<details open>") == 1


def test_search_and_citations_land_on_their_lines_as_it_grows_and_is_shared(machine, me, teammate):
    talk = long_talk(machine).person("Never use the zebra printer.").agent("Noted.")
    machine.ask()
    *_, last = parts = parts_of(talk)
    line = last.index("Never use the zebra printer.") + 1
    [(companion, documents)] = documents_by_companion([kept(talk)]).items()
    path = next(each.path for each in documents if each.path.endswith(f".{len(parts)}.md"))
    cited = locate_lines(Actor.shell(), companion, path, line, line)
    entry = create_entry(Actor.shell(), Draft("Print elsewhere.", Scope.of(machine.project), sources=[cited]))
    entry_page = f"/memory/{entry.entry.pk}/"

    results = me.get("/search/?q=zebra")
    assert "private" in words(results)
    found, citation = (
        results.context["shown"][0].url,
        re.search(r'"(\S*/blobs/\S*)"', me.get(entry_page).text)[1],
    )
    assert found.startswith(f"{address(talk)}?part={len(parts)}&")
    for link in (found, citation):
        assert teammate.get(link).status_code == 404

    talk.person("And more.").title("Another title")
    machine.keep()
    fill(me.get(address(talk)), "Share").send(me)
    for client in (me, teammate):
        for link in (found, citation):
            assert marked(client.get(link, follow=True)) == ["Never use the zebra printer."]
    cited_text = words(teammate.get(entry_page))
    assert "Person Never use the zebra printer. History" in cited_text

    fill(me.get(address(talk)), "Make private").send(me)
    assert [teammate.get(link).status_code for link in (found, citation)] == [404, 404]
    assert not re.search("zebra|claude-code", teammate.get(entry_page).text)


def test_every_turn_of_the_person_is_listed_with_a_link_into_its_part(machine, me):
    talk = long_talk(machine)
    machine.ask()
    links = re.findall(
        r'href="(\?part=\d+)#(L\d+)"[^>]*>(Question \d+\.)', me.get(address(talk) + "?view=turns").text
    )
    assert [text for *_, text in links] == [f"Question {number}." for number in range(60)]
    part, anchor, text = links[-1]
    page = me.get(address(talk) + part).text
    assert text in page.partition(f'id="{anchor}"')[2].partition("</section>")[0]
    assert "Answer 0." not in page


@pytest.mark.parametrize(
    "query", ["part=0", "part=99", "part=x", "lines=0", "lines=999999999-1", "view=x", "view=turns&page=9"]
)
def test_an_odd_address_still_shows_the_conversation(machine, me, query):
    talk = machine.talk().person("Use tabs.").title("Tabs")
    machine.ask()
    assert "Use tabs." in me.get(f"{address(talk)}?{query}").text


def test_a_conversation_is_not_found_under_another_project(machine, me):
    talk = machine.talk().person("Use tabs.")
    machine.ask()
    ingested(machine.root.with_name("other"), {"memory/2026-03-14.md": "# Log\n\nA day.\n"})
    assert me.get(address(talk).replace("shop", "other")).status_code == 404


@pytest.mark.parametrize("tool", ["claude-code", "codex", "opencode"])
def test_the_download_holds_the_exact_records(machine, me, tool):
    talk = machine.talk(tool).person("Use tabs.").agent("I will.")
    machine.ask()
    response = me.get(address(talk) + "records/")
    assert response.streaming
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    files = {name: archive.read(name) for name in archive.namelist()}
    assert files == records_of(talk)
    assert tool == "opencode" or talk.path.read_bytes() in files.values()


def test_sharing_all_stopping_resuming_and_removing_all(machine, me, teammate):
    machine.talk().person("First")
    machine.ask()

    def press(button, page=OWN):
        fill(me.get(page), button).send(me)
        machine.keep()
        return [set(titles(client.get(TIMELINE + "?show=conversations"))) for client in (me, teammate)]

    assert press("Share all", OWN + "share/") == [{"First"}, {"First"}]
    machine.talk().person("Second")
    assert press("Stop keeping") == [{"First"}, {"First"}]
    assert press("Resume keeping") == [{"First", "Second"}, {"First", "Second"}]
    assert press("Make all private") == [{"First", "Second"}, set()]
    assert press("Remove all", OWN + "remove/") == [set(), set()]
    machine.talk().person("Third")
    assert press("Resume keeping") == [{"Third"}, set()]


def test_personal_files_are_among_the_documents_for_their_person_alone(machine, me, teammate):
    write(machine.root, {"CLAUDE.local.md": "My port is 9000.\n"})
    machine.talk().person("Use tabs.").auto_memory("MEMORY.md", "- Likes tabs.\n")
    machine.ask()
    listing = me.get("/projects/shop/documents/")
    assert [each.name for each in listing.context["documents"] if each.kind != "log"] == [
        "CLAUDE.local.md",
        "MEMORY.md",
    ]
    assert "CLAUDE.local" not in teammate.get("/projects/shop/documents/").text

    link = re.search(r'href="(\S*CLAUDE.local.md)"', listing.text)[1]
    assert "My port is 9000." in me.get(link).text
    assert teammate.get(link).status_code == 404
    for view in ("read", "history"):
        for each in set(re.findall(r'href="(/projects/[^"#]*)', me.get(f"{link}?view={view}").text)):
            assert me.get(unescape(each)).status_code == 200, each
