"""Which project a teammate's folder belongs to, and who may start or join one."""

from collections import Counter
from pathlib import PurePath

from django.db import transaction
from django.utils.text import slugify

from memoryhub.archive.access import Actor
from memoryhub.archive.following import project_with_identity, relocate
from memoryhub.archive.models import Checkout, Document, Hub, Project, Role
from memoryhub.archive.projects import register_checkout
from memoryhub.core.errors import ForbiddenError, HubError, NotFoundError, UsageError
from memoryhub.sync.protocol import FirstSync, Folder, Offer

_NO_PROJECT = (
    "The hub has no project for this folder that your token reaches. Add it with `memoryhub sync PATH`."
)


def own_checkout(actor: Actor, folder: Folder) -> Checkout | None:
    """Find the actor's checkout of a folder, at the folder's path or else at its last one.

    It is found by its user, whose name may have changed.
    """
    paths = [folder.path, folder.moved_from]
    checkouts = Checkout.objects.filter(user=actor.user, path__in=paths).select_related("project")
    own = (one for one in checkouts if one.machine.endswith(f"@{folder.machine}"))
    return min(own, key=lambda one: paths.index(one.path), default=None)


def project_of(actor: Actor, folder: Folder) -> Project:
    """Find a folder's project, for reading. A folder that never synced is placed by its git remote."""
    checkout = own_checkout(actor, folder)
    project = checkout.project if checkout else project_with_identity(folder.identity)
    if not project or not actor.may(Role.READER, project):
        raise NotFoundError(_NO_PROJECT)
    return project


def join(actor: Actor, offer: Offer) -> tuple[Checkout, FirstSync]:
    """Find an offered folder's checkout, or register it in a project, which may be new.

    A git remote is only a claim, so it finds a project and gives no right in it.
    """
    if checkout := own_checkout(actor, offer):
        _require_curator(actor, checkout.project, offer)
        if offer.project not in (None, checkout.project.slug):
            raise UsageError(f"This folder is already a checkout of {checkout.project}.")
        if checkout.path != offer.path:
            relocate(actor, checkout, offer.path)
        return register_checkout(checkout.machine, checkout.path, offer.identity), None
    with transaction.atomic():
        # Registrations take turns: a project must not appear between looking for one and starting one.
        Hub.objects.select_for_update().get(pk=Hub.current().pk)
        if Checkout.objects.filter(machine=_machine(actor, offer), path=offer.path).exists():
            raise HubError("That machine's name is in use. Try again, or set MEMORYHUB_MACHINE to another.")
        named = Project.objects.filter(slug=offer.project).first() if offer.project else None
        if project := named if offer.project else project_with_identity(offer.identity):
            _require_curator(actor, project, offer)
            checkout = register_checkout(_machine(actor, offer), offer.path, offer.identity, project)
        else:
            checkout = _create(actor, offer)
        checkout.user = actor.user
        checkout.save(update_fields=["user"])
        actor.record("added", checkout.location, checkout.project)
    return checkout, "joined" if project else "created"


def _create(actor: Actor, offer: Offer) -> Checkout:
    assert actor.user and actor.token
    if not offer.may_create:
        raise NotFoundError(_NO_PROJECT)
    if offer.refuse_copy and (original := _original_of(actor, offer)):
        raise HubError(
            f"This folder looks like a copy of {original}, but no git remote says so. Nothing was sent. "
            f"To join it, pass --project {original}. To start another, pass --project with a new name."
        )
    if not actor.token.all_projects:
        raise ForbiddenError(
            "This folder would start a new project, which needs a write token for all your projects. "
            "To join one instead, pass --project SLUG."
        )
    named = None
    if offer.project:
        named = Project.objects.create(
            slug=offer.project, identity="" if project_with_identity(offer.identity) else offer.identity
        )
    checkout = register_checkout(_machine(actor, offer), offer.path, offer.identity, named)
    checkout.project.memberships.create(user=actor.user, role=Role.ADMIN)
    return checkout


def _original_of(actor: Actor, offer: Offer) -> Project | None:
    """Find a project that the actor can read, and of which a new folder is probably a copy.

    That is one with half of the folder's files, or else with its name. Two remotes that differ rule it out.
    """
    if offer.project:
        return actor.projects().filter(slug__iexact=offer.project).first()
    projects = actor.projects().filter(identity="") if offer.identity else actor.projects()
    offered = {(path, file.sha256) for path, file in offer.files.items()}
    held = Document.objects.present().filter(project__in=projects).values_list("project", "path", "blob")
    shared = Counter(project for project, *file in held.distinct().iterator() if tuple(file) in offered)
    for project, files in shared.most_common(1):
        if files * 2 >= len(offered):
            return projects.get(pk=project)
    # On one machine, two folders of one name are seldom one project.
    elsewhere = projects.exclude(checkouts__machine=_machine(actor, offer))
    return elsewhere.filter(slug=slugify(PurePath(offer.path).name, allow_unicode=True)).first()


def _require_curator(actor: Actor, project: Project, offer: Offer) -> None:
    if not actor.may(Role.READER, project):
        raise NotFoundError(
            "This folder cannot be synced with your token. If your team has a project for it, "
            "ask for the curator role there, and use a token that reaches it."
            if offer.may_create
            else _NO_PROJECT
        )
    actor.require(Role.CURATOR, project)


def _machine(actor: Actor, folder: Folder) -> str:
    """Name the machine of a teammate's checkout, as `user@machine`.

    A client's part holds no `@`, so this is never another user's, the hub's own or a reserved name.
    """
    assert actor.user
    return f"{actor.user.username}@{folder.machine}"
