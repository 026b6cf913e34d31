"""Search as an agent sees it. This loads numpy, which a hook has no time for: import it where it is used."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

from memoryhub.agents.briefing.memory import hubs_block
from memoryhub.agents.interface import DEFAULT_RESULTS, Findings, Snippet, Statement
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Hub, Project, Role
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.core.layout import Tier
from memoryhub.core.text import count
from memoryhub.distill.entries.matching import Match, match_entries
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import Status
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
) -> Findings:
    """Search the given projects, or all that the actor reads. Entries come with the first page only."""
    for project in projects or ():
        actor.require(Role.READER, project)
    scope = list(actor.projects() if projects is None else projects)
    closed = [project.pk for project in scope if not project.agents_search_cold]
    filters = Filters(current_only=True, without_cold_of=closed)
    answer = engine.search(actor, query, projects=scope, filters=filters, mode=mode, limit=offset + limit)

    good_enough = [hit for hit in answer.hits if hit.score >= min_score]
    results = list(_snippets(good_enough[offset:], closed))
    with_team = projects is None or any(project.team_memory for project in scope)
    statements = [] if offset else _statements(answer, scope, with_team)
    memory = [statement for statement in statements if statement["score"] >= min_score]
    return {
        "mode": answer.mode,
        "memory": memory,
        "results": results,
        "cold_matches": answer.cold_matches,
        "has_more": answer.has_more and len(good_enough) == len(answer.hits),
        "notices": [*_verdict(memory, results, answer.cold_matches), *answer.caveats],
    }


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
        numbers, block = range(snippet["start_line"], snippet["end_line"] + 1), hubs_block(lines, hub)
        if any(number in block for number in numbers):
            snippet["text"] = "\n".join(
                lines[number - 1] for number in numbers if number not in block
            ).strip()
        if snippet["text"]:
            yield snippet


def _statements(answer: Answer, scope: Sequence[Project], with_team: bool) -> list[Statement]:
    entries = entries_in(scope, team=with_team).filter(status=Status.ACTIVE)
    if answer.mode == "exact":
        matches = [
            Match(entry, 1) for entry in entries if answer.query.strip() and answer.query in entry.text
        ]
    else:
        matches = match_entries(entries, answer.query, DEFAULT_RESULTS)
    return [
        Statement(
            id=entry.pk, kind=entry.kind, text=entry.text, date=f"{entry.stated_at:%F}", score=round(score, 4)
        )
        for entry, score in matches[:DEFAULT_RESULTS]
    ]


def _verdict(memory: list[Statement], results: list[Snippet], cold_matches: int) -> list[str]:
    notices = []
    if not memory and all(result["weak"] for result in results):
        notices.append(
            "Nothing found that matches well. These matches are weak." if results else "Nothing found."
        )
    if cold_matches:
        notices.append(
            f"Cold waves hold {count(cold_matches, 'matching passage')}. "
            "They are closed to agents: a person can search them in memoryhub."
        )
    return notices
