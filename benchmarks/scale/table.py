"""The figures, as Markdown."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.scale.processes import note


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds:.0f} s"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio >= 0.1 else f"{ratio:.3f}×"


def megabytes(size: float) -> str:
    return f"{size:,.0f} MB"


def number(value: float) -> str:
    return f"{value:,.0f}"


@dataclass
class Table:
    """A column for each program and, where there are two, one for the second's figure over the first's."""

    title: str
    columns: list[str]
    _rows: dict[str, dict[str, tuple[float, str]]] = field(default_factory=dict)

    def put(
        self, row: str, column: str, value: float, show: Callable[[float], str] = duration, remark: str = ""
    ) -> None:
        cell = f"{show(value)} ({remark})" if remark else show(value)
        note(f"{self.title}, {column}: {row}: {cell}")
        self._rows.setdefault(row, {})[column] = value, cell

    def __str__(self) -> str:
        is_pair = len(self.columns) == 2
        head = [self.title, *self.columns, *(["Ratio"] if is_pair else [])]
        lines = [head, ["---"] * len(head)]
        for row, cells in self._rows.items():
            values, shown = zip(*(cells.get(column, (0, "")) for column in self.columns), strict=True)
            ratio = [times(values[1] / values[0]) if all(values) else ""] if is_pair else []
            lines.append([row, *shown, *ratio])
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
