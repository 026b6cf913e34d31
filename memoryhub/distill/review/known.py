"""Sets aside the statements that a project's agents already have, in a file that they load or in an entry."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Func, Max, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memoryhub.archive.models import Project
from memoryhub.archive.reading import batches, belonging_to
from memoryhub.core.layout import Tier
from memoryhub.core.text import sha256
from memoryhub.distill.models import Candidate, EntryChange, MemoryEntry, Mention, RankState, Status
from memoryhub.distill.review.cues import fold
from memoryhub.distill.review.demands import SAME_DEMAND, demand_of, likeness, weights_of
from memoryhub.distill.review.recurrence import MIN_TERMS, subject_words
from memoryhub.distill.review.shares import note_changed_cards
from memoryhub.distill.review.statements import cut_statements, hash_statement, plain_line
from memoryhub.formats.registry import kinds_that
from memoryhub.search.models import IndexState, Occurrence, Source

# A known line says the same if it holds this share of a statement's words.
_SAID_SHARE = 0.7
# It asks the same as a correction if it lacks no more than this share of that.
_UNASKED_SHARE = 0.15
# An index's or a logbook's entries rotate away. What stands around them is loaded for good.
_LOADED = Q(source__kind__in=kinds_that(lambda kind: kind.is_curated)) | Q(
    source__kind__in=kinds_that(lambda kind: kind.is_many_sessions), session=None
)
_DENIAL = re.compile(
    r"\b(?:not|no|never|cannot|avoid|stop\w*|pas|jamais|eviter|interdit|nicht|nie|kein\w*|nunca)\b|n't|不|禁止"
)
_OPPOSITES = [
    frozenset(pair.split("/"))
    for pair in "before/after with/without true/false enable/disable avant/apres avec/sans".split()  # noqa: SIM905
]
_EXACT = re.compile(r"`([^`]+)`|(\w*\d\w*|(?<!\w)--?\w+)")


class KnownLine(NamedTuple):
    text: str
    text_hash: str
    terms: frozenset[str]
    # It is a whole passage, since a session often retells in one line a rule that has several.
    is_passage: bool = False

    @property
    def key(self) -> int:
        return int(self.text_hash[:15], 16)


def known_lines(projects: Sequence[Project]) -> dict[int, list[KnownLine]]:
    """List what each project's agents load and what its entries say, by project id, in two queries."""
    lines = {pk: [*map(_line, texts)] for pk, texts in _entry_texts(projects).items()}
    places = Occurrence.objects.filter(
        _LOADED,
        source__in=Source.objects.filter(project__in=projects, tier=Tier.HOT, state=Source.State.CURRENT),
    )
    for project_id, text in places.values_list("source__project", "passage__text"):
        lines[project_id] += _lines_of_passage(text)
    return lines


def with_entries_mark(projects: QuerySet[Project]) -> QuerySet[Any]:
    """Annotate what `entries_mark` reads."""
    changes = EntryChange.objects.order_by()
    return projects.annotate(
        gets_team_memory=Coalesce("parent__team_memory", "team_memory"),
        entry_changes=Subquery(changes.values(all=Func("pk", function="COUNT"))),
        last_entry_change=Subquery(changes.order_by("-pk").values("pk")[:1]),
    )


def entries_mark(project: Any) -> str:
    """Give a text that changes whenever the entries that reach a project may have."""
    return f"{project.entry_changes} {project.last_entry_change} {project.gets_team_memory}"


def set_aside_known() -> None:
    """Compare again in each project whose files or entries have changed, unless another process has it.

    A companion's cards are compared with its home's files and entries.
    """
    projects = {each.pk: each for each in with_entries_mark(Project.objects.select_related("parent"))}
    states = RankState.objects.filter(pk__in=projects, passages_stamp__isnull=False).defer("known_keys")
    entries = _entry_texts(projects.values())
    stamps = {state.pk: str(state.passages_stamp) for state in states}
    done = []
    for state in sorted(states, key=lambda state: state.pk):
        home = projects[state.pk].home.pk
        read = [stamps.get(pk, "") for pk in dict.fromkeys((state.pk, home))]
        stamp = sha256("\n".join([*read, *entries.get(home, ())]).encode())
        if stamp == state.known_stamp or _compare(projects[state.pk], stamp, state.passages_stamp):
            state.known_entries = entries_mark(projects[state.pk])
            done.append(state)
    RankState.objects.bulk_update(done, ["known_entries"])


@transaction.atomic
def _compare(project: Project, stamp: str, passages_stamp: UUID | None) -> bool:
    """Compare new statements with every known line, and the others only with the lines that are new."""
    is_ours = list(IndexState.objects.select_for_update(skip_locked=True).filter(project=project))
    if not (is_ours and (state := RankState.objects.filter(pk=project.pk).first())):
        return False
    lines = {line.key: line for line in known_lines([project.home])[project.home.pk]}
    own = Q(project=project)
    _mark(own & Q(pk__lte=state.known_up_to), [lines[key] for key in lines.keys() - set(state.known_keys)])
    _mark(own & Q(pk__gt=state.known_up_to), [*lines.values()])
    for gone in batches(set(state.known_keys) - lines.keys()):
        said = belonging_to(Candidate.objects.filter(said_by__in=gone), "project", project.pk)
        for freed in batches(list(said.values_list("pk", flat=True))):
            Candidate.objects.filter(pk__in=freed).update(said_by=None)
            note_changed_cards(freed)
            _mark(Q(pk__in=freed), [*lines.values()])
    state.known_stamp, state.known_keys, state.known_passages = stamp, sorted(lines), passages_stamp
    state.known_up_to = Candidate.objects.aggregate(last=Max("pk", default=0))["last"]
    state.save()
    return True


