"""Finds the passages nearest in meaning, by the signs of their vectors, in files that processes map.

The signs are an eighth of the vectors, and only choose whose vectors are read. It imports numpy.
A vector extension would do this in the database, but many builds of Python cannot load one into SQLite.
"""

import os
import uuid
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memoryhub.archive.reading import batches
from memoryhub.formats.registry import KINDS
from memoryhub.search.facets import STATES, TIERS, Sieve, read_facets
from memoryhub.search.mirror import Manifest, Mirror, Stamps, changed_since, index_folder, read_stamps
from memoryhub.search.models import Vector
from memoryhub.search.parallel import in_parallel
from memoryhub.search.rows import IDS_A_QUERY, rows_by_id

_SORTS = {sort: code for code, sort in enumerate(product(STATES, TIERS, KINDS))}
_VERSION = f"1 {zlib.crc32(repr(list(_SORTS)).encode())}"
# So many times the passages that are wanted are chosen by signs alone, then compared with the whole question.
_SHORTLIST = 5
# Small enough to stay in the processor's cache.
_ROWS_A_STEP = 32_768


class Signs(NamedTuple):
    """One project's vectors from one model."""

    ids: NDArray[np.int64]  # of passages
    words: NDArray[np.uint64]  # a row for each 64 dimensions, and a column for each passage
    # A column for each facet of a passage: that passage's column, its sort, its day and a hash of its wave.
    places: NDArray[np.uint32]

    def distances(self, words: NDArray[np.uint64]) -> NDArray[np.uint16]:
        distances = np.zeros(len(self.ids), np.uint16)
        for start in range(0, len(distances), _ROWS_A_STEP):
            part = slice(start, start + _ROWS_A_STEP)
            for own, asked in zip(self.words, words, strict=True):
                distances[part] += np.bitwise_count(own[part] ^ asked)
        return distances


@lru_cache(maxsize=32)
def _admitted(sieve: Sieve) -> NDArray[np.bool_]:
    return np.array([sieve.admits(*sort) for sort in _SORTS])


def _wave_code(wave: str) -> int:
    return zlib.crc32(wave.encode(errors="replace"))


