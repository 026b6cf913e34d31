"""What someone wants remembered, checked before it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memoryhub.archive.models import Project
from memoryhub.archive.screening import scrubber_of
from memoryhub.core.entry_traits import EntryKind, Route
from memoryhub.core.errors import UsageError
from memoryhub.core.limits import MAX_ENTRY_CHARACTERS
from memoryhub.core.memory_items import one_line, without_label
from memoryhub.core.secrets import find_secrets
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.scope import Scope


@dataclass(frozen=True)
class Draft:
    text: str
    scope: Scope
    kind: str = EntryKind.FACT
    route: str = Route.MEMORY
    sources: Sequence[Lines] = ()

    def checked(self) -> "Draft":
        """The same draft with its text on one line, or a UsageError that says what is wrong."""
        text = without_label(self.kind, one_line(self.text))
        if not text:
            raise UsageError("An entry needs some text.")
        if len(text) > MAX_ENTRY_CHARACTERS:
            raise UsageError(
                f"An entry holds at most {MAX_ENTRY_CHARACTERS:,} characters, and this has {len(text):,}."
            )
        if secrets := find_secrets([*self.text.splitlines(), text]):
            raise UsageError(
                f"That seems to hold a secret ({secrets[0].kind}), and memory is written into files that "
                "agents load. Say where the secret is kept instead."
            )
        reached = Project.objects.filter(parent=None) if self.scope.is_team else self.scope.projects
        if scrubber_of(reached).text(text) != text:
            raise UsageError("That holds a text that was redacted. Say where the secret is kept instead.")
        if self.kind not in list(EntryKind):
            raise UsageError(f"The kind must be one of {', '.join(EntryKind)}.")
        if self.route not in list(Route):
            raise UsageError(f"The file must be one of {', '.join(Route)}.")
        return replace(self, text=text, kind=str(self.kind), route=str(self.route))
