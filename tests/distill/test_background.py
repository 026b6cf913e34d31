"""The desk's background work: how much it does, who does it, and that its stored sums are right."""

import io
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict
from unittest import mock

import pytest
from django.db import connection, transaction
from django.db.models.sql.compiler import SQLCompiler
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.models import Project, StoredTotals
from memoryhub.archive.totals import totals_of
from memoryhub.distill.models import Candidate, Mention, RankState, StaleTheme, Term, ThemeShare
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import is_desk_behind, refresh_desk
from memoryhub.distill.review.themes import load_themes, open_themes
from memoryhub.search.indexing import drop_index, refresh_index
from memoryhub.search.models import IndexState
from tests.archive.rotating import run
from tests.distill.desk import TELLINGS, caught_up, draft, lines, logs, pass_over, remember, root_of
from tests.projects import ingested, numbered_sessions, rotate_checkout
from tests.web.browsing import client_of

AGAIN = "Carts were emptied because somebody switched the Redis eviction policy back on Friday."
CERTIFICATES = [
    "The kiosk rejected logins because its gateway certificate chain had silently expired.",
    "Never renew a gateway certificate chain by hand, since the intermediate gets forgotten.",
    "Root cause of the tablet outage: an incomplete gateway certificate chain from the vendor.",
]
UNRELATED = "Always sweep the loading dock before the first lorry comes."


def sessions(texts, start):
    return {
        f".agents/sessions/{number:03}-work.md": f"# Session {number}\n\n- {text}\n"
        for number, text in enumerate(texts, start)
    }


def shown(*projects):
    found = load_themes(projects, open_themes(projects))
    return sorted(sorted(mention.text for mention in theme.mentions) for theme in found)


def desk_state():
    """All that the pages read, without the ids, which a rebuild gives anew."""
    projects = list(Project.objects.all())
    shares = ThemeShare.objects.values_list("state", "told", "waiting", "known", "weight", "terms")
    cards = Candidate.objects.values_list("project", "text_hash", "score", "is_open", "said_by")
    return {
        "themes": [shown(*projects), *map(shown, projects)],
        "shares": sorted((*share[:-1], sorted(share[-1].items())) for share in shares),
        "cards": sorted(cards, key=repr),
        "spread": sorted(Term.objects.values_list("state", "key", "spread")),
        "wordings": sorted(RankState.objects.values_list("pk", "wordings")),
        "totals": {pk: asdict(totals) for pk, totals in totals_of(projects).items()},
    }


def rebuilt_state():
    with transaction.atomic():
        drop_index(Project.objects.all())
        StoredTotals.objects.all().delete()
        refresh_desk()
        state = desk_state()
        transaction.set_rollback(True)
    return state


def test_step_by_step_gives_what_a_rebuild_does(db, tmp_path, owner, monkeypatch):
    shop = ingested(tmp_path / "shop", numbered_sessions(range(1, 13)) | sessions(TELLINGS[:2], 1)).project
    blog = ingested(tmp_path / "blog", logs(CERTIFICATES[:2])).project
    taken = []

    def redact():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"silently expired\n")))
        run("redact", "blog", "--yes")

    def dismiss():
        theme = load_themes([shop, blog], open_themes([shop, blog]))[0]
        taken.append(verdicts.dismiss_theme(owner, theme, theme.stamp))

    cited, longer = "memory/2026-02-02.md", logs([f"{TELLINGS[2]}\n- {UNRELATED}"], 5)
    steps = {
        "third telling": (lambda: ingested(root_of(blog), logs(TELLINGS[2:], 5)), 1),
        "second theme": (lambda: ingested(root_of(shop), sessions(CERTIFICATES[2:], 13)), 2),
        "append": (lambda: ingested(root_of(blog), longer), 2),
        "skip": (lambda: pass_over(owner, shop, "staging deploy"), 2),
        "fourth telling": (lambda: ingested(root_of(shop), sessions([AGAIN], 14)), 2),
        "rotation": (lambda: rotate_checkout(shop.checkouts.get(), now=True), 2),
        "dismissal": (dismiss, 1),
        "undo": (lambda: verdicts.undo(owner, taken[0].pk), 2),
        "edit": (lambda: ingested(root_of(blog), logs(["Nothing happened on that day at all."], 5)), 2),
        "edit taken back": (lambda: ingested(root_of(blog), longer), 2),
        "redaction": (redact, 2),
        "keep": (
            lambda: verdicts.keep(owner, draft("Automate it", blog, sources=[lines(blog, cited, 3)])),
            2,
        ),
        "entry": (lambda: remember("Set the Redis eviction policy to noeviction", shop), 1),
    }
    refresh_desk()
    for name, (step, themes) in steps.items():
        step()
        refresh_desk()
        assert not StaleTheme.objects.exists()
        assert (name, len(shown(shop, blog))) == (name, themes)
        rebuilt = rebuilt_state()
        for part, found in desk_state().items():
            assert found == rebuilt[part], (name, part)


