"""Keeps pieces of a briefing for as long as it stays within its budget."""

from collections.abc import Callable, Sequence

from memoryhub.agents.briefing.budget import Budget
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.text import BriefedText

_GAP_MARK = len("\n[lines 100-200 left out]\n")
# Of the room that is left, what a text may take before those after it have had their turn.
_FIRST_CALL = 2 / 3
# Costs are estimates, so a second round may find room that the first left.
_ROUNDS = 2
# An item is of ordinary size up to one part in this many of the budget.
_ORDINARY_ITEM = 20


class Room:
    """Keeps pieces for as long as the whole text, with its frame, stays within the budget."""

    def __init__(self, budget: Budget, write: Callable[[], str]) -> None:
        self.budget, self.write = budget, write
        self.used = budget.measure(write())
        self._costs: dict[Piece, int] = {}

    def after(self, share: float, limit: int | None = None) -> int:
        """The size of the text once that share of the room now left is taken."""
        return self.used + int(share * ((limit or self.budget.limit) - self.used))

    def take(self, source: BriefedText, pieces: Sequence[Piece], limit: int | None = None) -> bool:
        """Keep all of these pieces if they fit, or else none, and tell which it was."""
        limit = limit or self.budget.limit
        if sum(self._cost(source, piece) for piece in pieces) > limit:
            return False
        source.kept.update(pieces)
        if (used := self.budget.measure(self.write())) > limit:
            source.kept.difference_update(pieces)
            return False
        self.used = used
        return True

    def share(self, sources: Sequence[BriefedText], limit: int | None = None) -> None:
        """Fill from several texts, so that the first gets the most and a long one does not take all."""
        for source in sources[:-1]:
            self.fill([source], self.after(_FIRST_CALL, limit))
        self.fill([*sources[-1:], *sources[:-1]], limit)

    def fill(
        self,
        sources: Sequence[BriefedText],
        limit: int | None = None,
        only: Callable[[BriefedText, Piece], bool] = lambda source, piece: True,
    ) -> None:
        """Keep what fits of each text in turn, its most wanted pieces first."""
        limit = limit or self.budget.limit
        for source in sources:
            for _ in range(_ROUNDS):
                wanted = [piece for piece in source.missing if only(source, piece)]
                if not wanted or self.take(source, wanted, limit):
                    break
                chosen = self._choose(source, wanted, limit - self.used)
                while chosen and not self.take(source, chosen, limit):
                    del chosen[-max(len(chosen) // 20, 1) :]
                if not chosen:
                    break

    def _choose(self, source: BriefedText, wanted: Sequence[Piece], room: int) -> list[Piece]:
        """Pick the pieces that should fit, with the headings that they bring and the gaps that they open."""
        in_file = sorted([*source.pieces, *source.withheld], key=lambda piece: piece.start)
        places = {piece: place for place, piece in enumerate(in_file)}
        taken = {-1, len(in_file), *map(places.__getitem__, source.kept)}
        headings = {heading for piece in source.kept for heading in piece.headings}
        chosen = []
        for piece in wanted:
            new = (heading.lines_of(source.lines) for heading in piece.headings if heading not in headings)
            cost = self._cost(source, piece) + sum(self.budget.measure("\n".join(one)) + 3 for one in new)
            cost += _GAP_MARK * (1 - len(taken & {places[piece] - 1, places[piece] + 1}))
            if cost <= room:
                room -= cost
                chosen.append(piece)
                taken.add(places[piece])
                headings.update(piece.headings)
            elif cost * _ORDINARY_ITEM <= self.budget.limit:
                # The room is used up. Shorter items would be scraps, taken out of their turn.
                break
        return chosen

    def _cost(self, source: BriefedText, piece: Piece) -> int:
        if piece not in self._costs:
            self._costs[piece] = self.budget.measure(source.text_of(piece)) + 1
        return self._costs[piece]
