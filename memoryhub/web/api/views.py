"""The API's projects and search, and the operations that the MCP tools have too."""

from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from memoryhub.agents import arguments
from memoryhub.agents.briefing.budget import MAX_CHARACTERS, MIN_CHARACTERS, Budget
from memoryhub.agents.context import context_status
from memoryhub.agents.interface import DEFAULT_RESULTS, Briefing, Excerpt, Findings, Proposal, Written
from memoryhub.agents.operations import reading, searching, writing
from memoryhub.archive.access import Actor
from memoryhub.archive.checkout_progress import checkout_with_last_handoff
from memoryhub.archive.models import BriefingRequest, Checkout, Project, Role
from memoryhub.archive.status import ProjectStatus, project_statuses
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.distill.export.stoppages import note_stoppages
from memoryhub.sync.protocol import TOOL_ASKING, ToolName
from memoryhub.web.access import HubRequest
from memoryhub.web.api.endpoint import endpoint
from memoryhub.web.api.paging import MAX_PAGE, Paged, next_page

_DEEPEST_OFFSET = 400


class ProjectSummary(TypedDict):
    """`role` is what this token may do. `due` is the trigger of a rotation that is due."""

    slug: str
    role: str
    time_zone: str
    agents_search_cold: bool
    documents: int
    sessions: int
    waves: int
    latest_session: str | None
    hot_lines: int
    hot_tokens: int
    due: str | None


class ProjectPage(TypedDict):
    projects: list[ProjectSummary]
    next: str | None


class SearchPage(Findings):
    next: str | None


class ContextAdvice(TypedDict):
    """`level` is fine, warning, urgent or unknown. `age_seconds` is that of the status line's figure."""

    level: str
    used_percentage: float | None
    message: str
    save_first: list[str]
    age_seconds: int | None


class Search(Paged):
    q: str = Field(description="A question or keywords.")
    project: list[str] = Field([], description="A slug; may be repeated. Default: all that the token reads.")
    mode: Literal["hybrid", "keyword", "exact"] = "hybrid"
    min_score: float = Field(0, description=arguments.MIN_SCORE)
    limit: int = Field(DEFAULT_RESULTS, ge=1, le=MAX_PAGE, description="How many results a page holds.")
    ignore_case: bool = Field(False, description="For an exact search. The others always do.")

    def reaches(self, offset: int) -> bool:
        return self.mode == "exact" or offset <= _DEEPEST_OFFSET


class Brief(arguments.Brief):
    max_characters: int | None = Field(
        None, ge=MIN_CHARACTERS, le=MAX_CHARACTERS, description="The budget, in place of max_tokens."
    )
    tool: ToolName | None = Field(None, description=TOOL_ASKING)


class InCheckout(arguments.Arguments):
    checkout: int | None = Field(
        None, ge=1, lt=2**63, description="Whose copy of `path` is meant, by the id that `sync/offer` gives."
    )

    def checkout_of(self, project: Project) -> Checkout:
        if self.checkout is None:
            return project.nearest_checkout()
        if not (checkout := project.checkouts.filter(pk=self.checkout).first()):
            raise NotFoundError(f"{project} has no such checkout.")
        return checkout


class Get(InCheckout, arguments.Get):
    pass


class Propose(InCheckout, arguments.Propose):
    pass


class Messages(arguments.Arguments):
    messages: list[dict[str, Any]] = Field(
        description="Each with a role and a content, as chat APIs take them."
    )
    title: str = Field("", description="What the conversation was about.")


@endpoint("GET")
def list_projects(request: HubRequest, given: Paged) -> ProjectPage:
    """List the projects that the token reads, by slug."""
    projects = list(request.actor.projects()[given.offset : given.offset + given.limit + 1])
    note_stoppages(statuses := project_statuses(projects[: given.limit]))
    return {
        "projects": [_summary(request.actor, status) for status in statuses],
        "next": next_page(request, given, len(projects) > given.limit),
    }


