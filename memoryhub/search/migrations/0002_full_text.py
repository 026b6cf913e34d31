from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_INSERT = "INSERT INTO search_fts (rowid, tokens) VALUES (new.passage_id, new.tokens)"
_DELETE = "INSERT INTO search_fts (search_fts, rowid, tokens) VALUES ('delete', old.passage_id, old.tokens)"

CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_fts USING fts5(
                tokens, content=search_keywords, content_rowid=passage_id,
                detail=none, columnsize=0, tokenize="ascii tokenchars '_'")""",
        f"CREATE TRIGGER search_fts_insert AFTER INSERT ON search_keywords BEGIN {_INSERT}; END",
        f"CREATE TRIGGER search_fts_delete AFTER DELETE ON search_keywords BEGIN {_DELETE}; END",
    ],
    # Every lookup reads through the list of pending inserts, so it is kept short.
    "postgresql": [
        "CREATE INDEX search_fts ON search_keywords USING gin (tokens) WITH (gin_pending_list_limit=256)"
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER search_fts_insert", "DROP TRIGGER search_fts_delete", "DROP TABLE search_fts"],
    "postgresql": ["DROP INDEX search_fts"],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
