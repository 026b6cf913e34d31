"""A year of a project's activity, as a grid of weeks."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from memoryhub.archive.models import Project
from memoryhub.archive.totals import Totals
from memoryhub.core.text import count

WEEKS = 53
LEVELS = 4
# A cell and its gap, in the units of the drawing.
PITCH = 14


class Cell(NamedTuple):
    day: date
    x: int
    y: int
    level: int
    summary: str


@dataclass(frozen=True)
class Calendar:
    cells: list[Cell]
    years: list[int]
    sessions_url: str

    @property
    def active_cells(self) -> SafeString:
        """The squares of the days with work, which a template would be slow to draw."""
        return mark_safe("".join(_draw(cell, self.sessions_url) for cell in self.cells if cell.level))

    @property
    def active_days(self) -> int:
        return sum(bool(cell.level) for cell in self.cells)

    @property
    def idle_days(self) -> str:
        """One SVG path of small squares, which a thick stroke rounds: far quicker than an element each."""
        return "".join(f"M{cell.x + 2} {cell.y + 2}h7v7h-7z" for cell in self.cells if not cell.level)

    @property
    def months(self) -> list[Cell]:
        """The first Monday of each month that has room for its name."""
        return [
            cell for cell in self.cells if not cell.y and cell.day.day <= 7 and cell.x < (WEEKS - 1) * PITCH
        ]


def activity_calendar(project: Project, totals: Totals, year: int | None) -> Calendar | None:
    """Build the calendar of the given year or, by default, of the year up to the latest activity."""
    # A day weighs by its numbered sessions, or by the lines of its logs.
    activity = _levels(totals.sessions_by_day, "session") | _levels(totals.lines_by_day, "line")
    if not activity:
        return None
    years = sorted({day.year for day in activity})
    if year in years:
        first, last = date(year, 1, 1), date(year, 12, 31)
    else:
        # A date in the future is a slip of the pen, and must not push the real work out of sight.
        today = project.today()
        last = max((day for day in activity if day <= today), default=max(activity))
        first = last - timedelta(weeks=WEEKS - 1, days=last.weekday())
    cells = []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        week = (offset + first.weekday()) // 7
        cells.append(Cell(day, week * PITCH, day.weekday() * PITCH, *activity.get(day, (0, ""))))
    return Calendar(cells, years, reverse("sessions", args=[project.slug]))


@lru_cache(maxsize=5_000)
def _draw(cell: Cell, sessions_url: str) -> str:
    return format_html(
        '<a href="{}?day={}" tabindex="-1"><title>{} on {}</title>'
        '<rect class="level-{}" x="{}" y="{}" width="11" height="11" rx="2.5"/></a>',
        *(sessions_url, cell.day.isoformat(), cell.summary, date_format(cell.day, "l j F Y")),
        *(cell.level, cell.x, cell.y),
    )


def _levels(amounts: dict[str, int], noun: str) -> dict[date, tuple[int, str]]:
    """Give each active day its level and its label."""
    most = max([LEVELS, *amounts.values()])
    return {
        date.fromisoformat(day): (max(math.ceil(LEVELS * math.sqrt(amount / most)), 1), count(amount, noun))
        for day, amount in amounts.items()
    }
