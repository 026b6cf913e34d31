"""The conversations of the hub's own machine: asking for them, and keeping them current from then on."""

import logging
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Hub, Keeper, Project, Role
from memoryhub.archive.stamps import is_elsewhere
from memoryhub.core.errors import ForbiddenError
from memoryhub.core.full_disk import explain

if TYPE_CHECKING:
    from memoryhub.folders.conversations import Gathered, Shelves

logger = logging.getLogger(__name__)


def may_ask(actor: Actor) -> bool:
    """Whether this machine's conversations are the actor's. They stay with the owner who first asked."""
    person = Hub.objects.values_list("local_person", flat=True).first()
    return actor.token is None and (actor.person_id == person if person else actor.is_owner)


@transaction.atomic
def ask_for_conversations(actor: Actor, projects: Iterable[Project]) -> None:
    """Note that these projects' conversations are to be kept, and where the tools have them. None is read."""
    from memoryhub.accounts.people import hub_owner
    from memoryhub.folders.conversations import usual_places

    hub = Hub.objects.select_for_update().get(pk=Hub.current().pk)
    if not may_ask(actor):
        raise ForbiddenError(
            "The conversations on the hub's machine are not yours. Use `sync --conversations`."
        )
    hub.local_person = hub.local_person or hub_owner()
    hub.save(update_fields=["local_person"])
    vars(actor).pop("person_id", None)
    for project in projects:
        actor.require(Role.CURATOR, project)
        wish = {"places": usual_places(), "is_stopped": False, "stamp": ""}
        Keeper.objects.update_or_create(project=project, person=hub.local_person, defaults=wish)


def keep_current(
    projects: Collection[Project] | None = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    tells: bool = False,
) -> dict[Project, "Gathered"]:
    """Keep what is new, wherever that was asked for. Gives what came of it, but for the projects at rest.

    At rest it opens no file. A failure is one of a project's problems, and stops no other. It stays
    news until a caller comes that `tells` a person.
    """
    if not (keepers := list(Keeper.objects.select_related("project"))):
        return {}
    from memoryhub.conversations.ageing import age_conversations
    from memoryhub.folders.conversations import Shelves

    age_conversations()
    checkouts, gathered = list(Checkout.objects.local().order_by("pk")), {}
    known, former = [one.root for one in checkouts], [path for each in keepers for path in each.folders]
    shelves: dict[str, Shelves] = {}
    for keeper in keepers:
        if keeper.places and not keeper.is_stopped and (projects is None or keeper.project in projects):
            here = shelves.setdefault(repr(keeper.places), Shelves(keeper.places, known, former))
            own = [each for each in checkouts if each.project_id == keeper.project_id]
            # A hub may have several machines, and only one has the person's folders.
            if (
                not all(map(is_elsewhere, own))
                and (stamp := here.stamp(each.root for each in own)) != keeper.stamp
            ):
                gathered[keeper.project] = _gather(keeper, own, here, stamp, progress, tells)
    return gathered


def _gather(
    keeper: Keeper,
    checkouts: list[Checkout],
    shelves: "Shelves",
    stamp: str,
    progress: Callable[[int, int], None] | None,
    tells: bool,
) -> "Gathered":
    from memoryhub.conversations.keeping import Keeping
    from memoryhub.folders.conversations import Gathered, folders_of

    roots, folders = [each.root for each in checkouts], keeper.folders
    try:
        folders = folders_of(roots, folders)
        gathered = shelves.gather(roots, folders, Keeping(keeper, checkouts), progress)
    except Exception as error:
        if not (known := explain(error)):
            logger.exception("Could not keep the conversations of %s", keeper.project)
        gathered = Gathered(problems=[str(known or f"unexpected {type(error).__name__}")], has_failed=True)
    gathered.news = [problem for problem in gathered.problems if problem not in keeper.told]
    # What could not be read may be readable next time, with no change to its stamp.
    after = {"stamp": "" if gathered.problems else stamp, "problems": gathered.problems, "folders": folders}
    after["told"] = [each for each in gathered.problems if tells or each not in gathered.news]
    if after != {name: getattr(keeper, name) for name in after}:
        Keeper.objects.filter(pk=keeper.pk).update(**after)
    return gathered
