import os
import shlex
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.checkouts import drop_checkout, is_gone, make_primary
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.naming import (
    find_or_add_folder,
    find_project,
    find_registered,
    project_with_slug,
    rename_project,
)
from memoryhub.archive.project_settings import SETTINGS, change_settings, read_settings, show_value, values_of
from memoryhub.core.errors import HubError, UsageError
from memoryhub.management.base import HubCommand
from memoryhub.projects.joining import join_projects, plan_join

_PROJECT = "a slug or a path"
_CHECKOUT = "a path, even if its folder is gone, or machine:path"


class Command(HubCommand):
    help = "Rename a project, change its settings, choose or drop a checkout, or join two projects."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        rename, change, primary, drop, join = (
            actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
            for name, summary in {
                "rename": "give a project another slug; its folders are not touched",
                "set": "change a project's settings, all or none; with no NAME, list them",
                "primary": "choose the checkout that rotates by itself; with only a slug, list the checkouts",
                "drop": "stop reading a folder; the hub keeps what it held, and the folder is not touched",
                "join": "merge a project into another, after showing who will newly read what",
            }.items()
        )
        for each in (rename, change, join):
            each.add_argument("project", metavar="PROJECT", help=_PROJECT)
        rename.add_argument("slug", metavar="NEW", help="lower-case letters and digits, with - or _ between")
        change.add_argument("words", metavar="NAME=VALUE", nargs="*", help="or one NAME VALUE; on or off")
        for each in (primary, drop):
            each.add_argument("project", metavar="PROJECT", nargs="?", help="default: the checkout's")
        primary.add_argument("name", metavar="CHECKOUT", help=f"{_CHECKOUT}; a new clone is registered")
        drop.add_argument("name", metavar="CHECKOUT", help=_CHECKOUT)
        join.add_argument(
            "into", metavar="INTO", help="the project that keeps its name, settings and primary"
        )
        join.add_argument("--yes", action="store_true", help="do not ask")
        for each in (change, primary):
            each.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, action: str, project: str | None, **options: Any) -> None:
        getattr(self, f"_{action}")(None if project is None else find_project(project), **options)

    def _rename(self, project: Project, *, slug: str, **options: Any) -> None:
        former = project.slug
        rename_project(Actor.shell(), project, slug)
        self.say(f"Renamed {former} to {project}. Links and commands that name {former} need the new name.")

    def _set(self, project: Project, *, words: list[str], json: bool, **options: Any) -> None:
        given = read_settings(project, _pairs(words))
        changed = change_settings(Actor.shell(), project, given) if given else []
        values = values_of(project)
        if json:
            described = {name: text for name, (_, text) in SETTINGS.items()}
            self.print_json({"slug": project.slug, "settings": values, "help": described, "changed": changed})
            return
        pairs = {name: f"{name}={show_value(values[name])}" for name in given or SETTINGS}
        width = max(map(len, pairs.values()))
        for name, pair in pairs.items():
            if given:
                self.say(f"{project}: {pair}{'' if name in changed else ', as before'}")
            else:
                self.say(f"{pair:<{width}}  {'. '.join(SETTINGS[name])}")

    def _primary(self, project: Project | None, *, name: str, json: bool, **options: Any) -> None:
        if project is None and (named := project_with_slug(name)):
            self._list_checkouts(named, json)
            return
        checkout = find_or_add_folder(name, project)
        try:
            if checkout.is_local:
                ingest_checkout(checkout)
        except HubError as error:
            self.warn(f"It cannot rotate as it is: {error}")
        make_primary(Actor.shell(), checkout)
        if json:
            self._list_checkouts(checkout.project, json)
        else:
            self._say_primary(checkout)

    def _drop(self, project: Project | None, *, name: str, **options: Any) -> None:
        if project is None and (named := project_with_slug(name)):
            self._list_checkouts(named, json=False)
            raise UsageError(f"{named} is a project. Name one of its checkouts.")
        checkout = find_registered(name, project)
        location, machine, path = checkout.location, checkout.machine, shlex.quote(checkout.path)
        successor = drop_checkout(Actor.shell(), checkout)
        self.say(f"Dropped {location} from {checkout.project}.")
        self.say(f"The hub keeps its files: `memoryhub restore {shlex.quote(checkout.location)} DEST`.")
        if successor:
            self._say_primary(successor)
        if machine:
            self.say(f"So that it is not added again, run `memoryhub sync --forget {path}` on {machine}.")
        elif os.path.isdir(checkout.path):
            self.say("The folder is still there, so a command or an agent that is given it adds it again.")

    def _join(self, project: Project, *, into: str, yes: bool, **options: Any) -> None:
        plan = plan_join(Actor.shell(), project, find_project(into))
        for title, lines in {
            f"Joining {project} into {plan.into}": [*plan.moves, *plan.effects],
            "Who will see more": plan.access or ["Nobody."],
        }.items():
            self.say("\n  ".join([f"{title}:", *lines]))
        if not yes and not self.confirm("They cannot be split again. Join?"):
            raise HubError("Nothing was joined. Answer yes, or give --yes.")
        join_projects(Actor.shell(), project, plan.into, plan.stamp)
        self.say(f"Joined {project} into {plan.into}.")

    def _say_primary(self, checkout: Checkout) -> None:
        self.say(f"{checkout.location} is the primary checkout of {checkout.project}.")

    def _list_checkouts(self, project: Project, json: bool) -> None:
        checkouts = [each for each in project.checkouts.all() if each.has_folder or _holds_dropped(each)]
        rows = [_describe(checkout) for checkout in checkouts]
        if json:
            self.print_json({"slug": project.slug, "checkouts": rows})
            return
        for row in (row for row in rows if not row["dropped"]):
            marks = ", ".join(filter(None, ["primary" * row["primary"], "gone" * row["gone"], row["branch"]]))
            self.say(row["location"] + (f"  ({marks})" if marks else ""))
        if dropped := sum(row["dropped"] for row in rows):
            self.say(f"And {dropped:,} dropped, which `memoryhub project primary {project} --json` lists.")


def _holds_dropped(checkout: Checkout) -> bool:
    return checkout.is_dropped and checkout.documents.exists()


def _describe(checkout: Checkout) -> dict[str, Any]:
    return {
        "location": checkout.location,
        "branch": checkout.branch,
        "primary": checkout.is_primary,
        "gone": is_gone(checkout),
        "dropped": checkout.is_dropped,
    }


def _pairs(words: list[str]) -> list[tuple[str, str]]:
    if len(words) == 2 and not any("=" in word for word in words):
        return [(words[0], words[1])]
    if wrong := [word for word in words if "=" not in word]:
        raise UsageError(f"{wrong[0]!r} is not NAME=VALUE. Put a value that holds spaces in quotes.")
    return [(name, value) for name, _, value in (word.partition("=") for word in words)]
