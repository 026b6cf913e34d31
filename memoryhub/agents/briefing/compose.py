"""Shares a briefing's budget among its parts."""

from collections.abc import Callable, Collection, Sequence
from datetime import date

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.memory import (
    entries_source,
    withdrawn_entries,
    without_entries_in,
    without_repeats,
)
from memoryhub.agents.briefing.wording import Frame, entries_left_out, files_left_out, write_briefing
from memoryhub.agents.interface import Briefing
from memoryhub.core.layout import markup_of
from memoryhub.core.window import count_tokens, fit_budget
from memoryhub.folders.memory_export import Publication
from memoryhub.formats.base import Files, Reader
from memoryhub.formats.briefing import BriefedText, Material, Piece
from memoryhub.formats.registry import classify_all, gather_material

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
    logbooks: Collection[str] = (),
) -> Briefing:
    """Compose a project's briefing within a budget.

    `paths` are the project's files, and `read` gives the masked lines of those it is asked for.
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
    files = Files({}, read, today)
    files.found = classify_all(paths, logbooks, files.read_once)

    def not_in_memory(path: str, lines: Sequence[str]) -> Sequence[str]:
        may_repeat = files.found[path].kind.is_curated or files.found[path].is_logbook
        return without_repeats(lines, markup_of(path), memory) if memory and may_repeat else lines

    largest = budget.limit // _LARGEST_SECTION
    material = gather_material(Material(files, largest, not_in_memory, memory=entries_source(memory)))
    sources, open_tasks = material.texts, material.open_tasks()
    frame = Frame(project, today, budget, len(open_tasks), material.elsewhere, notice)
    _share_out(material, _Room(budget, lambda: write_briefing(frame, sources, _WIDEST_COUNT)))
    tokens = count_tokens(write_briefing(frame, sources, _WIDEST_COUNT))
    tokens = count_tokens(write_briefing(frame, sources, tokens))
    return {
        "project": project,
        "text": write_briefing(frame, sources, tokens),
        "tokens": tokens,
        "open_tasks": open_tasks,
        "left_out": files_left_out(sources),
        "entries_left_out": entries_left_out(sources),
    }


def _share_out(material: Material, room: "_Room") -> None:
    reserved = room.after(RESERVED_SHARE)
    room.fill(material.task, room.after(RESERVED_SHARE / 2))
    room.fill([*material.latest, *material.task], reserved)

    room.fill(material.memory, room.after(0.5))
    room.fill(material.rules, only=lambda text, piece: piece in text.essential)
    room.fill([*material.memory, *material.task, *material.latest])

    # Long instructions must not crowd out every earlier session.
    room.fill(material.rules, room.after(0.5))
    for session in material.earlier:
        if not room.take(session, session.missing):
            room.fill([session] if session.is_divisible else [])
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

    def fill(
        self,
        sources: Sequence[BriefedText],
        limit: int | None = None,
        only: Callable[[BriefedText, Piece], bool] = lambda source, piece: True,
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

    def _cost(self, source: BriefedText, piece: Piece) -> int:
        return self.budget.measure(source.text_of(piece)) + 1
