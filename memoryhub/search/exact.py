"""Exact search: every line that `grep -nF` finds, in every file that holds it.

Each line of a source is whole in a passage or in a leftover, so those two are all that is read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Value
from django.db.models.functions import StrIndex

from memoryhub.archive.reading import batches, load_blobs, shown_lines
from memoryhub.core.passages import MAX_CHARACTERS
from memoryhub.search.corpus import Corpus
from memoryhub.search.filters import Fit
from memoryhub.search.models import Leftover, Occurrence, Passage, Source
from memoryhub.search.phrase import Phrase
from memoryhub.search.places import Place, PlaceModel, load_places
from memoryhub.search.results import Answer, Hit
from memoryhub.search.rows import rows_by_id
from memoryhub.search.totals import Total

_ASCII_RUN = re.compile("[ -~]+")
_CURRENT = Source.State.CURRENT.value


class _Found(NamedTuple):
    """A place with matching lines."""

    model: PlaceModel
    place: Place
    # By number, a hash of each line.
    lines: dict[int, int]

    @property
    def is_current(self) -> bool:
        return self.place.facet.state == _CURRENT


def search_exactly(phrase: Phrase, corpus: Corpus, page: slice, *, by_date: bool) -> Answer:
    """Find the lines that hold a phrase, the newest first and, unless `by_date`, today's files before all."""
    fitting = defaultdict(list)
    for model in (Occurrence, Leftover):
        for fit, each in _find(model, phrase, corpus):
            fitting[fit].append(each)
    found, cold, undated = (_each_line_once(_with_all_lines(fitting[fit], phrase)) for fit in Fit)
    found.sort(key=lambda each: (each.place.source, min(each.lines)))
    found.sort(key=lambda each: (each.place.facet.day, each.place.turn), reverse=True)
    if not by_date:
        found.sort(key=lambda each: not each.is_current)
    current = [each for each in found if each.is_current]
    lines, files = _count_lines(current), len({each.place.source for each in current})
    return Answer(
        "exact",
        _load_hits(found[page], phrase),
        cold_matches=_count_lines(cold),
        undated_matches=_count_lines(undated),
        has_more=len(found) > page.stop,
        is_newest_first=True,
        phrase=phrase,
        total=Total(lines=lines, files=files, past_lines=_count_lines(found) - lines),
    )


def _count_lines(found: Sequence[_Found]) -> int:
    return sum(len(each.lines) for each in found)


def _find(model: PlaceModel, phrase: Phrase, corpus: Corpus) -> Iterator[tuple[Fit, _Found]]:
    """List the places that hold the phrase's longest line, and how each fits the filters."""
    matching = _matching_lines(Passage if model is Occurrence else Leftover, phrase, corpus)
    for place in load_places(model, matching):
        for fit, sieve in corpus.sieves.get(place.project, {}).items():
            if sieve.holds(place.facet):
                yield fit, _Found(model, place, {place.line + at: line for at, line in matching[place.text]})


def _matching_lines(
    model: type[Passage] | type[Leftover], phrase: Phrase, corpus: Corpus
) -> dict[int, list[tuple[int, int]]]:
    """Give the position and the hash of each matching line, by the id of its text."""
    part = phrase.longest_line
    if not corpus.size or not part.strip():
        return {}
    holds = phrase.pattern(part).search
    ids = corpus.spelling(part) if model is Passage else None
    texts = _scan(model, phrase, corpus) if ids is None else rows_by_id(model, sorted(ids), "id", "text")
    return {
        pk: [(at, hash(line)) for at, line in enumerate(text.split("\n")) if holds(line)]
        for pk, text in texts
        if holds(text)
    }


def _scan(model: type[Passage] | type[Leftover], phrase: Phrase, corpus: Corpus) -> Iterator[tuple[int, str]]:
    part = phrase.longest_line
    if phrase.ignores_case:  # the databases agree on the case of ASCII letters only
        texts = model.objects.filter(text__icontains=max(_ASCII_RUN.findall(part), key=len, default=""))
    else:
        texts = model.objects.alias(at=StrIndex("text", Value(part))).filter(at__gt=0)
    # Reading the table in order is twice as quick as by its index, so other projects are dropped after.
    rows = texts.values_list("pk", "project" if model is Passage else "source__project", "text")
    return ((pk, text) for pk, project, text in rows.iterator() if project in corpus.sieves)


