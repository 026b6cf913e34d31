"""Registers folders as projects, and finds them again by slug or path."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePath

from django.db import transaction
from django.utils.text import slugify

from memoryhub.archive.access import Actor
from memoryhub.archive.following import (
    local_project_with_identity,
    moved_checkout,
    project_with_identity,
    relocate,
)
from memoryhub.archive.models import Checkout, Hub, Project
from memoryhub.core.errors import NotFoundError
from memoryhub.core.git import read_git_state
from memoryhub.core.git.state import in_main_worktree
from memoryhub.core.notices import name_some
from memoryhub.folders.discovery import enclosing_project, find_projects, why_no_project
from memoryhub.folders.listing import is_storable


@dataclass
class Selection:
    checkouts: list[Checkout] = field(default_factory=list)
    # Folders that could not be searched, and links that were not followed.
    warnings: list[str] = field(default_factory=list)
    # Git repositories below the paths that have no memory files.
    bare: list[Path] = field(default_factory=list)

    @property
    def passed_over(self) -> str:
        """Name the repositories whose conversations would otherwise be missed in silence."""
        if not self.bare:
            return ""
        return (
            f"Passed over, with no memory files: {name_some(self.bare)}. "
            "To keep one's conversations, give its own path to `serve` or `ingest --conversations`."
        )


def local_checkouts() -> list[Checkout]:
    checkouts = Checkout.objects.local().select_related("project")
    return list(checkouts.order_by("project__slug", "-is_primary", "id"))


def select_checkouts(names: Sequence[str], *, register: bool = True) -> Selection:
    """This machine's checkouts for slugs and paths, or all of them for none. A new path is registered."""
    if not names:
        return Selection(local_checkouts())
    selection = Selection()
    for name in names:
        if project := _project_named(name):
            found = Selection(list(project.checkouts.local()))
        else:
            found = select_below(name, register=register)
        selection.checkouts += [
            checkout for checkout in found.checkouts if checkout not in selection.checkouts
        ]
        selection.warnings += found.warnings
        selection.bare += found.bare
    return selection


def select_below(name: str, *, register: bool = True) -> Selection:
    """The checkouts at and below a path, those whose folder has gone among them."""
    path = _resolve(name)
    selection = Selection()
    if register and os.path.exists(path):
        known = {checkout.root for checkout in local_checkouts()}
        discovery = find_projects(path, known)
        selection = Selection([register_folder(root) for root in discovery.roots], discovery.warnings)
        taken = {*known, *discovery.roots}
        selection.bare = [
            top
            for top in discovery.repositories
            if top != path
            and (top / ".git").is_dir()
            and not any(root.is_relative_to(top) or top.is_relative_to(root) for root in taken)
        ]
    selection.checkouts += [
        checkout
        for checkout in local_checkouts()
        if checkout.root.is_relative_to(path) and checkout not in selection.checkouts
    ]
    if selection.checkouts:
        return selection
    if not os.path.exists(path):
        guesses = get_close_matches(
            name, Actor.shell().projects().values_list("slug", flat=True), n=1, cutoff=0.75
        )
        hint = f" Did you mean {guesses[0]}?" if guesses else ""
        raise NotFoundError(f"{name} is neither a project nor a folder.{hint}")
    if not register:
        raise NotFoundError(f"No project is registered at or below {path}.")
    raise NotFoundError(
        "\n".join([why_no_project(path), *selection.warnings, selection.passed_over]).rstrip()
    )


def select_projects(names: Sequence[str], *, register: bool = True) -> list[Project]:
    """Select projects as `select_checkouts` does, with those that exist only on teammates' machines."""
    if not names:
        return list(Actor.shell().projects())
    projects = []
    for name in names:
        if project := _project_named(name):
            projects.append(project)
        else:
            projects += [checkout.project for checkout in select_below(name, register=register).checkouts]
    return list(dict.fromkeys(projects))


