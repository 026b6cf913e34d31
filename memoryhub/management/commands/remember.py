from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.projects import find_checkout
from memoryhub.core.entry_traits import EntryKind
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import TEAM, Scope
from memoryhub.distill.recheck.listing import gone_files
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.management.base import HubCommand


class Command(HubCommand):
    help = "Add an active entry to memory. The next `export` or `rotate` writes it into the agents' files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", metavar="TEXT", help="one statement")
        reach = parser.add_mutually_exclusive_group(required=True)
        reach.add_argument(
            "--project", action="append", metavar="P", help="a slug or a path; may be repeated"
        )
        reach.add_argument("--team", action="store_true", help="for every project")
        parser.add_argument(
            "--kind",
            type=_kind,
            choices=[kind.value for kind in EntryKind],
            default=EntryKind.FACT.value,
            help="default: %(default)s",
        )

    def handle(self, *, text: str, project: list[str] | None, kind: str, **options: Any) -> None:
        scope = Scope.of(*(find_checkout(name).project for name in project)) if project else TEAM
        entry, is_new = create_entry(Actor.shell(), Draft(text, scope, kind), verb="remembered")
        reach = ", ".join(sorted(map(str, scope.projects))) or "the team"
        if is_new:
            unasked = " ".join(sorted(each.slug for each in scope.projects if not each.memory_block))
            step = f"`export {unasked}`" if unasked else "`export` or `rotate`"
            self.say(f"Remembered as #{entry.pk} for {reach}. {step} writes it out.")
        else:
            self.say(f"Already remembered as #{entry.pk} for {reach}.")
        memory = ActiveMemory(Actor.shell(), scope.projects or None)
        doubts = [*memory.clashes_with(entry), *(each for each in gone_files(memory) if each.entry == entry)]
        for doubt in doubts:
            self.warn(f"warning: {doubt}")
        if doubts:
            self.warn("Agents get it all the same. Settle that under Look again, on the Memory tab.")


def _kind(written: str) -> str:
    """Read an entry's kind as it was typed.

    Pages and files call one kind "Tool note", so that is how people will type it.
    """
    return written.lower().removesuffix("note").rstrip(" -_") or written
