from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from memoryhub.core.errors import UsageError
from memoryhub.core.layout import Tier
from memoryhub.formats.registry import KINDS
from memoryhub.search.facets import STATES, TIERS, UNDATED, Sieve
from memoryhub.search.models import Source
from memoryhub.search.periods import Period

KIND_NAMES = {name: kind.plural for name, kind in KINDS.items() if kind.is_text}


class Fit(Enum):
    """How a place stands to some filters. An answer counts those that only just fail."""

    PASSES = auto()
    COLD = auto()  # only a filter on the tier keeps it out, and it is cold
    UNDATED = auto()  # only the period keeps it out, and it has no date


@dataclass(frozen=True)
class Filters:
    """What a search is limited to.

    A passage passes if one of its places passes them all. An empty filter lets everything through.
    """

    tiers: Collection[str] = ()
    kinds: Collection[str] = ()
    wave: str = ""
    period: Period | None = None
    # Leaves out earlier versions, missing files and other branches.
    current_only: bool = False
    # Only those, and commits' messages.
    past_only: bool = False
    # The ids of projects whose cold tier is left out, whatever `tiers` says.
    without_cold_of: Collection[int] = ()

    def __post_init__(self) -> None:
        for noun, given, known in (("tier", self.tiers, list(Tier)), ("kind", self.kinds, list(KIND_NAMES))):
            if unknown := [name for name in given if name not in known]:
                raise UsageError(f"“{unknown[0]}” is not a {noun}. Choose from {', '.join(known)}.")

    @property
    def corpus(self) -> Sieve:
        """The passages among which words are weighed.

        For an agent, not even the weight of a word may depend on whether git's history was read.
        """
        return Sieve(frozenset(STATES) - {Source.State.PAST}) if self.current_only else Sieve()

    def sieves(self, project: int) -> dict[Fit, Sieve]:
        """Give the test of each way in which a place of this project can fit, the best first."""
        states = {
            state
            for state in STATES
            if not (self.past_only if state == Source.State.CURRENT else self.current_only)
        }
        tiers = frozenset(self.tiers or TIERS) - ({Tier.COLD} if project in self.without_cold_of else set())
        days = self.period.days if self.period else None
        passes = Sieve(frozenset(states), tiers, frozenset(self.kinds or KINDS), self.wave, days)
        sieves = {Fit.PASSES: passes}
        if Tier.COLD not in tiers:
            sieves[Fit.COLD] = replace(passes, tiers=frozenset([Tier.COLD]))
        if self.period:
            sieves[Fit.UNDATED] = replace(passes, days=UNDATED)
        return sieves
