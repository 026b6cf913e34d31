"""Makes the vectors of passages, and stores them."""

import math
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from memoryhub.archive.claims import claim
from memoryhub.search.embedder import Embedder
from memoryhub.search.glossary import gloss_title
from memoryhub.search.mirror import read_stamps
from memoryhub.search.models import IndexState, Passage, Vector
from memoryhub.search.signs import follow_signs

_PASSAGES_A_COMMIT = 32
# Batches share so many claims, since with SQLite each is a file.
_CLAIMS = 64
_CLAIMED_PAUSE_SECONDS = 0.05
_SUBJECT_WEIGHT = 0.6
# The cosine above which two vectors differ only by their rounding.
_SAME = 0.995


def waiting_passages(model: str) -> QuerySet[Passage]:
    return Passage.objects.exclude(vectors__model=model)


def embed_passages(
    embedder: Embedder,
    on_progress: Callable[[int, int], bool | None] = lambda *_: None,
    among: QuerySet[Passage] | None = None,
) -> int:
    """Embed what has no vector from this model, newest first; give how many this process did.

    `on_progress` is told how many are done, out of how many, and stops the work by returning True.
    A batch that another process has claimed is come back to, in case that one is killed.
    """
    adopt_vectors(embedder)
    waiting = waiting_passages(embedder.key)
    ids = (waiting if among is None else waiting & among).order_by("-pk").values_list("pk", flat=True)
    # Cut by id, so that every process makes the same batches.
    left = deque((key, list(batch)) for key, batch in groupby(ids, lambda pk: pk // _PASSAGES_A_COMMIT))
    total, done, embedded = len(ids), 0, 0
    while left and not on_progress(done, total):
        number, batch = left.popleft()
        with claim(f"embed-{number % _CLAIMS}") as is_ours:
            if not is_ours:
                left.append((number, batch))
                time.sleep(_CLAIMED_PAUSE_SECONDS)
                continue
            if passages := list(waiting.filter(pk__in=batch)):
                vectors = np.stack([_vector_of(passage, embedder) for passage in passages])
                store_vectors(passages, vectors, embedder.key)
        done, embedded = done + len(batch), embedded + len(passages)
    follow_signs(read_stamps(), embedder.key, math.inf)
    return embedded


@cache
def adopt_vectors(embedder: Embedder) -> None:
    """Take over vectors stored under a key that leaves out the pooling, if they were pooled as now."""
    if embedder.key == embedder.key_without_pooling:
        return
    former = (
        Vector.objects.filter(model=embedder.key_without_pooling).select_related("passage").order_by("pk")
    )
    samples = [vector for vector in (former.first(), former.last()) if vector]
    if samples and all(_is_made_by(embedder, vector) for vector in samples):
        with transaction.atomic():
            former.exclude(passage__vectors__model=embedder.key).update(model=embedder.key)
            IndexState.objects.update(build=uuid.uuid4())


def _is_made_by(embedder: Embedder, vector: Vector) -> bool:
    stored = np.frombuffer(vector.data, np.int8).astype(np.float32)
    fresh = _vector_of(vector.passage, embedder)
    return bool(stored @ fresh > _SAME * np.linalg.norm(stored) * np.linalg.norm(fresh))


def _vector_of(passage: Passage, embedder: Embedder) -> NDArray[np.float32]:
    """Embed a passage, leaning towards its subject, whose few words would be lost among the others."""
    vector: NDArray[np.float32] = embedder.embed([f"{passage.context}\n{passage.text}"])[0]
    if passage.subject:
        vector += _SUBJECT_WEIGHT * _subject_vector(passage.subject, embedder)
    return vector


@lru_cache(maxsize=1_000)
def _subject_vector(subject: str, embedder: Embedder) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = embedder.embed([gloss_title(subject)])[0]
    return vector


@transaction.atomic
def store_vectors(passages: Sequence[Passage], vectors: NDArray[np.float32], model: str) -> None:
    # The locks keep passages from being deleted under us, and a project's vector ids in commit order.
    projects = {passage.project_id for passage in passages}
    locked = list(IndexState.objects.select_for_update().filter(pk__in=projects).order_by("pk"))
    alive = set(
        Passage.objects.filter(pk__in=[passage.pk for passage in passages]).values_list("pk", flat=True)
    )
    quantised = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    Vector.objects.bulk_create(
        (
            Vector(passage=passage, model=model, data=row.tobytes())
            for passage, row in zip(passages, quantised, strict=True)
            if passage.pk in alive
        ),
        ignore_conflicts=True,
    )
    IndexState.objects.filter(pk__in=[state.pk for state in locked]).update(vectors_stamp=uuid.uuid4())


@transaction.atomic
def drop_other_vectors(model: str) -> None:
    if Vector.objects.exclude(model=model).delete()[0]:
        IndexState.objects.update(build=uuid.uuid4())
