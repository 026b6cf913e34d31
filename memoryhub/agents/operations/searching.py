"""Search as an agent sees it. A hook has no time to load the engine: import it where it is used."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

from memoryhub.agents.briefing.memory import hubs_block
from memoryhub.agents.interface import DEFAULT_RESULTS, Findings, Snippet, Statement
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Hub, Project, Role
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.core.layout import Tier
from memoryhub.core.text import count
from memoryhub.distill.entries.matching import match_entries
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.formats.registry import KINDS
from memoryhub.search import engine
from memoryhub.search.filters import Filters
from memoryhub.search.results import Answer, Hit


def search(
    actor: Actor,
    query: str,
    projects: Sequence[Project] | None = None,
    *,
    limit: int = DEFAULT_RESULTS,
    offset: int = 0,
    min_score: float = 0,
    mode: engine.Mode = "hybrid",
    ignore_case: bool = False,
    hurry: bool = False,
) -> Findings:
    """Search the given projects, or all that the actor reads. Entries come with the first page only."""
    for project in projects or ():
        actor.require(Role.READER, project)
    scope = list(actor.projects() if projects is None else projects)
    homes = [project for project in scope if not project.agents_search_cold]
    closed = list(actor.sources(of=homes).values_list("pk", flat=True))
    filters = Filters(current_only=True, without_cold_of=closed)
    answer = engine.search(
        actor,
        query,
        projects=scope,
        filters=filters,
        mode=mode,
        limit=limit,
        offset=offset,
        ignore_case=ignore_case,
        hurry=hurry,
    )

    good_enough = [hit for hit in answer.hits if hit.score >= min_score]
    results = list(_snippets(good_enough, closed))
    with_team = projects is None or any(project.team_memory for project in scope)
    statements = [] if offset else _statements(answer, scope, with_team)
    memory = [statement for statement in statements if statement["score"] >= min_score]
    in_block = sum(len(hit.lines) for hit in good_enough) - sum(len(one.get("lines", ())) for one in results)
    found: Findings = {
        "mode": answer.mode,
        "memory": memory,
        "results": results,
        "cold_matches": answer.cold_matches,
        "has_more": answer.has_more and len(good_enough) == len(answer.hits),
        "notices": [
            *_verdict(memory, results, answer),
            *_left_out(answer, in_block, len(closed) > len(homes)),
            *answer.caveats,
        ],
    }
    if answer.total:
        found["total"] = answer.total
    return found


def _snippets(hits: Sequence[Hit], closed: Collection[int]) -> Iterator[Snippet]:
    """Turn hits into snippets, without this hub's exported block.

    That block repeats the entries, and may still hold a superseded one.
    """
    holders = (hit.place.source.blob_id for hit in hits if KINDS[hit.place.source.kind].is_curated)
    texts = {blob.pk: shown_lines(blob) for blob in load_blobs(holders)}
    hub = Hub.current().uuid.hex if texts else ""
    for hit in hits:
        snippet = cast(Snippet, hit.as_json())
        for place in snippet["also_in"]:
            cast(dict[str, object], place).pop("commit", None)
        if hit.project.pk in closed:
            snippet["also_in"] = [place for place in snippet["also_in"] if place["tier"] != Tier.COLD]
        lines = texts.get(hit.place.source.blob_id, [])
        _drop_block(snippet, lines, hubs_block(lines, hub))
        if snippet["text"]:
            yield snippet


def _drop_block(snippet: Snippet, lines: Sequence[str], block: range) -> None:
    numbers = range(snippet["start_line"], snippet["end_line"] + 1)
    if not any(number in block for number in numbers):
        return
    if "lines" not in snippet:
        snippet["text"] = "\n".join(lines[number - 1] for number in numbers if number not in block).strip()
        return
    # From the first match to the last, with the block as blank lines, so that the numbers hold.
    snippet["lines"] = matching = [number for number in snippet["lines"] if number not in block]
    numbers = range(matching[0], matching[-1] + 1) if matching else range(0)
    snippet["start_line"], snippet["end_line"] = numbers.start, numbers.stop - 1
    snippet["text"] = "\n".join("" if number in block else lines[number - 1] for number in numbers)


def _statements(answer: Answer, scope: Sequence[Project], with_team: bool) -> list[Statement]:
    entries = entries_in(scope, team=with_team).filter(status=Status.ACTIVE)
    texts = dict(entries.values_list("pk", "text"))
    if phrase := answer.phrase:
        holds = phrase.pattern(answer.query).search
        scores = {pk: 1.0 for pk, text in texts.items() if answer.query.strip() and holds(text)}
    else:
        scores = match_entries(texts, answer.query)
    best = list(scores)[:DEFAULT_RESULTS]
    rows = MemoryEntry.objects.filter(pk__in=best).values_list("pk", "kind", "stated_at")
    return [
        Statement(id=pk, kind=kind, text=texts[pk], date=f"{stated_at:%F}", score=round(scores[pk], 4))
        for pk, kind, stated_at in sorted(rows, key=lambda row: best.index(row[0]))
    ]


def _verdict(memory: list[Statement], results: list[Snippet], answer: Answer) -> list[str]:
    if memory or answer.in_all or not all(result["weak"] for result in results):
        return []
    return ["Nothing found that matches well. These matches are weak." if results else "Nothing found."]


def _left_out(answer: Answer, lines_in_block: int, has_conversations: bool) -> Iterator[str]:
    if answer.cold_matches:
        cold = "Cold waves and old conversations" if has_conversations else "Cold waves"
        yield (
            f"{cold} hold {count(answer.cold_matches, f'matching {answer.unit}')}. "
            "They are closed to agents: a person can search them in memoryhub."
        )
    if lines_in_block:
        yield (
            f"Not shown: {count(lines_in_block, 'matching line')} of the exported memory block, "
            "which may be behind the entries."
        )
