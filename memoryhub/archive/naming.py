"""Finds the one project or checkout that a person names in order to change it, and renames projects."""

import os
import shlex
from pathlib import Path

from django.db import transaction
from django.db.models import Q
from django.utils.text import slugify

from memoryhub.archive.access import Actor
from memoryhub.archive.companions import adopt_companion
from memoryhub.archive.models import DROPPED_PREFIX, MESSAGES_MACHINE, Checkout, Hub, Project, Role
from memoryhub.archive.projects import find_checkout, local_checkouts, register_checkout
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.core.git import read_git_state
from memoryhub.folders.discovery import enclosing_project
from memoryhub.folders.listing import is_storable

MAX_SLUG_CHARACTERS = 100


@transaction.atomic
def rename_project(actor: Actor, project: Project, slug: str) -> None:
    """Change a project's slug. Everything else refers to it by id, but for its evicted messages."""
    actor.require(Role.ADMIN, project)
    # Registrations choose slugs under the same lock.
    Hub.objects.select_for_update().get(pk=Hub.current().pk)
    project.refresh_from_db(fields=["slug"])
    if slug == project.slug:
        raise UsageError(f"The project is named {slug} already.")
    _check_slug(slug)
    if Project.objects.filter(slug__iexact=slug).exclude(pk=project.pk).exists():
        raise UsageError(f"Another project is named {slug}. If the two should be one, join them.")
    project.checkouts.filter(machine=MESSAGES_MACHINE, path=project.slug).update(path=slug)
    actor.record("renamed", f"{project} to {slug}", project)
    project.slug = slug
    project.save(update_fields=["slug"])
    for companion in project.companions.all():
        adopt_companion(project, companion)


def project_with_slug(name: str) -> Project | None:
    return Actor.shell().projects().filter(slug=name).first() if _can_be_stored(name) else None


def find_project(name: str) -> Project:
    """Find a project by its slug, or by one of its folders. Nothing is registered."""
    return project_with_slug(name) or find_checkout(name, register=False).project


def find_registered(name: str, project: Project | None = None) -> Checkout:
    """Find the checkout at exactly this path or `machine:path`, whether or not its folder is there."""
    if checkout := _checkout_at(name):
        return _within(project, checkout)
    if dropped := find_dropped(name):
        raise UsageError(f"{dropped.path} has been dropped from {dropped.project} already.")
    below = (
        each.path for path in _spellings(name) for each in local_checkouts() if each.root.is_relative_to(path)
    )
    if guess := next(below, None):
        raise NotFoundError(f"No checkout is registered at {name}. Did you mean {guess}?")
    slug = shlex.quote(project.slug) if project else "PROJECT"
    raise NotFoundError(
        f"No checkout is registered at {name}. `memoryhub project primary {slug}` lists them."
    )


def find_dropped(name: str) -> Checkout | None:
    """Find the last checkout that was dropped at a path, unless the name means something else now."""
    if project_with_slug(name) or _checkout_at(name):
        return None
    machine, _, path = name.partition(":") if _can_be_stored(name) else ("", "", "")
    place = Q(path__in=_spellings(name)) | Q(machine__endswith=f"){machine}", path=path)
    dropped = Checkout.objects.filter(place, machine__startswith=DROPPED_PREFIX)
    return dropped.select_related("project").order_by("pk").last()


@transaction.atomic
def find_or_add_folder(name: str, project: Project | None = None) -> Checkout:
    """Find a checkout, or add a folder to `project` or to that of its git remote. No project is started."""
    paths = _spellings(name)
    if not paths or _checkout_at(name) or not os.path.isdir(paths[-1]):
        return find_registered(name, project)
    if not (root := enclosing_project(Path(paths[-1]))):
        raise NotFoundError(f"{paths[-1]} is in no folder that has memory.")
    known = set(Project.objects.values_list("pk", flat=True))
    checkout = register_checkout("", str(root), read_git_state(root).identity, project)
    if checkout.project_id not in known:
        raise NotFoundError(
            f"{root} is no clone of a project in this hub. "
            f"Say whose folder it is: `memoryhub project primary PROJECT {shlex.quote(str(root))}`."
        )
    return _within(project, checkout)


def _within(project: Project | None, checkout: Checkout) -> Checkout:
    if project and checkout.project != project:
        raise UsageError(
            f"{checkout.location} is a checkout of {checkout.project}, not of {project}. If the two should "
            f"be one, run `memoryhub project join {shlex.join([checkout.project.slug, project.slug])}`."
        )
    return checkout


def _checkout_at(name: str) -> Checkout | None:
    checkouts = Checkout.objects.select_related("project")
    machine, _, path = name.partition(":")
    places = [("", spelling) for spelling in _spellings(name)]
    if machine and path and _can_be_stored(name):
        places += [(machine, path), (machine, path.rstrip("/"))]
    found = (checkouts.filter(machine=machine, path=path).first() for machine, path in places)
    return next(filter(None, found), None)


def _spellings(name: str) -> list[str]:
    """Spell a path as typed, then resolved: a folder that moved may have left a link to its new place."""
    if not name or "\0" in name:
        return []
    path = os.path.expanduser(name)
    return list(filter(is_storable, [os.path.abspath(path), os.path.realpath(path)]))


def _check_slug(slug: str) -> None:
    if len(slug) > MAX_SLUG_CHARACTERS:
        raise UsageError(f"A project's name has at most {MAX_SLUG_CHARACTERS} characters.")
    if not slug or slug != (nearest := slugify(slug, allow_unicode=True)):
        hint = f" Try {nearest}." if slug and nearest else ""
        raise UsageError(
            f"A project's name is lower-case letters and digits, with - or _ between them.{hint}"
        )


def _can_be_stored(name: str) -> bool:
    return is_storable(name) and "\0" not in name
