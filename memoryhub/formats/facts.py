"""A session's date, type, title and score, from its heading and the labelled lines under it."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memoryhub.core.dates import WEEKDAY, find_date, find_date_span
from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.mentions import SEPARATORS, find_mention, read_label
from memoryhub.formats.names import day_in_name

# The names that a field goes by, as a table's column or as a label. A dot is an accented letter.
_FIELDS = {
    "date": re.compile(r"dates?(?: .{1,12})?|jour|day"),
    "type": re.compile(r"types?|kind|cat.gor(?:y|ie)"),
    "title": re.compile(
        r"sujet|subject|titre|title|topic|th.me|summary|r.sum.|description|objecti(?:f|ve)|goal|focus|mission"
    ),
    "score": re.compile(r"score(?: (?:de )?session| global)?|session score|rating"),
}
_LABELLED = re.compile(r"\W{0,8}([^\W\d][^:|]{1,20}?) ?[:|] ?(.+)")
_SCORE = re.compile(r"[0-9]{1,3}(?:[.,][0-9]{1,2})? ?/ ?[0-9]{1,3}")
_FINAL_SCORE = re.compile(r"(?:[-–—(]|score ?:?) ?([0-9]{1,2}(?:[.,][0-9])?/10)\W{0,4}$", re.IGNORECASE)
_TIME = r"t?[0-9]{1,2}[:h-][0-9]{2}(?::[0-9]{2})?(?: ?(?:[ap]m|utc|gmt|z))?"
_GENERIC_TITLE = re.compile(
    rf"(?:archive|sessions?|daily|log|notes?|journal|memory|m.moire|du|{WEEKDAY}|{_TIME}|\W)*+",
    re.IGNORECASE,
)
_EDGES = SEPARATORS + " ✅⚠\ufe0f🔴🟡🟢📋"
# Labelled lines further down belong to the story: another day's date, some test's score.
_HEAD_LINES = 25


@dataclass(frozen=True)
class Facts:
    """A session's date, type, title and score, without markup. Each is empty when the source does not say."""

    date: datetime.date | None = None
    type: str = ""
    title: str = ""
    score: str = ""


def describe_session_file(path: str, lines: Sequence[str]) -> Facts:
    """Read a session's facts from its own file. This also gives a daily log its title."""
    name = path.rpartition("/")[2]
    blocks = scan_blocks(lines[: _HEAD_LINES * 2], markup_of(path))
    headings = [strip_markup(block.text) for block in blocks if block.kind is BlockKind.HEADING]
    prose = (line for block in blocks if block.kind is not BlockKind.CODE for line in block.lines_of(lines))
    facts = describe_section(headings[0] if headings else "", list(prose))
    day = day_in_name(name)
    title = facts.title or _title_in_name(name)
    if day and not title and len(headings) > 1:
        title = title_in(headings[1])
    return Facts(day or facts.date, facts.type, title, facts.score)


def describe_section(heading: str, body: Sequence[str]) -> Facts:
    fields = _read_fields(body[:_HEAD_LINES])
    date = find_date(fields.get("date", "")) or find_date(heading)
    title = title_in(heading) or fields.get("title", "")
    return Facts(date, clean_value(fields.get("type", "")), title, clean_score(fields.get("score", "")))


def describe_line(text: str) -> Facts:
    """Read a session's facts from its one line.

    `text` is what follows the label: `(2026-05-19) : Rename the tasks — 9/10`.
    """
    text = text.removesuffix(" +")
    score = _FINAL_SCORE.search(text[-30:])
    title = text[: -len(score[0])] if score else text
    return Facts(find_date(text[:60]), "", _without_date(title), score[1] if score else "")


def field_named(name: str) -> str | None:
    return next((field for field, names in _FIELDS.items() if names.fullmatch(name.lower())), None)


def title_in(heading: str) -> str:
    """A heading without its session label and its date."""
    if mention := find_mention(heading):
        before, after = mention.before, mention.after
        if before.endswith(("(", "[")) and after.startswith((")", "]")):
            before, after = before[:-1], after[1:]
        parts = (_without_date(before), _without_date(after))
        heading = " — ".join(part for part in parts if not _GENERIC_TITLE.fullmatch(part))
    else:
        heading = _without_date(heading)
    return "" if _GENERIC_TITLE.fullmatch(heading) else heading


def clean_value(text: str) -> str:
    """Blank a value with no letter or digit. A dash or a question mark in a cell says that there is none."""
    return text if any(character.isalnum() for character in text) else ""


def clean_score(text: str) -> str:
    if score := _SCORE.search(text):
        return score[0].replace(" ", "")
    return clean_value(text) if len(text) <= 5 else ""


def _without_date(text: str) -> str:
    """Strip a date from the start or the end of a title.

    A date in the middle of a title is part of the title.
    """
    if span := find_date_span(text):
        before, after = text[: span[0]], text[span[1] :]
        opening = before.rfind("(")
        if opening >= 0 and after.startswith(")") and _GENERIC_TITLE.fullmatch(before[opening:]):
            before, after = before[:opening], after[1:]
        if _GENERIC_TITLE.fullmatch(before) and "(" not in before:
            text = after
        elif not clean_value(after):
            text = before
    return text.strip(_EDGES)


def _read_fields(lines: Iterable[str]) -> dict[str, str]:
    """Read the labelled fields of these lines, one or several to a line.

    They are written as `**Date** : …`, `:date: …`, `date: …` or `| Date | … |`.
    """
    fields: dict[str, str] = {}
    for line in lines:
        if ":" not in line and "|" not in line:
            continue
        text = strip_markup(line)
        for part in [text.rstrip("| ")] if text.startswith("|") else text.split(" | "):
            labelled = _LABELLED.match(part)
            if labelled and (field := field_named(labelled[1])) and "|" not in labelled[2]:
                fields.setdefault(field, labelled[2].strip(": \"'").removesuffix(" +"))
    return fields


def _title_in_name(name: str) -> str:
    stem = re.sub(r"(?i)^session[-_ ]?", "", name.rpartition(".")[0])
    if span := find_date_span(stem):
        stem = "" if _GENERIC_TITLE.fullmatch(stem[span[1] :]) else stem[span[1] :]
    elif label := read_label(stem):
        stem = label.after
    return " ".join(re.split(r"[-_ ]+", stem)).strip()