def find_checkout(name: str | None = None, *, register: bool = True) -> Checkout:
    """Find one checkout: a slug's nearest, or the one at or around a path, by default the working directory.

    `machine:path` names one on a teammate's machine.
    """
    if name and (project := _project_named(name)):
        return project.nearest_checkout()
    if name and (checkout := _checkout_elsewhere(name)):
        return checkout
    path = _resolve(name or ".")
    around = [checkout for checkout in local_checkouts() if path.is_relative_to(checkout.root)]
    nearest = max(around, key=lambda checkout: len(checkout.path), default=None)
    if nearest and nearest.root == path:
        return nearest
    if os.path.exists(path):
        root = enclosing_project(path) if register else None
        if root and (nearest is None or root.is_relative_to(nearest.root)):
            return register_folder(root)
        if nearest:
            return nearest
    below = select_below(name or ".", register=register and name is not None).checkouts
    if len({checkout.project_id for checkout in below}) > 1:
        slugs = ", ".join(checkout.project.slug for checkout in below)
        raise NotFoundError(f"{path} holds several projects. Name one: {slugs}.")
    return below[0]


def register_folder(root: Path) -> Checkout:
    """Find or create the checkout of a folder on this machine. One that has only moved keeps its own."""
    identity, project = read_git_state(root).identity, None
    if not Checkout.objects.local().filter(path=root).exists():
        project = local_project_with_identity(identity) or _project_of_other_worktrees(root)
        if moved := moved_checkout(root):
            relocate(Actor.shell(), moved, str(root))
    return register_checkout("", str(root), identity, project)


def register_checkout(machine: str, path: str, identity: str, project: Project | None = None) -> Checkout:
    """Find or create the checkout at a machine's path.

    A new folder joins `project`, or else the project with its git identity, or else starts one.
    """
    checkouts = Checkout.objects.select_related("project").filter(machine=machine, path=path)
    if checkout := checkouts.first():
        if identity and not checkout.project.identity and not Project.objects.filter(identity=identity):
            Project.objects.filter(pk=checkout.project_id).update(identity=identity)
        return checkout
    with transaction.atomic():
        # Registrations take turns, so that two cannot choose the same slug.
        Hub.objects.select_for_update().get(pk=Hub.current().pk)
        if checkout := checkouts.first():
            return checkout
        project = project or project_with_identity(identity)
        if project is None:
            taken = set(Project.objects.values_list("slug", flat=True))
            slug = next(slug for slug in _slugs_for(PurePath(path)) if slug not in taken)
            project = Project.objects.create(slug=slug, identity=identity)
        is_first = not project.checkouts.exists()
        return project.checkouts.create(machine=machine, path=path, is_primary=is_first, is_leading=is_first)


def _project_of_other_worktrees(root: Path) -> Project | None:
    """Find the project that has this folder in another work tree, as one without a remote may."""
    main = in_main_worktree(root)
    return next((each.project for each in local_checkouts() if in_main_worktree(each.root) == main), None)


def _project_named(name: str) -> Project | None:
    return (
        Actor.shell().projects().filter(slug=name).first() if is_storable(name) and "\0" not in name else None
    )


def _checkout_elsewhere(location: str) -> Checkout | None:
    machine, _, path = location.partition(":")
    if not (machine and path and is_storable(location)) or "\0" in location:
        return None
    return Checkout.objects.select_related("project").filter(machine=machine, path=path).first()


def _resolve(name: str) -> Path:
    if not name or "\0" in name:
        raise NotFoundError("That is not a path.")
    return Path(os.path.realpath(os.path.expanduser(name)))


def _slugs_for(path: PurePath) -> Iterator[str]:
    name, parent = (slugify(part, allow_unicode=True)[:45] for part in (path.name, path.parent.name))
    yield (name := name or "project")
    if parent:
        yield f"{parent}-{name}"
    yield from (f"{name}-{number}" for number in itertools.count(2))
