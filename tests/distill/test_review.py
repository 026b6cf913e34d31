from datetime import date, timedelta

import pytest
from django.utils import timezone

from memoryhub.archive.backup import load_backup, write_backup
from memoryhub.archive.models import Document, Project
from memoryhub.core.errors import ConflictError, NotFoundError
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.models import Citation, LastExport, MemoryEntry, Review, Status, Step, Verdict
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.cadence import review_cadences
from memoryhub.distill.review.inbox import HOLD
from memoryhub.search.models import Passage
from tests.archive.rotating import run
from tests.archive.test_backup import empty_the_hub
from tests.distill.desk import (
    DECISION,
    FIRST,
    LESSON,
    SECOND,
    SHOP,
    draft,
    inbox_of,
    lines,
    logs,
    pass_over,
    remember,
    root_of,
    waiting,
    waits,
)
from tests.projects import ingested, rotate_checkout


def skip(actor, words, verdict=Verdict.SKIP):
    return pass_over(actor, Project.objects.get(slug="shop"), words, verdict)


def wait(monkeypatch, time):
    later = timezone.now() + time
    monkeypatch.setattr(timezone, "now", lambda: later)


def test_signal_comes_first_and_noise_is_skipped_in_bulk_with_nothing_deleted(shop, owner):
    before, passages = waiting(owner), Passage.objects.count()
    assert (LESSON in before[0], DECISION in before[1]) == (True, True)
    step = verdicts.skip_all(owner, inbox_of(owner).noise())
    assert (waiting(owner), Passage.objects.count()) == (before[:2], passages)
    verdicts.undo(owner, step.pk)
    assert sorted(waiting(owner)) == sorted(before)


def test_a_shorter_retelling_of_a_passage_is_not_likely(db, tmp_path, owner):
    short = "Lesson: the payment webhook arrives twice, so the handler is idempotent now."
    ingested(
        tmp_path / "shop", logs([short, f"Lesson: {LESSON} Its signature header identifies each delivery."])
    )
    assert (inbox_of(owner).count().likely, len(waiting(owner))) == (1, 2)
    assert "signature" in waiting(owner)[0]


@pytest.mark.parametrize("verdict", Verdict)
def test_each_verdict_settles_the_passage_and_can_be_undone(shop, owner, verdict):
    old, sources = remember("Webhooks arrive once", shop), [lines(shop, FIRST, 5, 5)]
    inbox_of(owner)
    if verdict == Verdict.KEEP:
        step = verdicts.keep(owner, draft("They arrive twice", shop, sources=sources), old, in_batch=True)
    elif verdict == Verdict.MERGE:
        step = verdicts.merge(owner, old, sources, in_batch=True)
    else:
        step = skip(owner, LESSON, verdict)
    assert not waits(owner, LESSON)

    verdicts.undo(owner, step.pk)

    assert LESSON in inbox_of(owner).take_next().text
    assert list(MemoryEntry.objects.values_list("pk", "status")) == [(old.pk, Status.ACTIVE)]
    assert not (Citation.objects.exists() or Review.objects.exists() or Step.objects.exists())


def test_undo_is_one_s_own_and_spares_the_work_of_others(shop, owner, curator):
    step = verdicts.keep(curator, draft("Mine", shop))
    with pytest.raises(NotFoundError):
        verdicts.undo(owner, step.pk)
    entries.pin_entry(owner, step.entry, pinned=True)
    with pytest.raises(ConflictError):
        verdicts.undo(curator, step.pk)


def test_later_lasts_until_the_next_review(shop, owner, monkeypatch):
    skip(owner, LESSON, Verdict.LATER)
    wait(monkeypatch, timedelta(days=5))
    assert not waits(owner, LESSON)
    wait(monkeypatch, timedelta(days=2))
    assert waits(owner, LESSON)


def test_two_people_are_never_given_the_same_passage(shop, owner, curator, monkeypatch):
    first, second = inbox_of(owner).take_next(), inbox_of(curator).take_next()
    assert first != second
    assert inbox_of(owner).take_next() == first
    wait(monkeypatch, HOLD + timedelta(seconds=1))
    assert inbox_of(curator).take_next() == first
    skip(curator, LESSON)
    with pytest.raises(ConflictError, match="cora has already skipped"):
        skip(owner, LESSON)


def test_a_verdict_holds_for_a_copy_but_not_for_changed_text(shop, owner, tmp_path):
    ingested(tmp_path / "clone", {FIRST: SHOP[FIRST], ".agents/INDEX.md": "# Index\n"})
    skip(owner, LESSON)
    assert not waits(owner, LESSON)
    ingested(root_of(shop), {FIRST: SHOP[FIRST].replace("twice", "thrice")})
    assert waits(owner, "thrice")


def test_verdicts_outlive_a_rotation_and_the_new_wave_can_be_worked_through(shop, owner):
    skip(owner, LESSON)
    Project.objects.update(window=1)
    rotate_checkout(Project.objects.get().checkouts.get(), now=True)
    in_wave = "\n".join(waiting(owner, wave=shop.waves.get().name))
    assert (DECISION in in_wave, LESSON in in_wave, "src/cart" in in_wave) == (True, False, False)


def test_a_wave_offers_its_own_best_passage_first(shop, owner):
    Project.objects.update(window=1)
    rotate_checkout(Project.objects.get().checkouts.get(), now=True)
    ingested(root_of(shop), {SECOND: SHOP[SECOND] + "\n## Later\n\nLesson: never cache the cart total.\n"})
    wave = shop.waves.get().name
    offered = []
    while candidate := inbox_of(owner, wave=wave).take_next():
        offered.append(candidate)
        verdicts.pass_over(owner, shop, candidate.text_hash, Verdict.SKIP)
    scores = [candidate.score for candidate in offered]
    assert (len(set(scores)) > 1, scores) == (True, sorted(scores, reverse=True))
    assert (waiting(owner, wave=wave), waits(owner, "never cache")) == ([], True)


def test_a_period_goes_by_the_session_s_date(shop, owner):
    since = date(2026, 3, 3)
    assert (waits(owner, LESSON, since=since), waits(owner, DECISION, since=since)) == (False, True)


def test_a_review_is_due_by_the_cadence_and_only_with_something_new(shop, owner):
    def is_due():
        return review_cadences([shop])[shop.pk].is_due

    def days_ago(days):
        return timezone.now() - timedelta(days=days)

    assert not is_due()
    Project.objects.update(created_at=days_ago(30))
    assert is_due()
    assert "due since" in run("status").out
    skip(owner, LESSON)
    assert not is_due()
    Review.objects.update(at=days_ago(8))
    Document.objects.update(changed_at=days_ago(9))
    assert not is_due()
    ingested(root_of(shop), {SECOND: "More.\n"})
    assert is_due()


def test_a_loaded_backup_has_the_whole_desk_and_rebuilds_the_inbox(transactional_db, shop, owner, tmp_path):
    def desk():
        models = (MemoryEntry, Citation, Review, Step, LastExport)
        return [list(model.objects.order_by("pk").values()) for model in models], sorted(waiting(owner))

    skip(owner, DECISION)
    verdicts.keep(owner, draft("Handlers are idempotent", shop, sources=[lines(shop, FIRST)]))
    run("export")
    before = desk()
    assert all(before[0])
    write_backup(tmp_path / "hub.gz")
    empty_the_hub()
    load_backup(tmp_path / "hub.gz")
    assert desk() == before
    assert run("export").out == "shop: up to date\n"
