"""A text's terms as the keyword index holds them. Every word of a hub passes through here."""

from functools import lru_cache

from memoryhub.search.models import subject_of
from memoryhub.search.names import names_in
from memoryhub.search.terms import read_chunk

# About 30 MB.
_MAX_CHUNKS = 150_000


class _Chunks(dict[str, str]):
    """The terms of what stands between spaces. A plain dictionary is twice as quick as `lru_cache`."""

    def __missing__(self, chunk: str) -> str:
        if len(self) > _MAX_CHUNKS:
            self.clear()
        terms = self[chunk] = " ".join((*read_chunk(chunk), *names_in(chunk)))
        return terms


_terms_of_chunk = _Chunks().__getitem__


def indexed_terms(text: str) -> str:
    """Give a text's terms and names, with repeats, between spaces."""
    return " ".join(map(_terms_of_chunk, text.split()))


@lru_cache(maxsize=256)
def subject_terms(context: str) -> str:
    return indexed_terms(subject_of(context))
