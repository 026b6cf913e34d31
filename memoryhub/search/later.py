"""Finds what later sessions of a project said on the subject of a text, and whether they reversed it."""

from collections.abc import Sequence

from memoryhub.search.bearings import read_later
from memoryhub.search.inquiries import Subject, moments_of
from memoryhub.search.keywords import open_keywords
from memoryhub.search.mirror import read_stamps
from memoryhub.search.results import Later, places_of


def said_later(subjects: Sequence[Subject]) -> list[list[Later]]:
    """List what was said later on each subject: reversals first, then the closest.

    Only sessions that a file or a wave holds now are read. The caller checks that the projects may be.
    """
    if not subjects:
        return []
    indexes, _ = open_keywords(read_stamps({subject.project_id for subject in subjects}))
    readings = read_later(moments_of([each for each in subjects if each.project_id in indexes]), indexes)
    found = {subject: reading.said for subject, reading in readings.items()}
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
