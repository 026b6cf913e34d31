from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.models import Project
from memoryhub.core.text import count
from memoryhub.management.base import HubCommand
from memoryhub.management.terminal import progress_bar
from memoryhub.search.embedder import load_embedder
from memoryhub.search.indexing import drop_index, refresh_index
from memoryhub.search.models import Passage, Vector
from memoryhub.search.vectors import adopt_vectors, drop_other_vectors, embed_passages


class Command(HubCommand):
    help = "Embed new passages, so that search finds them by meaning. Stop it at any time: it resumes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--rebuild", action="store_true", help="first drop the whole search index")

    def handle(self, *, rebuild: bool, **options: Any) -> None:
        if rebuild:
            drop_index(Project.objects.all())
        refresh_index()
        if rebuild:
            self.say(f"Rebuilt the keyword index: {count(Passage.objects.count(), 'passage')}.")
        embedder = load_embedder(download=True)
        adopt_vectors(embedder)
        if Vector.objects.exclude(model=embedder.key).exists():
            self.say(f"The model has changed: re-embedding with {embedder.name}.")
        with progress_bar("Embedding") as progress:
            embedded = embed_passages(embedder, progress)
        drop_other_vectors(embedder.key)
        total = Passage.objects.count()
        self.say(
            f"Embedded {count(embedded, 'new passage')} with {embedder.name}; the index holds {total:,}."
        )
