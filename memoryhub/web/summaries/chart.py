"""A project's hot size over time. Each change is one step, so quiet months take no room."""

import math
from dataclasses import dataclass
from datetime import date, datetime
from itertools import dropwhile, groupby
from operator import itemgetter

from django.db.models import F, Max, Sum
from django.utils import timezone

from memoryhub.archive.models import Checkout, HotSize, Rotation, SessionPart
from memoryhub.archive.reading import batches
from memoryhub.formats.registry import kinds_that

MOST_MEASURED = 120
MOST_ESTIMATED = 40


@dataclass
class Point:
    """A point on the chart. `x` and `y` are percentages, from the top left."""

    value: int
    day: date
    estimated_at_session: int | None = None
    rotation: Rotation | None = None
    commit: str = ""
    x: float = 0
    y: float = 0


@dataclass
class Chart:
    unit: str
    points: list[Point]
    limit: int
    top: int

    def height_of(self, value: float) -> float:
        return round(100 - 100 * value / self.top, 2)

    @property
    def limit_y(self) -> float:
        return self.height_of(self.limit)

    @property
    def grid(self) -> list[tuple[int, float]]:
        return [(value, self.height_of(value)) for value in range(0, self.top + 1, self.top // 4)]

    @property
    def measured(self) -> list[Point]:
        return [point for point in self.points if point.estimated_at_session is None]

    @property
    def estimated(self) -> list[Point]:
        """The estimated points, with the first measured one, which their line runs to."""
        count = len(self.points) - len(self.measured)
        return self.points[: count + 1] if count else []

    @property
    def has_rotations(self) -> bool:
        return any(point.rotation for point in self.points)

    @property
    def dates(self) -> list[Point]:
        last = len(self.points) - 1
        return [self.points[index] for index in sorted({0, last // 2 if last > 5 else 0, last})]


def hot_chart(checkout: Checkout, unit: str) -> Chart | None:
    """Build the chart of a checkout's hot size.

    `unit` is `lines` or `tokens`. None for a folder that has never had a file to measure.
    """
    sizes = list(checkout.hot_sizes.order_by("-at", "-id")[:MOST_MEASURED])[::-1]
    if not any(size.lines for size in sizes):
        return None
    measured = [Point(getattr(size, unit), timezone.localdate(size.at)) for size in sizes]
    for rotation in checkout.rotations.select_related("wave")[:MOST_MEASURED]:
        if (index := _index_after(rotation, sizes)) is not None:
            measured[index].rotation = rotation
    points = _with_commits(checkout, list(zip((size.at for size in sizes), measured, strict=True)), unit)
    if len(points) == len(measured):
        points = _estimate_earlier(checkout, sizes[0], unit, MOST_ESTIMATED - len(sizes)) + measured
    limit = getattr(checkout.project, f"max_hot_{unit}")
    chart = Chart(unit, points, limit, top=_round_up(max(limit, *(point.value for point in points))))
    for index, point in enumerate(points):
        point.x = round(100 * index / (len(points) - 1), 2) if len(points) > 1 else 100
        point.y = chart.height_of(point.value)
    return chart


def _with_commits(checkout: Checkout, measured: list[tuple[datetime, Point]], unit: str) -> list[Point]:
    """Add the sizes that git's history gives. Of too many, each stretch keeps its lowest and its highest."""
    commits = checkout.commits.filter(hot_lines__isnull=False, at__lt=measured[-1][0]).order_by("at", "pk")
    rows = dropwhile(lambda row: not row[1], commits.values_list("at", f"hot_{unit}", "sha"))
    steps = [next(same) for _, same in groupby(rows, itemgetter(1))]
    kept = {0, len(steps) - 1} if steps else set()
    for stretch in batches(range(len(steps)), math.ceil(2 * len(steps) / MOST_MEASURED) or 1):
        kept |= {pick(stretch, key=lambda index: steps[index][1]) for pick in (min, max)}
    past = [
        (at, Point(value, timezone.localdate(at), commit=sha[:7]))
        for at, value, sha in map(steps.__getitem__, sorted(kept))
    ]
    return [point for _, point in sorted([*past, *measured], key=itemgetter(0))]


def _index_after(rotation: Rotation, sizes: list[HotSize]) -> int | None:
    """The nearest measurement of the size that the rotation left."""
    if rotation.at < sizes[0].at:
        return None
    alike = [index for index, size in enumerate(sizes) if size.lines == rotation.hot_lines_after]
    return min(alike, key=lambda index: abs(sizes[index].at - rotation.at), default=None)


def _estimate_earlier(checkout: Checkout, first: HotSize, unit: str, most: int) -> list[Point]:
    """The growth that the hub did not see: the first measurement, less each session's entries in turn."""
    entries = SessionPart.objects.filter(
        document__checkout=checkout,
        document__wave="",
        document__kind__in=kinds_that(lambda kind: kind.is_measured),
        number__isnull=False,
        session__date__lt=timezone.localdate(first.at),
    )
    sessions = entries.values_list("number").annotate(
        lines=Sum(F("end_line") - F("start_line") + 1), day=Max("session__date")
    )
    points, left = [], first.lines
    for number, lines, day in sessions.order_by("-number")[: max(most, 0)]:
        if left <= 0:
            break
        points.append(Point(round(left * getattr(first, unit) / first.lines), day, number))
        left -= lines
    return points[::-1]


def _round_up(value: int) -> int:
    """The top of an axis of four round steps, with a little room above the value."""
    least_step = max(value * 1.08 / 4, 10)
    power = 10 ** math.floor(math.log10(least_step))
    return 4 * next(
        int(each * power) for each in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if each * power >= least_step
    )
