"""The one way from stored bytes to text that may be shown, indexed or served: secrets are masked here."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db.models import F, Model, QuerySet
from django.db.models.lookups import Exact

from memoryhub.archive.models import Blob, Checkout
from memoryhub.core.secrets import mask
from memoryhub.core.text import read_lines
from memoryhub.formats.base import Reader

T = TypeVar("T")
M = TypeVar("M", bound=Model)


def shown_lines(blob: Blob) -> list[str]:
    return mask(read_lines(blob.content), blob.secrets)


def read_documents(checkout: Checkout) -> Reader:
    """Give a reader of a checkout's files, as they were last stored."""

    def read(paths: list[str]) -> dict[str, list[str]]:
        documents = checkout.documents.select_related("blob__findings")
        return {
            each.path: shown_lines(each.blob)
            for batch in batches(paths)
            for each in documents.filter(path__in=batch)
        }

    return read


def load_blobs(digests: Iterable[str]) -> Iterator[Blob]:
    """Load the blobs with these hashes: each once, a few at a time, in no particular order."""
    for batch in batches(sorted(set(digests)), 100):
        yield from Blob.objects.filter(pk__in=batch)


def belonging_to(rows: QuerySet[M], owner: str, owner_id: int) -> QuerySet[M]:
    """Filter by a foreign key without using its index, where another filter finds far fewer rows.

    SQLite keeps no statistics, and would rather go through all of a project's rows. A sum has no index.
    """
    unindexed = F(f"{owner}__pk") + 0
    return rows.filter(Exact(unindexed, owner_id))


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Cut items into batches, for `IN` lists, which SQLite limits.

    Python 3.12 has this as `itertools.batched`.
    """
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
