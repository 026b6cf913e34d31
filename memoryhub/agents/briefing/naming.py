"""Names many things in little room."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from memoryhub.agents.briefing.budget import Budget
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.memory_items import one_line
from memoryhub.core.secrets import mask_path
from memoryhub.core.text import count

_TITLE_SIZE = 60
# The middle of a long series, such as logs by date, says nothing that its ends do not.
_LONG_SERIES, _START_OF_SERIES = 10, 3


def name_files(paths: Sequence[str], room: int, budget: Budget, *, is_series: bool = False) -> str:
    """Name files, or count them if there is no room for any."""
    names = _name(paths, _shown_path, ", ", room, budget, is_series)
    return names or count(len(paths), "file")


# A briefing is written many times over while its room is shared out.
@lru_cache(maxsize=1_000)
def _shown_path(path: str) -> str:
    return one_line(mask_path(path))


def name_headings(titles: Sequence[str], room: int, budget: Budget, *, is_series: bool = False) -> str:
    """Name sections or entries by their headings. Empty if there is no room for any."""

    def shown(title: str) -> str:
        return budget.clip(one_line(strip_markup(title[: 10 * _TITLE_SIZE])), _TITLE_SIZE)

    return _name(titles, shown, "; ", room, budget, is_series)


def _name(
    names: Sequence[str], shown: Callable[[str], str], joint: str, room: int, budget: Budget, is_series: bool
) -> str:
    """List them all or else, as a range, the first few, the number of the others and the last."""
    best = ""
    named: list[str] = []
    last = shown(names[-1])
    for name in names[:_START_OF_SERIES] if is_series and len(names) > _LONG_SERIES else names:
        named.append(shown(name))
        listed, others = joint.join(named), len(names) - len(named)
        if budget.measure(listed) > room:
            break
        forms = [f"{listed} and {others:,} more, to {last}"] if others > 1 else []
        if not (best and others):
            forms.append(f"{listed} and {others:,} more" if others else listed)
        best = next((form for form in forms if budget.measure(form) <= room), best)
    return best
