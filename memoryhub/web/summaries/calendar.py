"""A year of a project's activity, as a grid of weeks."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Sum

from memoryhub.archive.models import Project
from memoryhub.core.text import count

WEEKS = 53
LEVELS = 4
# A cell and its gap, in the units of the drawing.
PITCH = 14


@dataclass(frozen=True)
class Cell:
    day: date
    x: int
    y: int
    level: int
    summary: str


@dataclass(frozen=True)
class Calendar:
    cells: list[Cell]
    years: list[int]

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


def activity_calendar(project: Project, year: int | None) -> Calendar | None:
    """Build the calendar of the given year or, by default, of the year up to the latest activity."""
    activity = _activity(project)
    if not activity:
        return None
    years = sorted({day.year for day in activity})
    if year in years:
        first, last = date(year, 1, 1), date(year, 12, 31)
    else:
        # A date in the future is a slip of the pen, and must not push the real work out of sight.
        last = max((day for day in activity if day <= project.today()), default=max(activity))
        first = last - timedelta(weeks=WEEKS - 1, days=last.weekday())
    cells = []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        week = (offset + first.weekday()) // 7
        cells.append(Cell(day, week * PITCH, day.weekday() * PITCH, *activity.get(day, (0, ""))))
    return Calendar(cells, years)


def _activity(project: Project) -> dict[date, tuple[int, str]]:
    """Give each active day its level and its label.

    A day weighs by its numbered sessions, or by the lines of its logs.
    """
    sessions = project.sessions.exclude(date=None).order_by().values_list("date").annotate(Count("pk"))
    logs = project.documents.present().filter(checkout__is_leading=True).exclude(day=None)
    lines = logs.values_list("day").annotate(Sum("blob__line_count"))
    return _levels(dict(sessions), "session") | _levels(dict(lines), "line")


def _levels(amounts: dict[date, int], noun: str) -> dict[date, tuple[int, str]]:
    most = max([LEVELS, *amounts.values()])
    return {
        day: (max(math.ceil(LEVELS * math.sqrt(amount / most)), 1), count(amount, noun))
        for day, amount in amounts.items()
    }
