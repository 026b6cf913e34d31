"""Reads and writes many rows of the index as tuples. Through the ORM, that costs more than all the rest."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model
from django.db.models.expressions import RawSQL

from memoryhub.archive.reading import batches
from memoryhub.search.models import Passage

IDS_A_QUERY = 5_000


def listed(ids: Sequence[int]) -> RawSQL:
    """Write some ids for an `__in` lookup, which would make a parameter of each."""
    return RawSQL(", ".join(f"{pk:d}" for pk in ids), ())


def rows_by_id(model: type[Model], ids: Iterable[int], *columns: str, by: str = "id") -> Iterator[Any]:
    """Read columns that need no converting, of the rows with these ids, in no particular order."""
    with connection.cursor() as cursor:
        for batch in batches(ids, IDS_A_QUERY):
            where = f"{by} IN ({listed(batch).sql})"
            cursor.execute(f"SELECT {', '.join(columns)} FROM {model._meta.db_table} WHERE {where}")
            yield from cursor.fetchall()


def passage_ids(project: int, hashes: Iterable[str]) -> dict[str, int]:
    """Look up a project's passages by their hashes."""
    ids: dict[str, int] = {}
    with connection.cursor() as cursor:
        for batch in batches(hashes, IDS_A_QUERY):
            where = f"project_id = %s AND text_hash IN ({', '.join(['%s'] * len(batch))})"
            cursor.execute(
                f"SELECT text_hash, id FROM {Passage._meta.db_table} WHERE {where}", [project, *batch]
            )
            ids.update(cursor.fetchall())
    return ids


def insert(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    into = f"{model._meta.db_table} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if rows and connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif rows:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", rows)
