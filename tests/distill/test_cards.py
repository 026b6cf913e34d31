"""One statement a card, and one verdict on what the person saw."""

import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from memoryhub.archive.models import Project
from memoryhub.distill.entries.marks import marks_in
from memoryhub.distill.models import MemoryEntry, Review, Step, Verdict
from memoryhub.distill.review import verdicts
from memoryhub.search.indexing import drop_index
from tests.archive.rotating import run
from tests.distill.desk import (
    DECISION,
    FIRST,
    TELLINGS,
    caught_up,
    draft,
    inbox_of,
    lines,
    logs,
    pass_over,
    remember,
    root_of,
    waiting,
)
from tests.distill.test_pages import fields_of
from tests.distill.test_review import wait
from tests.projects import ingested, rotate_checkout
from tests.web.browsing import client_of

LOG = "memory/2026-02-01.md"
LOCK = "Always delete the `import.lock` file by hand, because a crashed importer never frees it."
LABELS = "The label printer silently ignores any barcode that is wider than its paper."
STATUS = "Added the supplier column to the weekly stock report this afternoon."
LIST = f"## Lessons\n\n- {STATUS}\n- {LOCK}\n- {LABELS}"


@pytest.fixture
def depot(db, tmp_path):
    return ingested(tmp_path / "depot", logs([LIST])).project


@pytest.fixture
def client(owner):
    return client_of(owner.user)


def give(client, page, verdict):
    return client.post(page.context["address"], fields_of(page) | {"verdict": verdict}, follow=True)


def keep_form(client, page):
    panel = client.get(page.context["keep_url"])
    text = panel.context["form"].initial["text"]
    return fields_of(panel) | {"text": text, "kind": "rule", "reach": "home"}


def test_a_card_offers_one_statement_in_its_passage_and_keep_cites_only_that(depot, owner, client):
    page = caught_up(client, "/review/")
    assert (page.context["candidate"].text, LABELS in page.text) == (LOCK, True)
    assert re.findall(r'data-lines="([\d-]+)" data-offered', page.text) == ["6-6"]
    client.post("/distil/", keep_form(client, page))
    assert list(MemoryEntry.objects.values_list("text", "citations__start_line", "citations__end_line")) == [
        (LOCK, 6, 6)
    ]
    assert waiting(owner) == [LABELS, STATUS]


def test_keep_leaves_open_the_other_statements_on_the_same_line(db, tmp_path, owner, client):
    first, second = f"{LOCK} {STATUS} {STATUS}", f"{LABELS} {LABELS.replace('label', 'page')} {STATUS}"
    ingested(tmp_path / "depot", logs([f"{first} {second}"]))
    before, page = waiting(owner), caught_up(client, "/review/")
    client.post("/distil/", keep_form(client, page) | {"text": "In other words"})
    assert len(before) > 1
    assert waiting(owner) == before[1:]


def test_distilling_from_a_page_settles_the_chosen_lines_and_marks_their_copies(depot, owner):
    ingested(root_of(depot), logs([f"- Nothing much happened on the day after.\n- {LABELS}"], start=2))
    inbox_of(owner)
    verdicts.keep(owner, draft("Mind the paper", depot, sources=[lines(depot, LOG, 7, 7)]))
    assert (LABELS in waiting(owner), LOCK in waiting(owner)) == (False, True)
    [mark] = marks_in(owner, [lines(depot, "memory/2026-02-02.md").blob_id])
    assert (mark.start, mark.end) == (4, 4)


def test_a_verdict_outlives_a_growing_list_and_a_rebuilt_index(depot, owner):
    pass_over(owner, depot, "import.lock")
    ingested(root_of(depot), logs([f"{LIST}\n- The loading dock closes early on every Friday."]))
    assert (LOCK in waiting(owner), len(waiting(owner))) == (False, 3)
    drop_index([depot])
    assert (LOCK in waiting(owner), len(waiting(owner))) == (False, 3)


def test_a_verdict_outlives_a_redaction_of_its_statement(depot, owner, monkeypatch):
    pass_over(owner, depot, "import.lock")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"crashed importer\n")))
    run("redact", "depot", "--yes")
    assert waiting(owner) == [LABELS, STATUS]
    assert "crashed" not in depot.candidates.get(is_open=False).text


def test_a_verdict_on_a_whole_passage_holds_after_the_upgrade(transactional_db, depot, owner):
    inbox_of(owner)
    call_command("migrate", "distill", "0003", verbosity=0)
    try:
        step = Step.objects.create(user=owner.user, verdict=Verdict.SKIP, in_batch=True)
        whole = depot.passages.get(text__contains=LABELS).text_hash
        depot.reviews.create(text_hash=whole, verdict=Verdict.SKIP, step=step, who="owner")
    finally:
        call_command("migrate", verbosity=0)
    assert waiting(owner) == []
    verdicts.undo(owner, step.pk)
    assert waiting(owner) == [LOCK, LABELS, STATUS]