def _mark(cards: Q, lines: Sequence[KnownLine]) -> None:
    matches = _matches(cards, lines)
    for key, ids in matches.items():
        for batch in batches(ids):
            Candidate.objects.filter(pk__in=batch).update(said_by=key)
    note_changed_cards(chain.from_iterable(matches.values()))


def _matches(cards: Q, lines: Sequence[KnownLine]) -> dict[int, list[int]]:
    """Find the cards that these lines say, by the line's key: any word for word, a telling one reworded.

    `cards` selects by id and project, which a mention shares with its card.
    """
    found: dict[int, list[int]] = defaultdict(list)
    if not lines:
        return found
    keys = {line.text_hash: line.key for line in lines}
    for hashes in batches(keys):
        for pk, text_hash in Candidate.objects.filter(cards, text_hash__in=hashes).values_list(
            "pk", "text_hash"
        ):
            found[keys[text_hash]].append(pk)
    holders = defaultdict(list)
    for index, line in enumerate(lines):
        for term in line.terms:
            holders[term].append(index)
    vocabulary = frozenset(holders)
    asking = cache(partial(_by_demanded_term, lines))
    rows = Mention.objects.filter(cards).values_list("pk", "text", "terms", "demand")
    for pk, text, joined, demand in rows:
        if demand and (asker := _line_that_asks(text, demand, asking())):
            found[asker.key].append(pk)
            continue
        terms = joined.split()
        common, enough = vocabulary.intersection(terms), max(MIN_TERMS, _SAID_SHARE * len(terms))
        if len(common) < enough:
            continue
        shared = Counter(chain.from_iterable(map(holders.__getitem__, common)))
        alike = [lines[index] for index, count in shared.items() if count >= enough]
        # A line that it may correct is not overruled by the passage around that line.
        alike = [line for line in alike if not line.is_passage] or alike
        if sayer := next((line for line in alike if not _may_differ(text, set(terms), line)), None):
            found[sayer.key].append(pk)
    return found


def _by_demanded_term(lines: Sequence[KnownLine]) -> dict[str, list[tuple[str, KnownLine]]]:
    holders = defaultdict(list)
    for line in lines:
        for term in () if line.is_passage else weights_of(demand := demand_of(line.text)):
            holders[term].append((demand, line))
    return holders


def _line_that_asks(
    text: str, demand: str, holders: dict[str, list[tuple[str, KnownLine]]]
) -> KnownLine | None:
    """Find a line that asks all that a correction does. That may be too short to be told by its words."""
    weights = weights_of(demand)
    for asked, line in holders.get(max(weights, key=weights.__getitem__), ()):
        missing = sum(weights[term] ** 2 for term in weights.keys() - weights_of(asked).keys())
        is_same = missing <= _UNASKED_SHARE and likeness(demand, asked) >= SAME_DEMAND
        if is_same and not _differs_in_detail(text, line):
            return line
    return None


def _differs_in_detail(text: str, line: KnownLine) -> bool:
    if any((code or word) not in line.text for code, word in _EXACT.findall(text)):
        return True
    own, known = (set(re.findall(r"\w+", fold(each))) for each in (text, line.text))
    return any(pair & (own - known) and pair & (known - own) for pair in _OPPOSITES)


def _may_differ(text: str, terms: set[str], line: KnownLine) -> bool:
    """Tell whether a statement in nearly a line's words may correct it, which a person has to see."""
    if _differs_in_detail(text, line):
        return True
    denies, line_denies = (bool(_DENIAL.search(fold(each))) for each in (text, line.text))
    if line.is_passage:
        return len(terms & line.terms) <= MIN_TERMS or (denies and not line_denies)
    return denies != line_denies or len(terms - line.terms) == len(line.terms - terms) == 1


def _entry_texts(projects: Iterable[Project]) -> dict[int, list[str]]:
    living = MemoryEntry.objects.filter(status__in=[Status.ACTIVE, Status.PROPOSED]).order_by("pk")
    texts: dict[int | None, list[str]] = defaultdict(list)
    for project_id, text in living.values_list("scopes__project", "text"):
        texts[project_id].append(text)
    # A team entry has no scope.
    return {each.pk: texts[each.pk] + (texts[None] if each.team_memory else []) for each in projects}


@lru_cache(maxsize=5_000)
def _lines_of_passage(text: str) -> tuple[KnownLine, ...]:
    lines = [_line(statement.wording) for statement in cut_statements(text)]
    terms = frozenset(chain.from_iterable(line.terms for line in lines))
    return (*lines, KnownLine(text, sha256(text.encode()), terms, is_passage=True))


@lru_cache(maxsize=5_000)
def _line(text: str) -> KnownLine:
    return KnownLine(text, hash_statement(plain_line(text)), frozenset(subject_words(text)))
