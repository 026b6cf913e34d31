"""The tools, as an agent reads them: their descriptions, and the wording of their answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from memoryhub.agents import arguments
from memoryhub.agents.arguments import MIN_SCORE, Arguments, Get, Note, Propose, SessionStatus
from memoryhub.agents.briefing.budget import DEFAULT_TOKENS, MIN_TOKENS
from memoryhub.agents.context import context_status
from memoryhub.agents.interface import DEFAULT_RESULTS
from memoryhub.agents.mcp.answers import show_briefing, show_excerpt, show_findings
from memoryhub.agents.mcp.repair import repair, with_line_count
from memoryhub.agents.mcp.sections import with_sections
from memoryhub.agents.target import Target

# Codex cuts these near 250 characters.
INSTRUCTIONS = (
    "This project's long-term memory. Call memory_brief first unless already briefed, "
    "memory_search before you say you do not remember or decide again, "
    "session_status every ten messages, and memory_checkpoint when it warns."
)
MAX_RESULTS = 25


@dataclass(frozen=True)
class Tool:
    run: Callable[[Target, Any], str]
    arguments: type[Arguments]
    writes: bool = False
    # Repairs the slips that only this tool meets.
    reshape: Callable[[dict[str, Any]], dict[str, Any]] = dict

    @property
    def description(self) -> str:
        return " ".join(str(self.run.__doc__).split())

    def call(self, target: Target, given: Mapping[str, Any]) -> str:
        repaired = self.reshape(repair(self.arguments, given))
        return self.run(target, arguments.parse_arguments(self.arguments, repaired))


class Search(Arguments):
    query: str = Field(description="A question or keywords. Exact names, error text and dates work well.")
    limit: int = Field(DEFAULT_RESULTS, alias="maxResults", ge=1, description=f"At most {MAX_RESULTS} come.")
    min_score: float = Field(0, alias="minScore", description=MIN_SCORE)


class Brief(Arguments):
    max_tokens: int | None = Field(
        None,
        ge=MIN_TOKENS,
        description=f"The budget, as far as one answer holds it. Default: {DEFAULT_TOKENS}.",
    )


class Checkpoint(arguments.Checkpoint):
    sections: dict[str, str | SkipJsonSchema[None]] = Field(  # type: ignore[assignment]
        description=arguments.Checkpoint.model_fields["sections"].description
    )


def _search(target: Target, given: Search) -> str:
    """Search this project's memory: entries, past sessions, recent conversations, logs and references.
    Use it before you say that you do not remember, repeat an investigation, or reopen a decision. Gives
    snippets with their date, path and lines, or says that nothing was found. Read on with memory_get."""
    with target.memory() as memory:
        found = memory.search(given.query, min(given.limit, MAX_RESULTS), given.min_score)
    if given.limit > MAX_RESULTS and found["has_more"]:
        found["notices"].append(
            f"A search gives at most {MAX_RESULTS} results. More match: narrow the query."
        )
    return show_findings(found)


def _get(target: Target, given: Get) -> str:
    """Read lines of a memory file, such as those around a search result or those that the briefing left
    out. Secrets are masked."""
    with target.memory() as memory:
        return show_excerpt(memory.get(given.path, given.start, given.lines, given.column), given.column)


def _brief(target: Target, given: Brief) -> str:
    """Get the handoff: identity and rules, semantic memory, the current task and recent sessions, with what
    was left out. Call it when a session starts or after a compaction, unless you were briefed already."""
    return show_briefing(target.brief, given.max_tokens)


def _note(target: Target, given: Note) -> str:
    """Append a note to today's log, where it is kept for good and can be searched at once. Note what you
    or a teammate would want to find again: a cause, a dead end, a command that worked. No secrets."""
    with target.memory() as memory:
        written = memory.note(given.text, given.title)
    return " ".join([f"Noted in {written['path']}, line {written['line']}.", *written["notices"]])


def _checkpoint(target: Target, given: Checkpoint) -> str:
    """Save the state of the current task in the working-memory document, which the next briefing holds.
    Only the sections that you name change; the document and its sections are created as needed. Write
    lists, give each decision its reason, and call this at each milestone and before the context fills."""
    sections = {title: text for title, text in given.sections.items() if text is not None}
    with target.memory() as memory:
        written = memory.checkpoint(sections, given.append)
    if nulls := [title for title in given.sections if title not in sections]:
        written["notices"].append(f'Not changed, being null: {", ".join(nulls)}. "" empties a section.')
    return " ".join([f"Saved in {written['path']}.", *written["notices"]])


def _propose(target: Target, given: Propose) -> str:
    """Propose a lasting rule, lesson, decision or fact for semantic memory, which every later session
    loads. It has no effect until a person approves it. For what merely happened, use memory_note."""
    with target.memory() as memory:
        proposal = memory.propose(given.text, given.kind, given.team, given.source)
    if proposal["is_new"]:
        made = f"Proposed as entry {proposal['id']}. It waits for a person, and is not memory until approved."
        return "\n".join([made, *(f"Note that {clash['message']}" for clash in proposal.get("clashes", []))])
    return f"Not proposed again: entry {proposal['id']} says this already, and is {proposal['status']}."


def _session_status(target: Target, given: SessionStatus) -> str:
    """Check how full your context is: fine, warning above 75%, urgent above 90%, with what to save first.
    Call it about every ten messages."""
    return context_status(target.folder or Path.cwd(), given.used_percentage).message


TOOLS = {
    "memory_search": Tool(_search, Search),
    "memory_get": Tool(_get, Get, reshape=with_line_count),
    "memory_brief": Tool(_brief, Brief),
    "memory_note": Tool(_note, Note, writes=True),
    "memory_checkpoint": Tool(_checkpoint, Checkpoint, writes=True, reshape=with_sections),
    "memory_propose": Tool(_propose, Propose, writes=True),
    "session_status": Tool(_session_status, SessionStatus),
}
