"""Numbered lines and diffs as HTML. A template loop takes ten times as long over a large file."""

from collections.abc import Container, Iterable
from html import escape

from django.utils.safestring import SafeString, mark_safe

from memoryhub.core.text import count
from memoryhub.web.diffs import Diff, Row

_DIFF_TAGS = {"same": "span", "added": "ins", "removed": "del"}


def source_lines(
    lines: Iterable[str], first: int = 1, marked: Container[int] = (), query: str | None = None
) -> SafeString:
    """Render numbered lines as HTML.

    The numbers are drawn by CSS, so that they are never part of a selection.
    With a `query`, even an empty one, each number is a link: to that query, with its own line marked.
    """
    rows, link = [], escape(f"?{query}&" if query else "?")
    for number, text in enumerate(lines, first):
        gutter = f'<i data-n="{number}"></i>'
        if query is not None:
            gutter = (
                f'<a id="L{number}" data-n="{number}" href="{link}lines={number}#L{number}"'
                f' aria-label="Line {number}" tabindex="-1"></a>'
            )
        mark = ' class="marked"' if number in marked else ""
        rows.append(f'<div data-lines="{number}-{number}"{mark}>{gutter}<span>{escape(text)}</span></div>')
    return mark_safe(f'<div class="lines">{"".join(rows)}</div>')


def diff_view(diff: Diff) -> SafeString:
    rows = [row for hunk in diff.hunks for row in ("<hr>", *map(_diff_row, hunk))][1:]
    html = f'<div class="lines diff">{"".join(rows)}</div>'
    if diff.rows_left_out:
        shown = sum(map(len, diff.hunks))
        note = f"Only the first {shown:,} of this diff's {shown + diff.rows_left_out:,} lines are shown."
        html += f'<p class="card-footer muted">{note}</p>'
    return mark_safe(html)


def _diff_row(row: Row) -> str:
    tag = _DIFF_TAGS[row.change]
    gutters = f'<i data-n="{row.old or ""}"></i><i data-n="{row.new or ""}"></i>'
    text = escape(row.text)
    if span := row.reworded:
        before, after = escape(row.text[: span.start]), escape(row.text[span.stop :])
        text = f"{before}<mark>{escape(row.text[span.start : span.stop])}</mark>{after}"
    start, end = (f'<em class="muted">[{count(n, "character")} not shown]</em>' if n else "" for n in row.cut)
    return f'<div class="{row.change}">{gutters}<{tag}>{start}{text}{end}</{tag}></div>'
