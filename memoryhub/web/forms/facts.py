"""What the forms rely on, for each thing that they act upon."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest

from memoryhub.accounts.models import User
from memoryhub.accounts.people import lock_person
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, Document, Loss, Project, Role
from memoryhub.archive.recovery.rewrite import require_local
from memoryhub.folders.disk import project_lock
from memoryhub.web.forms.shown import Fact, Shown


def project_facts(project: Project) -> Shown:
    """Tell a project from one that had its name, which is all that an address holds."""
    return Shown({"project": Fact(project.pk, f"{project} is now the name of another project.")})


def pause_facts(project: Project) -> Shown:
    undone = project.checkouts.aggregate(last=Max("rotations__undone_at"))["last"]
    news = "A rotation has been undone since you opened the page, which paused rotation."
    return Shown({"undone": Fact(undone and undone.isoformat(), news)})


def logbook_facts(project: Project, path: str) -> Shown:
    is_chosen = path in project.chosen_logbooks
    return Shown({"logbook": Fact(is_chosen, f"{path} is {'now' if is_chosen else 'no longer'} rotated.")})


def primary_facts(project: Project) -> Shown:
    primary = project.checkouts.filter(is_primary=True).first()
    news = f"The primary checkout is now {primary.location}." if primary else "No checkout is primary now."
    return Shown({"primary": Fact(primary.pk if primary else None, news)})


def successor_facts(successor: Checkout | None) -> Shown:
    news = f"{successor.location if successor else 'No other checkout'} would now become the primary one."
    return Shown({"successor": Fact(successor.pk if successor else None, news)})


def file_facts(document: Document) -> Shown:
    content = None if document.absence else document.blob_id
    return Shown({"file": Fact(content, f"{document.name} has {'changed' if content else 'gone'} since.")})


@contextmanager
def file_as_shown(request: HttpRequest, document: Document) -> Iterator[None]:
    """Hold a file's folder, or refuse if the file has changed, on disk too, since the page showed it."""
    with project_lock(require_local(document.checkout)):
        ingest_checkout(document.checkout)
        file_facts(Document.with_past.get(pk=document.pk)).require(request)
        yield


def loss_facts(state: str) -> Shown:
    is_dismissed = state == Loss.State.DISMISSED
    return Shown({"dismissed": Fact(is_dismissed, "Someone has dismissed a loss that it showed.")})


def role_facts(project: Project, roles: dict[User, int | None]) -> Shown:
    def fact(user: User, role: int | None) -> Fact:
        held = f"the {Role(role).name.lower()}" if role else "no"
        return Fact(role, f"{user.username} now has {held} role here.")

    return project_facts(project) | Shown({f"role-{u.pk}": fact(u, role) for u, role in roles.items()})


def person_facts(user: User) -> Shown:
    """List what decides whether a person should get a link, be deactivated or be given the hub."""
    link = user.sign_in_links.filter(sets_password=True).aggregate(last=Max("pk"))["last"]
    link_news = "A newer link has been made for them." if link else "Their link has been used or withdrawn."
    return Shown(
        {
            "name": Fact(user.username, f"Their name is now {user.username}."),
            "state": Fact(user.state, f"{user.username} is now {user.state}."),
            "link": Fact(link, link_news),
        }
    )


@contextmanager
def person_as_shown(request: HttpRequest, user: User) -> Iterator[None]:
    """Hold a person as their page showed them, or refuse."""
    with transaction.atomic():
        lock_person(user)
        person_facts(user).require(request)
        yield