def test_a_theme_that_loses_a_telling_breaks_up(db, tmp_path):
    told = ingested(tmp_path / "told", logs(TELLINGS)).project
    refresh_desk()
    told.passages.filter(text__contains="staging").delete()
    ingested(root_of(told), logs([UNRELATED], 9))
    refresh_desk()
    assert (ThemeShare.objects.count(), Mention.objects.exclude(theme=None).count()) == (0, 0)
    assert all(each.candidate.score == each.own_score for each in Mention.objects.all())


@contextmanager
def rows_read(monkeypatch):
    counted, results_iter = [], SQLCompiler.results_iter

    def counting(*arguments, **options):
        counted.append(len(rows := list(results_iter(*arguments, **options))))
        return iter(rows)

    with monkeypatch.context() as patch:
        patch.setattr(SQLCompiler, "results_iter", counting)
        yield counted


def filler(number):
    word = "".join("bcdfghjklm"[int(digit)] for digit in f"{number:04}")
    return f"Never let the {word}a touch the {word}o, because the {word}u breaks the {word}i."


def test_a_new_session_costs_the_same_beside_few_and_many(db, tmp_path, monkeypatch):
    def cost(size):
        files = sessions([*map(filler, range(size)), *TELLINGS], 1)
        project = ingested(tmp_path / str(size), files).project
        refresh_desk()
        ingested(root_of(project), sessions([AGAIN], size + 4))
        refresh_index()
        with rows_read(monkeypatch) as rows, CaptureQueriesContext(connection) as queries:
            refresh_desk()
        assert (project.mentions.count(), len(shown(project)[0])) == (size + 4, 4)
        drop_index([project])
        project.delete()
        return len(queries), sum(rows)

    assert cost(10) == cost(300)


def test_an_idle_run_is_one_query_beside_the_index_s(shop, blog):
    remember("Use RS256")
    refresh_desk()
    with CaptureQueriesContext(connection) as of_index:
        refresh_index()
    with CaptureQueriesContext(connection) as queries:
        refresh_desk()
    assert len(queries) == len(of_index) + 1


def test_a_reader_s_theme_is_made_of_their_own_projects_alone(shop, blog, curator, owner):
    ingested(root_of(shop), logs(TELLINGS))
    ingested(root_of(blog), logs([AGAIN], 9))
    refresh_desk()
    assert shown(shop, blog) == [sorted([*TELLINGS, AGAIN])]
    page = client_of(curator.user).get("/themes/").text
    assert ("3 sessions" in page, "Carts" in page, "2 projects" in page) == (True, False, False)
    [theme] = load_themes([shop], open_themes([shop]))
    verdicts.dismiss_theme(curator, theme, theme.stamp)
    for _ in range(2):  # counted on the spot, and then stored
        assert (shown(shop), len(shown(shop, blog))) == ([], 1)
        refresh_desk()
    ingested(root_of(blog), logs([UNRELATED], 12))
    assert (is_desk_behind([shop]), is_desk_behind([blog])) == (False, True)