@pytest.mark.parametrize("days", [7, 8, 40])
def test_what_was_put_off_opens_the_next_review(depot, owner, monkeypatch, days):
    pass_over(owner, depot, STATUS, Verdict.LATER)
    wait(monkeypatch, timedelta(days=days))
    today = {
        f"memory/{timezone.localdate()}.md": "Never stack pallets higher than the red line on the wall.\n"
    }
    ingested(root_of(depot), today)
    client = client_of(owner.user)
    page = caught_up(client, "/review/?period=week")
    assert (page.context["candidate"].text, "Put off before" in page.text) == (STATUS, True)
    page = give(client, page, "skip")
    assert "pallets" in page.context["candidate"].text
    client.post(f"/review/undo/{page.context['last_step'].pk}/")
    assert caught_up(client, "/review/").context["candidate"].text == STATUS


def test_a_late_review_reaches_back_to_the_last_one(depot, owner, monkeypatch):
    pass_over(owner, depot, STATUS)
    missed = "Never stack pallets higher than the red line on the wall."
    ingested(root_of(depot), {f"memory/{timezone.localdate() + timedelta(1)}.md": f"{missed}\n"})
    wait(monkeypatch, timedelta(days=12))
    ingested(
        root_of(depot),
        {f"memory/{timezone.localdate()}.md": "Always sweep the dock before the first lorry comes.\n"},
    )
    inbox = caught_up(client_of(owner.user), "/review/").context["inbox"]
    assert inbox.candidates().filter(text=missed).exists()
    assert not inbox.candidates().filter(text=LOCK).exists()


@pytest.mark.parametrize("first", ["skip", "later", "keep"])
@pytest.mark.parametrize("second", ["skip", "later", "keep", "merge"])
def test_a_card_takes_one_verdict(depot, owner, client, first, second):
    other, page = remember("Something else", depot), caught_up(client, "/review/")
    form = keep_form(client, page)

    def post(verdict, text):
        if verdict in ("skip", "later"):
            return give(client, page, verdict)
        return client.post(
            "/distil/", form | {"text": text} | ({"merge_into": other.pk} if verdict == "merge" else {})
        )

    def stored():
        return [
            list(model.objects.values()) for model in (Step, Review, MemoryEntry)
        ], other.citations.count()

    post(first, "One wording")
    before = stored()
    assert "owner has already" in post(second, "Another wording").text
    assert (stored(), waiting(owner)) == (before, [LABELS, STATUS])


def test_a_verdict_on_a_statement_that_is_gone_changes_nothing(depot, owner, client):
    page = caught_up(client, "/review/")
    drop_index([depot])
    assert "has changed since it was shown" in give(client, page, "skip").text
    assert not Step.objects.exists()


def test_skipping_in_bulk_takes_only_what_was_counted_and_only_once(depot, owner, client):
    ingested(root_of(depot), {"memory/2026-02-02.md": "- src/a.py\n- src/b.py\n"})
    page = caught_up(client, "/review/")
    ingested(root_of(depot), {"memory/2026-02-03.md": "- src/c.py\n- src/d.py\n"})
    inbox_of(owner)
    assert "Skipped 1 card." in give(client, page, "skip-noise").text
    assert "nothing changed" in give(client, page, "skip-noise").text
    assert (Step.objects.count(), inbox_of(owner).noise().count()) == (1, 1)


def test_a_theme_is_dismissed_as_it_was_shown_and_once(db, tmp_path, owner, client):
    def dismiss(page):
        form = fields_of(page) | {"dismiss": page.context["themes"][0][0].id}
        return client.post("/themes/", form, follow=True)

    told = ingested(tmp_path / "told", logs(TELLINGS)).project
    stale = caught_up(client, "/themes/")
    ingested(
        root_of(told), logs(["Carts emptied because somebody switched the Redis eviction policy back."], 9)
    )
    fresh = caught_up(client, "/themes/")
    assert "has changed since it was shown" in dismiss(stale).text
    assert "No themes waiting" in dismiss(fresh).text
    assert ("nothing changed" in dismiss(fresh).text, Step.objects.count()) == (True, 1)


def test_undo_names_its_step_and_takes_back_no_other(depot, owner, client):
    give(client, caught_up(client, "/review/"), "skip")
    page = give(client, caught_up(client, "/review/"), "later")
    assert "Put off “The label printer" in page.text
    address = f"/review/undo/{page.context['last_step'].pk}/"
    assert "Undone: Put off “The label printer" in client.post(address, follow=True).text
    assert client.post(address).status_code == 404
    assert waiting(owner) == [LABELS, STATUS]


def test_a_wave_offers_every_statement_of_its_passages(shop, owner):
    ingested(root_of(shop), {FIRST: f"# Session 1\n\n{LIST}\n"})
    Project.objects.update(window=1)
    rotate_checkout(Project.objects.get().checkouts.get(), now=True)
    assert {LOCK, LABELS, STATUS, DECISION} <= set(waiting(owner, wave=shop.waves.get().name))
