"""What sharing and removing rely on: neither may take in words that their page did not show."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Count, Max, Q
from django.http import HttpRequest

from memoryhub.archive.access import Actor
from memoryhub.archive.companions import lock_companions
from memoryhub.archive.models import Conversation, Project, Revision
from memoryhub.formats.registry import PERSONAL_KIND
from memoryhub.web.forms.facts import project_facts
from memoryhub.web.forms.shown import Fact, Shown


def conversation_facts(conversation: Conversation) -> Shown:
    # Every addition is a chunk of records, even one that holds only tool calls.
    last = conversation.logs.aggregate(last=Max("chunks"))["last"]
    return Shown({"records": Fact(last, "The conversation has gone on since.")})


def keeper_facts(actor: Actor, project: Project) -> Shown:
    own = actor.own_conversations().filter(keeper__project=project)
    sums = own.aggregate(Count("pk"), shared=Count("pk", filter=Q(is_shared=True)))
    last = own.aggregate(last=Max("logs__chunks"))["last"]
    news = "Your conversations have changed since. Look at them again."
    return project_facts(project) | Shown({"conversations": Fact(repr([*sums.values(), last]), news)})


def personal_facts(actor: Actor, project: Project) -> Shown:
    own = actor.sources(of=[project])
    revisions = Revision.objects.filter(document__project__in=own, document__kind=PERSONAL_KIND.name)
    last = revisions.aggregate(last=Max("pk"))["last"]
    return Shown({"personal": Fact(last, "Your personal memory has changed since.")})


@contextmanager
def as_shown(request: HttpRequest, project: Project, facts: Callable[[], Shown]) -> Iterator[None]:
    """Hold a project's conversations as the page showed them, or refuse."""
    with transaction.atomic():
        lock_companions(project)
        facts().require(request)
        yield