@pytest.mark.parametrize("address", ["/review/", "/themes/", "/projects/shop/memory/", "/memory/"])
def test_a_page_indexes_and_ranks_nothing_and_says_that_it_is_behind(shop, owner, address):
    remember("Use RS256")
    client = client_of(owner.user)
    page = client.get(address).text
    assert ("still being read" in page, "Nothing waits" in page, "No themes waiting" in page) == (
        True,
        False,
        False,
    )
    with mock.patch("memoryhub.archive.background.background.wake_worker", None):
        assert "No worker is running" in client.get(address).text
    assert not IndexState.objects.exists()
    assert "still being read" not in caught_up(client, address).text


def test_a_person_s_own_entry_takes_a_card_out_of_the_inbox_at_once(db, tmp_path, owner):
    ingested(tmp_path / "depot", logs([UNRELATED]))
    client = client_of(owner.user)
    assert caught_up(client, "/review/").context["candidate"].text == UNRELATED
    client.post("/distil/", {"text": UNRELATED, "kind": "rule", "reach": "home", "home": "depot"})
    page = client.get("/review/")
    assert ("candidate" in page.context, page.context["is_fresh"]) == (False, True)


def test_two_workers_rank_each_passage_once(hub, tmp_path):
    root = tmp_path / "shop"
    for path, text in sessions([*map(filler, range(200)), *TELLINGS], 1).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    hub.run("ingest", root)
    workers = [in_process(hub, "refresh_desk(); refresh_desk()") for _ in range(2)]
    assert [(worker.communicate()[0], worker.returncode) for worker in workers] == [("", 0)] * 2
    assert summary(hub) == "203 203 [3] False"


def test_a_killed_worker_blocks_nobody(hub, tmp_path):
    root = tmp_path / "shop"
    for path, text in logs(TELLINGS).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    hub.run("ingest", root)
    with in_process(hub, "with claim('themes') as is_ours: print(is_ours, flush=True); input()") as holder:
        assert holder.stdout.readline() == "True\n"
        assert summary(hub) == "3 3 [] True"
        holder.kill()
    assert summary(hub) == "3 3 [3] False"


def in_process(hub, code):
    opening = (
        "import django; django.setup()\n"
        "from memoryhub.archive.models import Project\n"
        "from memoryhub.distill.models import Mention, RankState, ThemeShare\n"
        "from memoryhub.archive.claims import claim\n"
        "from memoryhub.distill.review.ranking import is_desk_behind, refresh_desk\n"
    )
    environment = {**hub.environment(), "DJANGO_SETTINGS_MODULE": "memoryhub.settings"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", opening + code], env=environment, text=True, **pipes)


def summary(hub):
    told = "[each.told for each in ThemeShare.objects.all()]"
    counts = f"Mention.objects.count(), RankState.objects.get().wordings, {told}"
    process = in_process(hub, f"refresh_desk(); print({counts}, is_desk_behind(Project.objects.all()))")
    return process.communicate()[0].strip()


def test_a_backlog_is_counted_only_so_far(db, tmp_path, owner, monkeypatch):
    for module in ("distill.review.inbox", "web.distill.review"):
        monkeypatch.setattr(f"memoryhub.{module}.MOST_COUNTED", 3)
    depot = ingested(tmp_path / "depot", sessions(map(filler, range(3)), 1)).project
    client = client_of(owner.user)
    assert "3 statements look likely" in (page := caught_up(client, "/review/").text)
    assert "Over 3" not in page
    ingested(root_of(depot), sessions(map(filler, range(3, 9)), 4))
    assert "Over 3 statements look likely" in caught_up(client, "/review/").text