def _with_all_lines(found: list[_Found], phrase: Phrase) -> list[_Found]:
    """Check a phrase of several lines against the files themselves, since it may run out of its passage."""
    if len(phrase.lines) == 1:
        return found
    whole = phrase.pattern("\n".join(phrase.lines)).search
    size, above = len(phrase.lines), phrase.lines.index(phrase.longest_line)
    by_source = defaultdict(list)
    for each in found:
        by_source[each.place.source].append(each)
    checked = []
    for source, lines in _lines_of(list(by_source)):
        for each in by_source[source]:
            starts = (number - above - 1 for number in each.lines if number > above)
            matches = (start for start in starts if whole("\n".join(lines[start : start + size])))
            spanned = {at + 1: hash(lines[at]) for start in matches for at in range(start, start + size)}
            checked.append(each._replace(lines=spanned))
    return checked


def _lines_of(source_ids: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
    holders = defaultdict(list)
    for batch in batches(source_ids):
        for pk, blob_id in Source.objects.filter(pk__in=batch).values_list("pk", "blob"):
            holders[blob_id].append(pk)
    for blob in load_blobs(holders):
        lines = shown_lines(blob)
        yield from ((pk, lines) for pk in holders[blob.pk])


def _each_line_once(found: Sequence[_Found]) -> list[_Found]:
    """Give each line to one place, a passage before a leftover.

    Past text is left out where it only repeats another result: a whole passage, or a line of its own file.
    """
    taken: set[tuple[int, int]] = set()
    text_holders: dict[tuple[PlaceModel, int], int] = {}
    line_holders: dict[tuple[int, str, int], int] = {}
    kept = []
    for each in sorted(found, key=_precedence):
        model, place, own = each
        if not own:
            continue
        source, lines = place.source, {}
        is_first = text_holders.setdefault((model, place.text), source) == source
        for number, line in own.items():
            is_new = line_holders.setdefault((place.project, place.path, line), source) == source and is_first
            if (is_new or each.is_current) and (source, number) not in taken:
                taken.add((source, number))
                lines[number] = line
        if lines:
            kept.append(each if len(lines) == len(own) else _Found(model, place, lines))
    return kept


def _precedence(found: _Found) -> tuple[int, bool, int, int]:
    state, tier = found.place.facet.preference
    return state, found.model is Leftover, tier, found.place.id


def _load_hits(found: Sequence[_Found], phrase: Phrase) -> list[Hit]:
    """Load these places, less any that another process has just removed."""
    related = ("source__project", "source__document", "source__commit", "session")
    occurrences = Occurrence.objects.select_related("passage", *related).in_bulk(
        [each.place.id for each in found if each.model is Occurrence]
    )
    leftovers = Leftover.objects.select_related(*related).in_bulk(
        [each.place.id for each in found if each.model is Leftover]
    )
    files = dict(_lines_of([each.place.source for each in found])) if len(phrase.lines) > 1 else {}
    hits = []
    for each in found:
        if each.model is Occurrence and (occurrence := occurrences.get(each.place.id)):
            place, text = occurrence, occurrence.passage.text
        elif each.model is Leftover and (leftover := leftovers.get(each.place.id)):
            place, text = leftover.as_occurrence(), _around_match(leftover.text, phrase)
        else:
            continue
        if lines := files.get(each.place.source):
            place.start_line, place.end_line = min(each.lines), max(each.lines)
            text = "\n".join(
                _around_match(line, phrase) for line in lines[place.start_line - 1 : place.end_line]
            )
        passage = Passage(project=place.source.project, text=text)
        hits.append(Hit(passage, place, [], 1, weak=False, lines=sorted(each.lines)))
    return hits


def _around_match(text: str, phrase: Phrase) -> str:
    """Cut one very long line down to its first match, and about a passage's worth around it."""
    if len(text) <= MAX_CHARACTERS:
        return text
    start, end = next(iter(phrase.spans_in(text)), (0, 0))
    return text[max(start - MAX_CHARACTERS // 2, 0) : end + MAX_CHARACTERS // 2]
