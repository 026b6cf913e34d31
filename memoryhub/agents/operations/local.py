from collections.abc import Mapping
from dataclasses import dataclass

from memoryhub.agents.briefing import Budget
from memoryhub.agents.interface import (
    A_PERSON,
    Briefing,
    Citation,
    Excerpt,
    Findings,
    Listener,
    Proposal,
    Written,
)
from memoryhub.agents.operations import reading, writing
from memoryhub.archive.access import Actor
from memoryhub.archive.checkout_progress import checkout_with_last_handoff
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import BriefingRequest, Checkout
from memoryhub.core.errors import HubError


class LocalAgent(Actor):
    """An agent on the hub's own machine.

    It has the rights of the shell that started it, under a name that tells people who wrote.
    """

    @property
    def name(self) -> str:
        return "an agent"


@dataclass(frozen=True)
class LocalMemory:
    """A ProjectMemory whose hub is this machine's database."""

    actor: Actor
    checkout: Checkout

    def search(self, query: str, limit: int, min_score: float) -> Findings:
        from memoryhub.agents.operations.searching import search

        return search(self.actor, query, [self.checkout.project], limit=limit, min_score=min_score)

    def get(self, path: str, start: int, lines: int, column: int = 1) -> Excerpt:
        return reading.get(self.actor, self.checkout, path, start, lines, column)

    def brief(
        self, max_tokens: int | None = None, max_characters: int | None = None, listener: Listener = A_PERSON
    ) -> Briefing:
        own = self.checkout
        checkout = own if own.is_local else checkout_with_last_handoff(own.project_id)
        budget = Budget.of(max_tokens, max_characters)
        briefing = reading.brief(self.actor, checkout, budget, listener)
        if listener.tool:
            BriefingRequest.record(own.project, listener.tool)
        return briefing

    def note(self, text: str, title: str = "") -> Written:
        return writing.note(self.actor, self.checkout, text, title)

    def checkpoint(self, sections: Mapping[str, str], append: bool) -> Written:
        return writing.checkpoint(self.actor, self.checkout, sections, append)

    def propose(self, text: str, kind: str, team: bool, source: Citation | None) -> Proposal:
        return writing.propose(self.actor, self.checkout, text, kind, team, source)

    def refresh(self) -> None:
        ingest_checkout(self.checkout, wait=reading.FOLDER_WAIT_SECONDS)

    def keep_conversations(self) -> None:
        from memoryhub.conversations.local import keep_current

        for gathered in keep_current([self.checkout.project]).values():
            if gathered.has_failed:
                raise HubError(gathered.problems[0])
