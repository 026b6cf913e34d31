"""Finds what later sessions of a project said on the subject of a text, and whether they reversed it.

Search results, review cards and the entries to look at again all ask this.
"""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from memoryhub.search.bearings import Reading, read_later
from memoryhub.search.indexed_terms import indexed_terms
from memoryhub.search.inquiries import Moment, Subject, moments_of
from memoryhub.search.keywords import KeywordIndex, open_keywords
from memoryhub.search.mirror import changed_since, read_stamps
from memoryhub.search.models import Passage
from memoryhub.search.results import Later, places_of
from memoryhub.search.rows import rows_by_id

_MAX_KNOWN = 10_000
# The weights of words hardly move until a project has grown or shrunk by this share.
_DRIFT = 0.03


class _Known(NamedTuple):
    reading: Reading
    moment: Moment
    size: int  # of the index that was read
    stamp: str  # of the last index for which it is known to hold


# Every visit to the inbox asks about all the entries, and few sessions bear on any.
_known: dict[Subject, _Known] = {}
# Requests that ask the same wait for one answer.
_reading = threading.Lock()


def said_later(subjects: Sequence[Subject], *, only_reversals: bool = False) -> list[list[Later]]:
    """List what was said later on each subject: reversals first, then the closest.

    Only sessions that a file or a wave holds now are read. The caller checks that the projects may be.
    """
    if not subjects:
        return []
    indexes, _ = open_keywords(read_stamps({subject.project_id for subject in subjects}))
    known = {subject: _known.get(subject) for subject in subjects if subject.project_id in indexes}
    if stale := [
        key for key, each in known.items() if not each or each.stamp != indexes[key.project_id].stamp
    ]:
        with _reading:
            known |= _renew(stale, indexes)
    found = {
        subject: [said for said in each.reading.said if said.reverses or not only_reversals]
        for subject, each in known.items()
        if each
    }
    # Loaded anew, since a project's name may have changed with no new stamp.
    places = places_of(
        {each.passage for said in found.values() for each in said}, "source__document", "source__project"
    )
    return [
        [
            Later(each.text, place, place.start_line + each.line, each.reverses)
            for each in found.get(subject, ())
            if (place := next(filter(each.facet.is_of, places[each.passage]), None))
        ]
        for subject in subjects
    ]


def worth_showing(found: Sequence[Later]) -> list[Later]:
    """Choose the reversals of two sessions at most, or else the sentence that is closest to the subject."""
    reversals: dict[int, Later] = {}
    for later in found:
        if later.reverses:
            reversals.setdefault(later.session.pk, later)
    return list(reversals.values())[:2] or list(found[:1])


def _renew(subjects: Sequence[Subject], indexes: Mapping[int, KeywordIndex]) -> dict[Subject, _Known]:
    """Keep the answers on which no change bears, and read for the others."""
    changes, renewed, unread = cache(_changes), {}, {}
    for subject, moment in moments_of(subjects).items():
        index, known = indexes[subject.project_id], _known.get(subject)
        changed = None
        if known and known.moment == moment and abs(index.size - known.size) <= _DRIFT * known.size:
            changed = changes(subject.project_id, index, known.stamp)
        if known and changed is not None and not _rests_on(known.reading, changed):
            renewed[subject] = known._replace(stamp=index.stamp)
        else:
            unread[subject] = moment
    for subject, reading in read_later(unread, indexes).items():
        index = indexes[subject.project_id]
        renewed[subject] = _Known(reading, unread[subject], index.size, index.stamp)
    if len(_known) > _MAX_KNOWN:
        _known.clear()
    _known.update(renewed)
    return renewed


def _changes(project: int, index: KeywordIndex, since: str) -> dict[int, set[str]] | None:
    """Give the terms of each passage that has changed since a stamp, if those are known and few."""
    ids = set[int]() if since == index.stamp else changed_since(since, project)
    if ids is None or len(ids) > _DRIFT * index.size:
        return None
    rows = rows_by_id(Passage, ids, "id", "context", "text")
    terms = {pk: set(indexed_terms(f"{context} {text}").split()) for pk, context, text in rows}
    return {pk: terms.get(pk, set()) for pk in ids}


def _rests_on(reading: Reading, changed: Mapping[int, set[str]]) -> bool:
    return any(inquiry.may_rest_on(*each) for inquiry in reading.inquiries for each in changed.items())
