"""What a person is told of their conversations: how many are kept, what failed, and what they could keep."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from django.db.models import Count, Exists, Q

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Conversation, Hub, Keeper, Project
from memoryhub.conversations.local import may_ask
from memoryhub.core.errors import ForbiddenError
from memoryhub.core.text import count
from memoryhub.folders.conversations import usual_places
from memoryhub.tools.conversations.registry import LABELS, SHELVES


@dataclass
class Kept:
    """The actor's own conversations in one project."""

    keeper: Keeper
    number: int
    shared: int
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        private = "all private" if not self.shared else "all shared" if self.shared == self.number else ""
        state = f", {private or f'{self.shared:,} of them shared'}" if self.number else ""
        return f"{count(self.number, 'conversation')}{state}" + (
            "; no more are taken" * self.keeper.is_stopped
        )

    def as_json(self) -> dict[str, object]:
        is_current = not self.keeper.is_stopped
        return {
            "kept": self.number,
            "shared": self.shared,
            "kept_current": is_current,
            "problems": self.problems,
        }


def kept_by(actor: Actor, projects: Collection[Project]) -> dict[int, Kept]:
    """Describe the actor's conversations in those of these projects where they have asked for them, by id."""
    listed = Q(conversations__parts__gt=0)
    keepers = Keeper.objects.filter(project__in=projects, person=actor.person_id).annotate(
        number=Count("conversations", filter=listed),
        shared=Count("conversations", filter=listed & Q(conversations__is_shared=True)),
    )
    kept = {each.pk: Kept(each, each.number, each.shared, list(each.problems)) for each in keepers}
    unread = Conversation.objects.filter(keeper__in=kept).exclude(problem="").order_by("tool")
    for keeper_id, tool, number in unread.values_list("keeper", "tool").annotate(Count("pk")):
        kept[keeper_id].problems.append(
            f"{count(number, f'{LABELS[tool]} conversation')} cannot be read in full. The records are kept"
        )
    return {each.keeper.project_id: each for each in kept.values()}


def invitation(actor: Actor, projects: Collection[Project]) -> str:
    """Say which tools keep conversations here, if the actor could have those of a project kept and never has.

    It only asks whether their folders exist.
    """
    asked = Keeper.objects.filter(person=actor.person_id).values("project")
    others = (
        Checkout.objects.local()
        .filter(project__in=projects, project__is_demo=False)
        .exclude(project__in=asked)
    )
    declined = Hub.objects.filter(conversations_declined=True)
    if not may_ask(actor) or not others.exclude(Exists(declined)).exists():
        return ""
    return " ".join(_tools_here())


def decline_invitation(actor: Actor) -> None:
    """Invite no more, for any project. Asking still works."""
    if not may_ask(actor):
        raise ForbiddenError("The conversations on the hub's machine are not yours.")
    Hub.objects.filter(pk=Hub.current().pk).update(conversations_declined=True)


def _tools_here() -> Iterator[str]:
    if tools := [tool for tool, place in usual_places().items() if os.path.exists(place)]:
        *others, last = (LABELS[tool] for tool in tools)
        names = f"{', '.join(others)} and {last} keep" if others else f"{last} keeps"
        yield f"{names} conversations on this machine."
    for tool in tools:
        if days := SHELVES[tool].deletes_after:
            name = LABELS[tool] if len(tools) > 1 else "It"
            yield f"{name} deletes them after {days} days, unless told otherwise."