def _words_of(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    positive = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(positive, axis=1).view(np.uint64).T


class Opened:
    """A project's signs as a process holds them, with the columns that its last few sieves passed."""

    def __init__(self, signs: Signs) -> None:
        self.signs = signs
        self.passing = lru_cache(maxsize=4)(partial(_passing, signs))


def _passing(signs: Signs, sieve: Sieve) -> NDArray[np.int32] | None:
    """List the columns of the passages with a place that the sieve holds. None if all have."""
    columns, sorts, days, waves = signs.places
    held = _admitted(sieve).take(sorts)
    if sieve.wave:
        held &= waves == _wave_code(sieve.wave)
    if sieve.days is not None:
        held &= (days >= sieve.days.start) & (days < sieve.days.stop)
    passes = np.zeros(len(signs.ids), np.bool_)
    passes[columns[held]] = True
    return None if passes.all() else np.flatnonzero(passes).astype(np.int32)


class Neighbours:
    """How near a question is to each passage of some projects, by their signs."""

    def __init__(self, vector: NDArray[np.float32], projects: Mapping[int, Opened]) -> None:
        self._vector = vector
        self._projects = {pk: each for pk, each in projects.items() if len(each.signs.ids)}
        asked, own = _words_of(vector[None])[:, 0], [each.signs for each in self._projects.values()]
        found = in_parallel(lambda signs: signs.distances(asked), own, sum(len(signs.ids) for signs in own))
        self._distances = dict(zip(self._projects, found, strict=True))

    def nearest(self, sieves: Mapping[int, Sieve], most: int) -> list[int]:
        """Give the ids of about the nearest passages that their project's sieve holds."""
        parts = [
            (pk, self._projects[pk].passing(sieve)) for pk, sieve in sieves.items() if pk in self._projects
        ]
        distances = [
            self._distances[pk] if rows is None else self._distances[pk].take(rows) for pk, rows in parts
        ]
        if not any(map(len, distances)):
            return []
        shortlist = _smallest(np.concatenate(distances), most * _SHORTLIST)
        ids, words, start = [], [], 0
        for (pk, rows), own in zip(parts, distances, strict=True):
            chosen = shortlist[(shortlist >= start) & (shortlist < start + len(own))] - start
            signs, columns = self._projects[pk].signs, chosen if rows is None else rows[chosen]
            ids.append(signs.ids[columns])
            words.append(signs.words[:, columns].T)
            start += len(own)
        bits = np.unpackbits(np.ascontiguousarray(np.concatenate(words)).view(np.uint8), axis=1)
        nearness = np.einsum("ij,j->i", bits[:, : len(self._vector)], self._vector)
        found: list[int] = np.concatenate(ids)[np.argsort(-nearness, kind="stable")[:most]].tolist()
        return found


def _smallest(distances: NDArray[np.uint16], most: int) -> NDArray[np.intp]:
    last = min(most, len(distances) - 1)
    rows = np.flatnonzero(distances <= np.partition(distances, last)[last])
    return rows[np.argsort(distances[rows], kind="stable")[:most]]


def load_cosines(vector: NDArray[np.float32], passages: Iterable[int], model: str) -> dict[int, float]:
    """Compare a question with the whole vectors of those of these passages that have one."""
    stored = rows_by_id(Vector, passages, "passage_id", "model", "data", by="passage_id")
    found = [(pk, data) for pk, of, data in stored if of == model]
    if not found:
        return {}
    rows = _matrix([data for _, data in found]).astype(np.float32)
    cosines = np.einsum("ij,j->i", rows, vector) / np.linalg.norm(rows, axis=1)
    return dict(zip((pk for pk, _ in found), cosines.tolist(), strict=True))


def _matrix(vectors: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)


_open: dict[int, tuple[Manifest, Opened]] = {}


def open_signs(stamps: Sequence[Stamps], model: str) -> dict[int, Opened]:
    """Map the files of those of these projects that have them, by the projects' ids."""
    opened = {}
    for each, mirror in zip(stamps, _mirrors(stamps, model), strict=True):
        # Twice, since a writer may replace the files between their manifest and their opening.
        for _ in range(2):
            held = _open.get(each.project)
            if manifest := mirror.manifest():
                with suppress(FileNotFoundError):
                    signs = held[1] if held and held[0] == manifest else Opened(_map(mirror, manifest))
                    _open[each.project], opened[each.project] = (manifest, signs), signs
                    break
    return opened


def _mirrors(stamps: Sequence[Stamps], model: str) -> list[Mirror]:
    root = index_folder()
    return [Mirror(root / each.build.hex / f"signs-{model}", _VERSION) for each in stamps]


def _map(mirror: Mirror, manifest: Manifest) -> Signs:
    return Signs._make(np.asarray(np.load(mirror.folder / name, mmap_mode="r")) for name in manifest["files"])


def follow_signs(stamps: Sequence[Stamps], model: str, deadline: float) -> None:
    """Bring these projects' signs up to date, but for those that another writer holds until the deadline."""
    for known, mirror in zip(stamps, _mirrors(stamps, model), strict=True):
        if not _is_current(mirror.manifest(), known):
            # The files are swept from under us if the build is dropped.
            with suppress(FileNotFoundError), mirror.writing(deadline) as is_writer:
                for now in read_stamps([known.project]) if is_writer else ():
                    if now.build == known.build and not _is_current(manifest := mirror.manifest(), now):
                        _catch_up(mirror, manifest, now, model)


def _is_current(manifest: Manifest | None, stamps: Stamps) -> bool:
    return bool(manifest and manifest["stamps"] == [stamps.passages.hex, stamps.vectors.hex])


def _catch_up(mirror: Mirror, manifest: Manifest | None, stamps: Stamps, model: str) -> None:
    changed = changed_since(manifest["stamps"][0], stamps.project) if manifest else None
    if not manifest or changed is None:
        mirror.empty()
        parts, changed, last = [], set(), 0
    else:
        parts, last = [_map(mirror, manifest)], manifest["last_vector"]
    # A project's vectors get their ids in the order of their commits: see `store_vectors`.
    vectors = Vector.objects.filter(model=model)
    added = dict(vectors.filter(passage__project=stamps.project, pk__gt=last).values_list("passage", "pk"))
    changed |= added.keys()
    parts = [_without(signs, changed) for signs in parts]
    for batch in batches(sorted(changed), IDS_A_QUERY):
        rows = vectors.filter(passage__in=batch).order_by("passage")
        parts += _read(list(rows.values_list("passage", "data", "passage__facets")))
    names = _save(mirror, _joined(parts))
    last = max(added.values(), default=last)
    mirror.seal(names, stamps=[stamps.passages.hex, stamps.vectors.hex], last_vector=last)


def _without(signs: Signs, ids: set[int]) -> Signs:
    kept = ~np.isin(signs.ids, list(ids))
    places = signs.places[:, kept[signs.places[0]]]
    places[0] = (np.cumsum(kept) - 1)[places[0]]
    return Signs(signs.ids[kept], signs.words[:, kept], places)


def _read(rows: Sequence[tuple[int, Any, str]]) -> list[Signs]:
    if not rows:
        return []
    ids, vectors, facets = zip(*rows, strict=True)
    places = [(column, *codes) for column, written in enumerate(facets) for codes in _codes(written)]
    return [Signs(np.array(ids), _words_of(_matrix(vectors)), np.array(places, np.uint32).reshape(-1, 4).T)]


@lru_cache(maxsize=64)
def _codes(written: str) -> list[tuple[int, int, int]]:
    return [(_SORTS[facet[:3]], facet.day, _wave_code(facet.wave)) for facet in read_facets(written)]


def _joined(parts: Sequence[Signs]) -> Signs:
    if not (parts := [signs for signs in parts if len(signs.ids)]):
        return Signs(np.empty(0, np.int64), np.empty((0, 0), np.uint64), np.empty((4, 0), np.uint32))
    start = 0
    for signs in parts:
        signs.places[0] += start
        start += len(signs.ids)
    return Signs._make(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))


def _save(mirror: Mirror, signs: Signs) -> list[str]:
    token = uuid.uuid4().hex
    names = [f"{token}.{field}.npy" for field in Signs._fields]
    for name, array in zip(names, signs, strict=True):
        with open(mirror.folder / name, "wb") as file:
            np.save(file, np.ascontiguousarray(array))
            file.flush()
            os.fsync(file.fileno())
    return names
