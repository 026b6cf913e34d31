"""A person's conversations in a project, all at once: keeping, sharing, stopping and removing them."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Document, Keeper, Project, Role
from memoryhub.conversations import sharing
from memoryhub.conversations.local import ask_for_conversations, may_ask
from memoryhub.conversations.overview import Kept, decline_invitation, invitation, kept_by
from memoryhub.conversations.removing import remove_all
from memoryhub.core.errors import UsageError
from memoryhub.core.text import count
from memoryhub.formats.registry import PERSONAL_KIND
from memoryhub.web.access import HubRequest, project_role, signed_in
from memoryhub.web.conversations.facts import as_shown, keeper_facts, personal_facts
from memoryhub.web.distill.parameters import numbers
from memoryhub.web.errors import redirect_back
from memoryhub.web.forms.facts import project_facts
from memoryhub.web.forms.shown import Shown


@dataclass
class OwnConversations:
    """What a page tells a person of their conversations in one project, and what it offers."""

    actor: Actor
    project: Project

    @cached_property
    def kept(self) -> Kept | None:
        return kept_by(self.actor, [self.project]).get(self.project.pk)

    @cached_property
    def curates(self) -> bool:
        return self.actor.may(Role.CURATOR, self.project)

    @cached_property
    def may_keep_here(self) -> bool:
        """Whether a button can have them kept. Otherwise they come by `sync`."""
        return may_ask(self.actor) and _with_folder_here(self.actor).filter(pk=self.project.pk).exists()

    @cached_property
    def invitation(self) -> str:
        return invitation(self.actor, [self.project]) if self.curates and not self.kept else ""

    @property
    def is_being_read(self) -> bool:
        return self.kept is not None and _is_being_read(self.kept.keeper)

    @property
    def private(self) -> int:
        return self.kept.number - self.kept.shared if self.kept else 0

    @cached_property
    def personal_files(self) -> int:
        sources = self.actor.sources(of=[self.project])
        return Document.objects.present().filter(project__in=sources, kind=PERSONAL_KIND.name).count()


def portfolio_offer(actor: Actor) -> dict[str, object]:
    """Invite someone who has never asked for their conversations, or say that those are being read."""
    real = actor.projects().filter(is_demo=False)
    if keepers := list(Keeper.objects.filter(person=actor.person_id, project__in=real)):
        return {"is_being_read": any(map(_is_being_read, keepers))}
    projects = list(_with_folder_here(actor))
    return {"invitation": invitation(actor, projects), "projects": projects}


@project_role()
@require_safe
def conversations(request: HubRequest, project: Project) -> HttpResponse:
    return _page(request, project, "conversations/keeping.html", project_facts(project))


@project_role(Role.CURATOR)
@require_POST
def keep(request: HubRequest, project: Project) -> HttpResponse:
    project_facts(project).require(request)
    return _ask(request, _with_folder_here(request.actor).filter(pk=project.pk))


@signed_in
@require_POST
def keep_everywhere(request: HubRequest) -> HttpResponse:
    """Ask for the conversations of the projects that the portfolio showed."""
    return _ask(request, _with_folder_here(request.actor).filter(pk__in=numbers(request.POST, "project")))


@signed_in
@require_POST
def decline(request: HubRequest) -> HttpResponse:
    decline_invitation(request.actor)
    messages.success(request, "You will not be asked again. To start later, see a project's Sessions.")
    return redirect_back(request)


@project_role()
@require_POST
def stop(request: HubRequest, project: Project) -> HttpResponse:
    project_facts(project).require(request)
    sharing.stop_keeping(request.actor, project)
    messages.success(request, "No more of your conversations are taken. Those that are kept stay.")
    return redirect("conversations", project.slug)


@project_role(Role.CURATOR)
def share(request: HubRequest, project: Project) -> HttpResponse:
    actor = request.actor
    sharing.own_keeper(actor, project)
    if request.method != "POST":
        return _page(request, project, "conversations/share_all.html", keeper_facts(actor, project))
    with as_shown(request, project, lambda: keeper_facts(actor, project)):
        number = sharing.share_all(actor, project, True)
    messages.success(request, f"Shared {count(number, 'conversation')}. New ones are shared as they come.")
    return redirect("conversations", project.slug)


@project_role()
@require_POST
def unshare(request: HubRequest, project: Project) -> HttpResponse:
    project_facts(project).require(request)
    sharing.share_all(request.actor, project, False)
    messages.success(request, "All your conversations here are private, and new ones will be.")
    return redirect("conversations", project.slug)


@project_role()
def remove(request: HubRequest, project: Project) -> HttpResponse:
    actor = request.actor
    sharing.own_keeper(actor, project)

    def facts() -> Shown:
        return keeper_facts(actor, project) | personal_facts(actor, project)

    if request.method != "POST":
        return _page(request, project, "conversations/remove_all.html", facts())
    with as_shown(request, project, facts):
        number = remove_all(actor, project)
    messages.success(request, f"Removed {count(number, 'conversation')} for good. No more are taken.")
    return redirect("conversations", project.slug)


def _page(request: HubRequest, project: Project, template: str, shown: Shown) -> HttpResponse:
    context = {"project": project, "own": OwnConversations(request.actor, project), "shown": shown}
    return render(request, template, context)


def _ask(request: HubRequest, projects: QuerySet[Project]) -> HttpResponse:
    if may_ask(request.actor) and not projects:
        raise UsageError(
            "There is no such folder on the hub's machine. Use `memoryhub sync --conversations`."
        )
    ask_for_conversations(request.actor, projects)
    return redirect_back(request)


def _with_folder_here(actor: Actor) -> QuerySet[Project]:
    here = Checkout.objects.local().values("project")
    return actor.projects(Role.CURATOR).filter(pk__in=here, is_demo=False)


def _is_being_read(keeper: Keeper) -> bool:
    """Tell whether they have been asked for on this machine, and the worker has not been through them yet."""
    return bool(keeper.places) and not (keeper.stamp or keeper.is_stopped or keeper.problems)