@endpoint("GET")
def get_project(request: HubRequest, project: Project) -> ProjectSummary:
    """Describe one project."""
    note_stoppages(statuses := project_statuses([project]))
    return _summary(request.actor, statuses[0])


@endpoint("GET")
def search(request: HubRequest, given: Search) -> SearchPage:
    """Search semantic, hot and warm memory, and the cold waves of projects that open them to agents."""
    if not given.reaches(given.offset):
        raise UsageError(f"offset: only an exact search goes beyond {_DEEPEST_OFFSET}.")
    projects = [request.actor.project(slug) for slug in dict.fromkeys(given.project)] or None
    found = searching.search(
        request.actor,
        given.q,
        projects,
        limit=given.limit,
        offset=given.offset,
        min_score=given.min_score,
        mode=given.mode,
        ignore_case=given.ignore_case,
        hurry=True,
    )
    has_next = found["has_more"] and given.reaches(given.offset + given.limit)
    return {**found, "next": next_page(request, given, has_next)}


@endpoint("GET")
def get_file(request: HubRequest, project: Project, given: Get) -> Excerpt:
    """Read lines of a memory file, with its secrets masked."""
    checkout = given.checkout_of(project)
    return reading.get(
        request.actor, checkout, given.path, given.start, given.lines, given.column, hurry=True
    )


@endpoint("GET")
def get_brief(request: HubRequest, project: Project, given: Brief) -> Briefing:
    """Get the handoff, within a budget."""
    if given.tool:
        BriefingRequest.record(project, given.tool)
    return reading.brief(
        request.actor,
        checkout_with_last_handoff(project.pk),
        Budget.of(given.max_tokens, given.max_characters),
    )


@endpoint("POST", Role.CURATOR, status=201)
def add_note(request: HubRequest, project: Project, given: arguments.Note) -> Written:
    """Append a note to today's log. The project needs a folder on the hub's machine."""
    return writing.note(request.actor, project.nearest_checkout(), given.text, given.title)


@endpoint("POST", Role.CURATOR)
def save_checkpoint(request: HubRequest, project: Project, given: arguments.Checkpoint) -> Written:
    """Change sections of the working-memory document. The project needs a folder on the hub's machine."""
    return writing.checkpoint(request.actor, project.nearest_checkout(), given.sections, given.append)


@endpoint("POST", status=201)
def add_proposal(request: HubRequest, project: Project, given: Propose) -> Proposal:
    """Propose an entry, which waits for a person. One for this project alone needs the curator role."""
    return writing.propose(
        request.actor, given.checkout_of(project), given.text, given.kind, given.team, given.source
    )


@endpoint("POST", Role.CURATOR, status=201)
def archive_messages(request: HubRequest, project: Project, given: Messages) -> Written:
    """Keep messages that left a context window, as searchable episodic memory."""
    return writing.archive_messages(request.actor, project, given.messages, given.title)


@endpoint("GET")
def get_session_status(
    request: HubRequest, project: Project, given: arguments.SessionStatus
) -> ContextAdvice:
    """Say how urgent it is to save, and what to save first."""
    checkout = project.nearest_checkout()
    status = context_status(checkout.root if checkout.is_local else None, given.used_percentage)
    return {
        "level": status.level,
        "used_percentage": status.used_percentage,
        "message": status.message,
        "save_first": list(status.save_first),
        "age_seconds": status.age_seconds,
    }


def _summary(actor: Actor, status: ProjectStatus) -> ProjectSummary:
    project, checkout = status.project, status.checkout
    return {
        "slug": project.slug,
        "role": max(role for role in Role if actor.may(role, project)).label.lower(),
        "time_zone": str(project.now().tzinfo),
        "agents_search_cold": project.agents_search_cold,
        "documents": status.documents,
        "sessions": status.sessions,
        "waves": status.waves,
        "latest_session": status.latest_session.label if status.latest_session else None,
        "hot_lines": checkout.hot_lines,
        "hot_tokens": checkout.hot_tokens,
        "due": checkout.due or None,
    }
