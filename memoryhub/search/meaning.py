"""The half of a hybrid search that goes by meaning. It imports numpy."""

from collections.abc import Iterable, Mapping, Sequence

from memoryhub.core.text import count
from memoryhub.search.embedder import Embedder, load_embedder
from memoryhub.search.facets import Sieve
from memoryhub.search.filters import Fit
from memoryhub.search.mirror import Stamps, read_stamps
from memoryhub.search.model_files import ModelUnavailableError
from memoryhub.search.query import Query
from memoryhub.search.question import question_vector
from memoryhub.search.signs import Neighbours, Opened, follow_signs, load_cosines, open_signs
from memoryhub.search.vectors import adopt_vectors

# So many times the passages that are wanted are chosen by their signs, and compared whole.
RESCORED = 3
_REMEDY = "`memoryhub embed` does it, and so do `serve` and `worker`."


class Meaning:
    """A question's vector, and the signs of the projects in which it is asked."""

    def __init__(self, query: Query, embedder: Embedder, signs: Mapping[int, Opened]) -> None:
        self._model, self._vector = embedder.key, question_vector(query, embedder)
        self._neighbours = Neighbours(self._vector, signs)
        self._cosines: dict[int, float] = {}

    def nearest(self, sieves: Mapping[int, Mapping[Fit, Sieve]], fit: Fit, most: int) -> list[int]:
        among = {project: own[fit] for project, own in sieves.items() if fit in own}
        cosines = self.cosines(self._neighbours.nearest(among, RESCORED * most))
        return sorted(cosines, key=lambda pk: (-cosines[pk], pk))[:most]

    def cosines(self, passages: Iterable[int]) -> dict[int, float]:
        wanted = set(passages)
        self._cosines |= load_cosines(self._vector, wanted - self._cosines.keys(), self._model)
        return {pk: self._cosines[pk] for pk in wanted & self._cosines.keys()}


def read_meaning(
    query: Query, stamps: Sequence[Stamps], passages: int, deadline: float | None
) -> tuple[Meaning | None, list[str]]:
    """Embed a question about so many passages, if that can be done, and say what the asker should know.

    The signs are first brought up to date, if there is a deadline for it.
    """
    try:
        embedder = load_embedder()
    except ModelUnavailableError as error:
        return None, [f"Searched by keywords alone. {error}"]
    if deadline is not None:
        adopt_vectors(embedder)
        stamps = read_stamps(each.project for each in stamps)
        follow_signs(stamps, embedder.key, deadline)
    signs = open_signs(stamps, embedder.key)
    if not (embedded := sum(len(each.signs.ids) for each in signs.values())):
        return None, [f"Searched by keywords alone: nothing is embedded with {embedder.name} yet. {_REMEDY}"]
    waiting = max(passages - embedded, 0)
    caveat = f"Not embedded yet, so found by keywords alone: {count(waiting, 'passage')}. {_REMEDY}"
    return Meaning(query, embedder, signs), [caveat] if waiting else []
