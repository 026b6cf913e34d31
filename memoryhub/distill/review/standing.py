"""Which verdict stands on a card: its own, or one that was given to its whole passage."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import QuerySet

from memoryhub.archive.models import Project
from memoryhub.archive.reading import batches
from memoryhub.distill.models import Candidate, Review
from memoryhub.distill.review.shares import note_changed_cards


def standing_reviews(project: Project, cards: Sequence[tuple[str, str]]) -> list[Review | None]:
    """Find the verdict on each card, given by its own hash and its passage's.

    The firmer stands: an entry, then a skip, then the later postponement.
    """
    reviews = {
        review.text_hash: review
        for hashes in batches({text_hash for card in cards for text_hash in card})
        for review in project.reviews.filter(text_hash__in=hashes)
    }
    return [max(filter(None, map(reviews.get, card)), key=_firmness, default=None) for card in cards]


def cards_under(project: Project, hashes: Collection[str]) -> QuerySet[Candidate]:
    """Select the cards that verdicts stored under these hashes apply to."""
    own = project.candidates.filter(text_hash__in=hashes).values("pk")
    whole = project.passages.filter(text_hash__in=hashes).values("candidates")
    # For an OR of the two, PostgreSQL would read every card.
    return Candidate.objects.filter(pk__in=own.union(whole), is_memory=False)


def apply_verdicts(project: Project, hashes: Collection[str]) -> None:
    """Bring the inbox into line after the verdicts under these hashes have changed."""
    for batch in batches(hashes):
        rows = list(cards_under(project, batch).values_list("pk", "text_hash", "passage__text_hash"))
        alike: dict[tuple[bool, datetime | None], list[int]] = defaultdict(list)
        for row, review in zip(rows, standing_reviews(project, [row[1:] for row in rows]), strict=True):
            until = review.until if review else None
            alike[not review or bool(until), until].append(row[0])
        for (is_open, until), ids in alike.items():
            # It is never cleared: to undo the skip of a card that had come back leaves it due.
            put_off = {"was_put_off": True} if until else {}
            for some in batches(ids):
                cards = Candidate.objects.filter(pk__in=some)
                cards.update(is_open=is_open, held_until=until, held_by=None, **put_off)
        note_changed_cards(row[0] for row in rows)


def _firmness(review: Review) -> tuple[bool, bool, datetime]:
    return review.entry_id is not None, review.until is None, review.until or review.at
