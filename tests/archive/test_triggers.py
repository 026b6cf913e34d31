import pytest
from django.db import IntegrityError, connection, transaction

from tests.projects import ingested
from tests.support.triggers import SEALED_TABLES

COLUMNS = dict(zip(SEALED_TABLES, ["data", "name", "path"], strict=True))


@pytest.mark.django_db
@pytest.mark.parametrize("table", SEALED_TABLES)
@pytest.mark.parametrize("statement", ["UPDATE {table} SET {column} = 'x'", "DELETE FROM {table}"])
def test_sealed_rows_cannot_be_changed(tmp_path, table, statement):
    ingested(tmp_path, {".agents/backup/old/001-a.md": "sealed"})
    with pytest.raises(IntegrityError, match="immutable"), transaction.atomic():
        connection.cursor().execute(statement.format(table=table, column=COLUMNS[table]))


def test_the_triggers_survive_every_migration(hub):
    # In a hub of its own, because this process puts the triggers back after transactional tests.
    names = {
        "sqlite": "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'archive_%'",
        "postgresql": "SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'archive_%'",
    }
    hub.run("status")
    script = (
        f"from django.db import connection as c; print(*c.cursor().execute({names!r}[c.vendor]).fetchone())"
    )
    assert hub.run("shell", "--no-imports", "-c", script).stdout.strip() == str(2 * len(SEALED_TABLES))
