from typing import Any

from django.core.management.base import CommandParser
from django.utils.timezone import localtime

from memoryhub.archive.access import Actor
from memoryhub.archive.losses.listing import ListedLoss, find_loss, listed, losses_of
from memoryhub.archive.models import Project
from memoryhub.archive.projects import select_projects
from memoryhub.archive.recovery.losses import dismiss_losses, restore_losses
from memoryhub.core.errors import HubError, UsageError
from memoryhub.jobs.upkeep import store_folders
from memoryhub.management.base import HubCommand

_ALL = "all"


class Command(HubCommand):
    help = (
        "List the text that was deleted, cut or overwritten, and restore or dismiss it.\n"
        "Restoring keeps all that was written since."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("projects", nargs="*", metavar="PROJECT", help="a slug or a path (default: all)")
        parser.add_argument("--json", action="store_true", help="print the open losses as JSON")
        answer = parser.add_mutually_exclusive_group()
        answer.add_argument("--restore", nargs="+", metavar="ID", help="put these losses back, or `all`")
        answer.add_argument("--dismiss", nargs="+", metavar="ID", help="stop warning of these, or of `all`")

    def handle(
        self, *, projects: list[str], restore: list[str] | None, dismiss: list[str] | None, **options: Any
    ) -> None:
        chosen = select_projects(projects, register=False)
        unread = {checkout: why for project in chosen for checkout, why in store_folders(project).items()}
        done = []
        if typed := restore or dismiss:
            if len(projects) != 1 or len(chosen) != 1:
                raise UsageError("Name the one project that the losses belong to, before the option.")
            answer = restore_losses if restore else dismiss_losses
            done = answer(Actor.shell(), chosen[0], _ids(chosen[0], typed))
        rows = {project: listed(losses_of([project]).open()) for project in chosen}
        if options["json"]:
            found = [{"slug": one.slug, "losses": [row.as_json() for row in rows[one]]} for one in chosen]
            self.print_json({"projects": found})
        else:
            for row in done:
                self.say(f"{'Restored' if restore else 'Dismissed'} {row.name}")
            for project in chosen:
                self._report(project, rows[project], all(one.project != project for one in unread))
        if unread:
            raise HubError("\n".join(f"{one.project} was not checked: {why}" for one, why in unread.items()))

    def _report(self, project: Project, rows: list[ListedLoss], was_read: bool) -> None:
        if not rows:
            if was_read:
                self.say(f"{project}: no open loss")
            return
        self.say(f"{project}:")
        has_several = project.checkouts.count() > 1
        for row in rows:
            where = f", in {', '.join(each.location for each in row.checkouts)}" if has_several else ""
            self.say(f"  {row.id:>5}  {localtime(row.at):%F %R}  {row.name}: {row.what}{where}")
        self.say(f"  Answer with `memoryhub losses {project} --restore ID` or `--dismiss ID`, or `all`.")


def _ids(project: Project, typed: list[str]) -> list[int]:
    if typed == [_ALL]:
        return list(losses_of([project]).open().values_list("pk", flat=True))
    if wrong := [text for text in typed if not (text.isdecimal() and len(text) < 16)]:
        raise UsageError(f"{wrong[0]} is not a loss's number. `memoryhub losses {project}` lists them.")
    return [pk for text in typed for pk in find_loss(project, int(text)).ids]
