"""Replays the stories through the real ingest and rotation, so that the demo's history is a true one."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model, OuterRef, Subquery
from django.db.models.signals import post_init
from django.utils import timezone

from memoryhub.accounts.people import hub_owner
from memoryhub.archive.access import Actor
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.logbooks import choose_logbooks
from memoryhub.archive.models import Checkout, Hub, Keeper, Project, Revision
from memoryhub.archive.projects import register_checkout
from memoryhub.conversations.keeping import Keeping
from memoryhub.demo.story import Story, read_stories, write_files
from memoryhub.demo.talk import Talks, read_talks
from memoryhub.distill.entries.citations import locate_lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, propose_entry
from memoryhub.distill.entries.scope import Scope
from memoryhub.jobs.upkeep import EXPORT, run_in
from memoryhub.rotation.result import Request


@transaction.atomic
def load_demo(progress: Callable[[int, int], None] | None = None) -> list[Project]:
    """Load the demo and return its projects: none if the hub has any, or has had the demo before."""
    hub = Hub.objects.select_for_update().get(pk=Hub.current().pk)
    if hub.demo_offered or Project.objects.exists():
        return []
    hub.demo_offered = True
    hub.save(update_fields=["demo_offered"])

    folder, stories = _unused_folder(), read_stories()
    projects: list[Project] = []
    for story in stories:
        if progress:
            progress(len(projects), len(stories))
        projects.append(_replay(story, folder / story.name))
    return projects + [_converse(talks, folder / talks.name) for talks in read_talks()]


def _unused_folder() -> Path:
    """Choose a new folder for the demo.

    An earlier one may belong to another database, or hold someone's experiments.
    """
    names = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    return next(folder for name in names if not (folder := settings.DATA_FOLDER.resolve() / name).exists())


def _replay(story: Story, root: Path) -> Project:
    project = Project.objects.create(slug=story.name, is_demo=True, **story.policy)
    checkout = register_checkout("", str(root), "", project)
    for step in story.play(root, project.now()):
        with _backdated(step.at):
            ingest_checkout(checkout)
            if step.entry:
                _remember(checkout, step.path, **step.entry)
            if step.ends_with_rotation:
                choose_logbooks(Actor.shell(), checkout, story.data.get("logbooks", ()), "")
                _run(checkout, Request(export=False))
    latest = Revision.objects.filter(document=OuterRef("pk")).values("seen_at")[:1]
    project.documents.update(changed_at=Subquery(latest))
    return project


def _converse(talks: Talks, root: Path) -> Project:
    """Load a project with its conversations. Their keeper has no places, so no real one is ever taken."""
    project = Project.objects.create(slug=talks.name, is_demo=True)
    write_files(root, talks.files, {})
    ingest_checkout(register_checkout("", str(root), "", project))
    keeper = Keeper.objects.create(project=project, person=hub_owner())
    Keeping(keeper, []).keep(list(talks.parcels(root, project.now())))
    return project


def _remember(checkout: Checkout, path: str, text: str, kind: str, proposed: bool = False) -> None:
    actor, project = Actor.shell(), checkout.project
    draft = Draft(text, Scope.of(project), kind, sources=[locate_lines(actor, project, path)])
    (propose_entry if proposed else create_entry)(actor, draft)
    _run(checkout, EXPORT)


def _run(checkout: Checkout, request: Request) -> None:
    if failure := run_in(checkout, request).failure:
        raise failure


@contextmanager
def _backdated(moment: datetime) -> Iterator[None]:
    """Date new rows at `moment`. That cannot wait until afterwards, when a wave refuses any change."""

    def backdate(instance: Model, **kwargs: Any) -> None:
        if instance.pk is None:
            for field in instance._meta.concrete_fields:
                if field.default is timezone.now:
                    setattr(instance, field.attname, moment)

    post_init.connect(backdate)
    try:
        yield
    finally:
        post_init.disconnect(backdate)
