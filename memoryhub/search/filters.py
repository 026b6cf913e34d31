from collections.abc import Collection
from dataclasses import dataclass

from memoryhub.core.errors import UsageError
from memoryhub.core.layout import Tier
from memoryhub.formats.registry import KINDS
from memoryhub.search.periods import Period

KIND_NAMES = {name: kind.plural for name, kind in KINDS.items() if kind.is_text}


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
