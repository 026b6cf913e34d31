"""What filters can ask of a place, and the test that they put to it.

The keyword index, the sign bits and the rows of the database all apply the same `Sieve`.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memoryhub.core.layout import Tier
from memoryhub.formats.registry import KINDS
from memoryhub.search.models import Occurrence, Source

STATES: list[str] = [state.value for state in Source.State]
TIERS: list[str] = [tier.value for tier in Tier]
UNDATED = range(1)
NO_SESSION = 0
_OF_A_DAY = 1_000_000


class Facet(NamedTuple):
    state: str
    tier: str
    kind: str
    day: int  # an ordinal, or 0
    rank: int  # see `session_rank`
    story: int  # see `story_of`
    wave: str

    @property
    def preference(self) -> tuple[int, int]:
        """Orders the places of one passage, the one to show first."""
        return STATES.index(self.state), TIERS.index(self.tier)

    @property
    def session(self) -> int | None:
        return self.story if self.story > 0 else None

    def is_of(self, place: Occurrence) -> bool:
        source = place.source
        story = story_of(place.session_id, source.project_id, source.path)
        return (*self[:3], self.story, self.wave) == (
            source.state,
            source.tier,
            source.kind,
            story,
            source.wave,
        )


def story_of(session: int | None, project: int, path: str) -> int:
    """Give what the passages of one session share or, as a number below 0, those of one file."""
    return session or ~(project << 32 | zlib.crc32(path.encode()))


def session_rank(is_stray: bool, day: date | None, number: int | None) -> int:
    """Give a number that does not fall from one session to the next, and that no other session moves."""
    if is_stray:
        return 1
    return _OF_A_DAY if day else 1 if number is None else min(max(number, 0) + 1, _OF_A_DAY)


def date_from_source(
    kind: str, committed: date | None, own: date | None, *, is_in_session: bool
) -> date | None:
    """Date text that no session dates. A ledger's header does not date its entries."""
    return committed or (None if is_in_session and KINDS[kind].is_many_sessions else own)


def write_facets(facets: Iterable[Facet]) -> str:
    """Put facets as `Passage.facets` holds them, the best first. No folder's name has a slash."""
    ordered = sorted(set(facets), key=lambda facet: (facet.preference, facet))
    return "/".join(str(part) for facet in ordered for part in facet)


@lru_cache(maxsize=256)
def read_facets(written: str) -> list[Facet]:
    parts = iter(written.split("/") if written else ())
    return [
        Facet(state, tier, kind, int(day), int(rank), int(story), wave)
        for state, tier, kind, day, rank, story, wave in zip(*[parts] * len(Facet._fields), strict=True)
    ]


@dataclass(frozen=True)
class Sieve:
    states: frozenset[str] = frozenset(STATES)
    tiers: frozenset[str] = frozenset(TIERS)
    kinds: frozenset[str] = frozenset(KINDS)
    wave: str = ""
    days: range | None = None

    def admits(self, state: str, tier: str, kind: str) -> bool:
        return state in self.states and tier in self.tiers and kind in self.kinds

    def holds(self, facet: Facet) -> bool:
        return (
            self.admits(facet.state, facet.tier, facet.kind)
            and self.wave in ("", facet.wave)
            and (self.days is None or facet.day in self.days)
        )
