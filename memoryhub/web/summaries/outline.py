"""How a logbook was read, as the rotation preview shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub.formats.plan import Fate, OutlineItem, Plan

_LOOKS = {
    Fate.STANDS: ("accent", "standing"),
    Fate.STAYS: ("success", "stays"),
    Fate.LEAVES: ("cold", "leaves"),
}
_MOST_UNFOLDED = 3
_MOST_LISTED = 500


@dataclass(frozen=True)
class Stretch:
    """Neighbours that share a fate. `x` and `width` are percentages of the file's lines."""

    items: Sequence[OutlineItem]
    tone: str
    label: str
    x: float
    width: float

    @property
    def first(self) -> OutlineItem:
        return self.items[0]

    @property
    def last(self) -> OutlineItem:
        return self.items[-1]

    @property
    def is_folded(self) -> bool:
        """Standing text is always spelled out: that is what a person checks."""
        return self.first.fate is not Fate.STANDS and len(self.items) > _MOST_UNFOLDED

    @property
    def listed(self) -> Sequence[OutlineItem]:
        return self.items[:_MOST_LISTED] if self.is_folded else self.items

    @property
    def unlisted(self) -> int:
        return len(self.items) - len(self.listed)


def stretches_of(plan: Plan) -> list[Stretch]:
    groups = plan.stretches()
    lines = plan.outline[-1].end if groups else 0
    edges = [0, *(100 * (items[0].start - 1) / lines for items in groups[1:]), 100]
    return [
        Stretch(items, *_LOOKS[items[0].fate], round(left, 3), round(right - left, 3))
        for items, left, right in zip(groups, edges, edges[1:], strict=False)
    ]
