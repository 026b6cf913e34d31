from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db.models import QuerySet
from django.utils.timezone import localtime

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Project
from memoryhub.archive.naming import find_project
from memoryhub.conversations.overview import decline_invitation
from memoryhub.conversations.parts import find_conversation
from memoryhub.conversations.removing import remove_all, remove_conversation
from memoryhub.conversations.restoring import restore_records
from memoryhub.conversations.sharing import share, share_all, stop_keeping
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.management.base import HubCommand
from memoryhub.management.terminal import table

_ACTIONS = {
    "list": "list those that you may read, the latest first",
    "share": "let the project's members read one; with --all, also those to come",
    "unshare": "make one private again",
    "restore": "write the exact records into a new folder",
    "remove": "remove one for good; with --all, also auto memory, and take no more",
    "stop": "take no more for a project; the hub keeps what it has",
    "decline": "show no more invitations to keep them",
}


class Command(HubCommand):
    help = "List, share, restore or remove the conversations that are kept."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        listing, sharing, unsharing, restore, remove, stop, _ = (
            actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
            for name, summary in _ACTIONS.items()
        )
        listing.add_argument("project", metavar="PROJECT", nargs="?", help="a slug or a path; default: all")
        listing.add_argument("--json", action="store_true", help="print JSON alone")
        stop.add_argument("project", metavar="PROJECT", help="a slug or a path")
        for each in (sharing, unsharing, restore, remove):
            which = each.add_mutually_exclusive_group(required=True)
            which.add_argument("key", metavar="ID", nargs="?", help="as `list` shows it, or the tool's own")
            which.add_argument(
                "--all", metavar="PROJECT", dest="project", help="all of yours in this project"
            )
        restore.add_argument("--to", metavar="FOLDER", required=True, help="a new or empty folder")
        remove.add_argument("--yes", action="store_true", help="do not ask")

    def handle(
        self, *, action: str, project: str | None = None, key: str | None = None, **options: Any
    ) -> None:
        self.actor = Actor.shell()
        chosen = find_conversation(self.actor, key) if key is not None else None
        getattr(self, f"_{action}")(chosen or (None if project is None else find_project(project)), **options)

    def _list(self, project: Project | None, *, json: bool, **options: Any) -> None:
        rows = list(map(_as_json, _in(project, self.actor.conversations()).filter(parts__gt=0)))
        if json:
            return self.print_json({"conversations": rows})
        lines = [
            (
                row["id"],
                row["project"],
                row["last_at"][:10],
                f"{row['turns']:,}",
                row["readers"],
                row["title"],
            )
            for row in rows
        ]
        heading = ("ID", "Project", "Last", "Turns", "Readers", "Title")
        none = "No conversations yet. `memoryhub ingest PATH --conversations` brings them in."
        return self.say(table([heading, *lines], right_aligned=(3,)) if rows else none)

    def _share(self, chosen: Conversation | Project, is_shared: bool = True, **options: Any) -> None:
        readers = "shared with the members of" if is_shared else "private to you in"
        if isinstance(chosen, Project):
            share_all(self.actor, chosen, is_shared)
            self.say(f"Your conversations, and those to come, are {readers} {chosen}.")
        else:
            share(self.actor, chosen, is_shared)
            self.say(f"{chosen.session_key} is {readers} {chosen.keeper.project}.")

    def _unshare(self, chosen: Conversation | Project, **options: Any) -> None:
        self._share(chosen, is_shared=False)

    def _restore(self, chosen: Conversation | Project, *, to: str, **options: Any) -> None:
        some = list(_in(chosen, self.actor.own_conversations())) if isinstance(chosen, Project) else [chosen]
        files = restore_records(self.actor, some, Path(to).expanduser())
        self.say(f"Wrote {count(len(files), 'file')} to {to}, laid out as in each tool's own folder.")

    def _remove(self, chosen: Conversation | Project, *, yes: bool, **options: Any) -> None:
        is_all = isinstance(chosen, Project)
        what = (
            f"your conversations and auto memory in {chosen}"
            if is_all
            else f"“{getattr(chosen, 'title', '')}”"
        )
        if not (yes or self.confirm(f"Remove {what} for good? The tool may no longer have a copy.")):
            raise HubError("Nothing was removed. Answer yes, or give --yes.")
        if isinstance(chosen, Project):
            remove_all(self.actor, chosen)
        else:
            remove_conversation(self.actor, chosen)
        self.say(f"Removed {what}. Earlier backups, and the tool's own folder, are as they were.")

    def _stop(self, project: Project, **options: Any) -> None:
        stop_keeping(self.actor, project)
        self.say(f"No more of your conversations are taken for {project}, until you ask again.")

    def _decline(self, project: None, **options: Any) -> None:
        decline_invitation(self.actor)
        self.say("You will not be asked again. `ingest --conversations` still brings them in.")


def _in(project: Project | None, conversations: QuerySet[Conversation]) -> QuerySet[Conversation]:
    conversations = conversations.select_related("keeper__project", "keeper__person")
    return conversations.filter(keeper__project=project) if project else conversations


def _as_json(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": conversation.session_key,
        "project": conversation.keeper.project.slug,
        "person": conversation.keeper.person.username,
        "tool": conversation.tool,
        "tool_id": conversation.key,
        "title": conversation.title,
        "started_at": localtime(conversation.started_at).isoformat(),
        "last_at": localtime(conversation.last_at).isoformat(),
        "turns": conversation.turns,
        "readers": "members" if conversation.is_shared else "you",
        "path": conversation.path,
        "problem": conversation.problem or None,
    }
