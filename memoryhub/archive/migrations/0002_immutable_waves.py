"""Database triggers that make blobs and waves immutable.

SQLite drops a table's triggers when a migration rebuilds it. Such a migration must call
`drop_triggers` first and `create_triggers` last; a test fails if one does not.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SEALED_TABLES = ("archive_blob", "archive_coldwave", "archive_wavefile")
_REFUSAL = "sealed rows are immutable"
_NOT_FORGETTING = "NOT EXISTS (SELECT 1 FROM archive_forgetting WHERE is_open)"

_POSTGRESQL_FUNCTION = f"""
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'DELETE' OR {_NOT_FORGETTING} THEN
        RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation';
    END IF;
    RETURN OLD;
END $$
"""


def create_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    connection = editor.connection
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRESQL_FUNCTION)
        for table in SEALED_TABLES:
            for name, definition in _definitions(connection.vendor, table).items():
                cursor.execute(f"CREATE TRIGGER {name} {definition}")


def drop_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    connection = editor.connection
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DROP FUNCTION IF EXISTS refuse_change CASCADE")
            return
        for table in SEALED_TABLES:
            for name in _definitions(connection.vendor, table):
                cursor.execute(f"DROP TRIGGER IF EXISTS {name}")


def _definitions(vendor: str, table: str) -> dict[str, str]:
    if vendor == "postgresql":
        refuse = "EXECUTE FUNCTION refuse_change()"
        return {
            f"{table}_no_change": f"BEFORE UPDATE OR DELETE ON {table} FOR EACH ROW {refuse}",
            f"{table}_no_truncate": f"BEFORE TRUNCATE ON {table} {refuse}",
        }
    refuse = f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
    return {
        f"{table}_no_update": f"BEFORE UPDATE ON {table} {refuse}",
        f"{table}_no_delete": f"BEFORE DELETE ON {table} WHEN {_NOT_FORGETTING} {refuse}",
    }


class Migration(migrations.Migration):
    dependencies = [("archive", "0001_initial")]
    operations = [migrations.RunPython(create_triggers, drop_triggers)]
