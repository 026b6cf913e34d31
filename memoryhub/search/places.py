"""Where some of the index's texts stand, read from the database without making models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from django.utils.timezone import localdate

from memoryhub.archive.models import Session
from memoryhub.archive.reading import batches
from memoryhub.search.facets import NO_SESSION, Facet, date_from_source, session_rank, story_of
from memoryhub.search.models import Leftover, Occurrence
from memoryhub.search.rows import IDS_A_QUERY, listed

# What orders sessions, as `Session.Meta.ordering` does.
_TURN_FIELDS = ("is_stray", "day", "number", "position", "key")

PlaceModel = type[Occurrence] | type[Leftover]
# Greater for a later session, and empty outside any.
Turn = tuple[bool, date, float, str, str] | tuple[()]


class Place(NamedTuple):
    id: int
    text: int  # the id of an occurrence's passage, or a leftover's own
    project: int
    source: int
    session: int | None
    path: str
    line: int
    facet: Facet
    turn: Turn


def _turn_of(is_stray: bool, day: date | None, number: int | None, position: str, key: str) -> Turn:
    return not is_stray, day or date.min, -float("inf") if number is None else number, position, key


def load_turns(sessions: Iterable[int | None]) -> dict[int | None, Turn]:
    """Load these sessions' turns. Any other key gives that of no session."""
    turns: dict[int | None, Turn] = defaultdict(lambda: ())
    for batch in batches({*filter(None, sessions)}, IDS_A_QUERY):
        for pk, *order in Session.objects.filter(pk__in=batch).order_by().values_list("pk", *_TURN_FIELDS):
            turns[pk] = _turn_of(*order)
    return turns


def load_places(model: PlaceModel, texts: Iterable[int]) -> Iterator[Place]:
    """Load every place of these passages or leftovers, in no particular order."""
    text = "passage" if model is Occurrence else "id"
    fields = (
        *("pk", text, "source__project", "source", "session", "source__path", "start_line", "date"),
        *(f"source__{name}" for name in ("state", "tier", "kind", "wave", "commit__at", "date")),
        *(f"session__{name}" for name in ("date", *_TURN_FIELDS)),
    )
    for batch in batches(texts, IDS_A_QUERY):
        for row in model.objects.filter(**{f"{text}__in": listed(batch)}).values_list(*fields):
            said_on, state, tier, kind, wave, committed_at, own_date, session_date, *order = row[7:]
            session = row[4]
            committed = committed_at and localdate(committed_at)
            day = said_on or session_date
            day = day or date_from_source(kind, committed, own_date, is_in_session=bool(session))
            rank = session_rank(*order[:3]) if session else NO_SESSION
            facet = Facet(
                state,
                tier,
                kind,
                day.toordinal() if day else 0,
                rank,
                story_of(session, row[2], row[5]),
                wave,
            )
            yield Place._make((*row[:7], facet, _turn_of(*order) if session else ()))
