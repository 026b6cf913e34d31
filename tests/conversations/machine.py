"""The hub's own machine, with a home in which the tools keep conversations about the project `shop`."""

from dataclasses import dataclass
from pathlib import Path

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Conversation
from memoryhub.archive.reading import shown_lines
from memoryhub.conversations.local import ask_for_conversations, keep_current
from memoryhub.conversations.parts import documents_by_companion, paths_of
from memoryhub.conversations.restoring import record_files
from memoryhub.search.engine import search
from tests.projects import ingested
from tests.support.conversations import BUILDERS, tool_environment

LOG = {"memory/2026-03-13.md": "# 2026-03-13\n\nOpened the shop.\n"}


@dataclass
class Machine:
    home: Path
    checkout: Checkout

    @classmethod
    def at(cls, folder, monkeypatch):
        (home := folder / "home").mkdir()
        for name, value in tool_environment(home).items():
            monkeypatch.setenv(name, value)
        return cls(home, ingested(folder / "shop", LOG))

    @property
    def project(self):
        return self.checkout.project

    @property
    def root(self):
        return self.checkout.root

    def talk(self, tool="claude-code", cwd=None, **options):
        return BUILDERS[tool](self.home, cwd or self.root, **options)

    def ask(self):
        ask_for_conversations(Actor.shell(), [self.project])
        return self.keep()

    def keep(self):
        """What came of it, or None if all was at rest."""
        gathered = keep_current(tells=True).get(self.project)
        assert not (gathered and gathered.has_failed), gathered.problems
        return gathered


def kept(talk):
    return Conversation.objects.get(key=talk.key)


def parts_of(talk):
    """The lines of each part of its transcript."""
    conversation = kept(talk)
    documents = {each.path: each for some in documents_by_companion([conversation]).values() for each in some}
    return [shown_lines(documents[path].blob) for path in paths_of(conversation)]


def transcript(talk):
    return "\n".join(line for lines in parts_of(talk) for line in lines)


def records_of(talk, actor=None):
    return {path: b"".join(data) for path, data in record_files(actor or Actor.shell(), kept(talk))}


def found(actor, words, **options):
    """The paths at which a search finds these words."""
    return [hit.place.source.path for hit in search(actor, words, mode="keyword", **options).hits]
