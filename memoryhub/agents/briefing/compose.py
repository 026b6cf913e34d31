"""Shares a briefing's budget among its parts."""

from collections.abc import Callable, Collection, Sequence
from datetime import date

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.memory import withdrawn_entries, without_entries_in
from memoryhub.agents.briefing.pieces import Piece, Source
from memoryhub.agents.briefing.sources import Material, Reader, gather_material, is_essential
from memoryhub.agents.briefing.wording import Frame, entries_left_out, files_left_out, write_briefing
from memoryhub.agents.interface import Briefing
from memoryhub.core.layout import day_in_name
from memoryhub.core.memory_export import Publication
from memoryhub.core.window import count_tokens, fit_budget

# The current task and the latest session have first call on this share of the room.
RESERVED_SHARE = 0.7
# A section is an item, unless it would take more than one part in this many of the budget.
_LARGEST_SECTION = 5
# As wide as any count of tokens, which is known only once the text is.
_WIDEST_COUNT = 99_999


def compose_briefing(
    project: str,
    paths: Collection[str],
    read: Reader,
    *,
    today: date,
    budget: Budget,
    memory: Publication | None = None,
    loaded: Collection[str] = (),
    notice: str = "",
) -> Briefing:
    """`paths` are the project's files, and `read` gives the masked lines of those it is asked for.

    Without `memory`, the hub's active entries, the block last exported to the files stands in for it.
    What the `loaded` files say, the agent has been given already.
    """
    if loaded := sorted(set(loaded) & set(paths)):
        paths = [path for path in paths if path not in loaded]
        texts = read(loaded)
        notice = f"{notice} Not repeated here, since your tool loads them: {', '.join(loaded)}.".lstrip()
        if memory:
            notice += withdrawn_entries(texts, memory, budget.limit // _LARGEST_SECTION // 2)
            memory = without_entries_in(texts, memory)
    material = gather_material(paths, read, today, memory, budget.limit // _LARGEST_SECTION)
    frame = Frame(project, today, budget, len(material.open_tasks), material.elsewhere, notice)
    sources = material.sources
    _share_out(material, _Room(budget, lambda: write_briefing(frame, sources, _WIDEST_COUNT)))
    tokens = count_tokens(write_briefing(frame, sources, _WIDEST_COUNT))
    tokens = count_tokens(write_briefing(frame, sources, tokens))
    return {
        "project": project,
        "text": write_briefing(frame, sources, tokens),
        "tokens": tokens,
        "open_tasks": material.open_tasks,
        "left_out": files_left_out(sources),
        "entries_left_out": entries_left_out(sources),
    }


def _share_out(material: Material, room: "_Room") -> None:
    reserved = room.after(RESERVED_SHARE)
    room.fill(material.task, room.after(RESERVED_SHARE / 2))
    room.fill([*material.latest, *material.task], reserved)

    room.fill(material.memory, room.after(0.5))
    room.fill(material.rules, only=is_essential)
    room.fill([*material.memory, *material.task, *material.latest])

    # Long instructions must not crowd out every earlier session.
    room.fill(material.rules, room.after(0.5))
    for session in material.earlier:
        # A log holds a day of entries. Any other session is one item.
        if not room.take(session, session.missing):
            room.fill([session] if day_in_name(session.path.rpartition("/")[2]) else [])
            break
    room.fill([*material.rules, *material.background])


class _Room:
    """Keeps pieces for as long as the whole text, with its frame, stays within the budget."""

    def __init__(self, budget: Budget, write: Callable[[], str]) -> None:
        self.budget, self.write = budget, write
        self.used = budget.measure(write())

    def after(self, share: float) -> int:
        """The size of the text once that share of the room now left is taken."""
        return self.used + int(share * (self.budget.limit - self.used))

    def take(self, source: Source, pieces: Sequence[Piece], limit: int | None = None) -> bool:
        """All of them, or none."""
        limit = limit or self.budget.limit
        if sum(self._cost(source, piece) for piece in pieces) > limit:
            return False
        source.kept.update(pieces)
        if (used := self.budget.measure(self.write())) > limit:
            source.kept.difference_update(pieces)
            return False
        self.used = used
        return True

    def fill(
        self,
        sources: Sequence[Source],
        limit: int | None = None,
        only: Callable[[Source, Piece], bool] = lambda source, piece: True,
    ) -> None:
        limit = limit or self.budget.limit
        for source in sources:
            wanted = [piece for piece in source.missing if only(source, piece)]
            if not wanted or self.take(source, wanted, limit):
                continue
            costs = [self._cost(source, piece) for piece in wanted]
            fit = fit_budget(costs, limit - self.used, fill_gaps=True)
            chosen = [wanted[index] for index in sorted(fit.kept)]
            # The costs leave out headings and the marks of gaps, which depend on what else is kept.
            while chosen and not self.take(source, chosen, limit):
                del chosen[-max(len(chosen) // 20, 1) :]

    def _cost(self, source: Source, piece: Piece) -> int:
        return self.budget.measure(source.text_of(piece)) + 1
