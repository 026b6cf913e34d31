import gzip
import json
import os
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from memoryhub.accounts import migrations
from memoryhub.accounts.models import User
from memoryhub.archive.backup import load_backup, write, write_backup
from memoryhub.archive.backup.contents import backed_up_models
from memoryhub.archive.models import Blob, Project
from memoryhub.core.errors import HubError
from tests import projects
from tests.archive.rotating import DUE, due_folder, run
from tests.support.triggers import create_triggers, drop_triggers

in_process = pytest.mark.django_db(transaction=True)


def records(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def rewrite(path, lines):
    path.write_bytes(gzip.compress("".join(f"{json.dumps(line)}\n" for line in lines).encode()))


def empty_the_hub():
    drop_triggers(connection)
    call_command("flush", interactive=False, verbosity=0)
    create_triggers(connection)


@pytest.fixture
def backup(tmp_path, transactional_db):
    """Of a hub that has since been emptied."""
    User.objects.create(username="ada")
    run("rotate", due_folder(tmp_path))
    write_backup(tmp_path / "hub.gz")
    empty_the_hub()
    return tmp_path / "hub.gz"


def test_from_sqlite_to_postgresql_and_back(make_hub, tmp_path):
    first = make_hub("sqlite")
    second, third = make_hub("postgresql", empty=True), make_hub("sqlite", empty=True)
    root = projects.write(due_folder(tmp_path), {"memory/2026-03-13.md": b"- caf\xe9 \0\n"})
    first.run("rotate", root)
    first.run("remember", "Déployer le mardi", "--team")
    files = [tmp_path / f"{number}.gz" for number in range(3)]

    first.run("backup", files[0])
    second.run("backup", "--load", files[0])
    second.run("backup", files[1])
    third.run("backup", "--load", files[1])
    third.run("backup", files[2])

    # PostgreSQL keeps a JSON object's keys in an order of its own.
    before, after = ([json.dumps(row, sort_keys=True) for row in records(files[n])[1:]] for n in (0, 2))
    assert sorted(before) == sorted(after)
    assert files[0].stat().st_mode & 0o077 == 0
    assert second.json("search", "History", "--keyword")["results"]
    second.run("undo", "shop")  # inserts rows, so the id sequences must have moved on
    assert DUE.items() <= projects.contents(root).items()


def test_every_table_of_ours_is_held_but_the_search_index_its_ranking_and_sent_forms():
    ours = {model for model in apps.get_models(True) if model.__module__.startswith("memoryhub.")}
    left_out = {model._meta.label for model in ours - set(backed_up_models(apps))}
    index = {model._meta.label for model in apps.get_app_config("search").get_models()}
    ranking = {"distill.RankState", "distill.Candidate", "distill.Mention", "distill.DroppedList"}
    ranking.add("distill.LaterReading")
    ranking |= {"distill.Term", "distill.CountedMention", "distill.ThemeShare", "distill.StaleTheme"}
    assert left_out == index | ranking | {"accounts.Submission", "archive.ChangeNote", "archive.StoredTotals"}


def test_only_an_empty_hub_is_loaded(backup):
    load_backup(backup)
    assert (User.objects.get().username, Project.objects.get().slug) == ("ada", "shop")
    with pytest.raises(HubError, match="not empty"):
        load_backup(backup)


def test_a_file_that_cannot_be_trusted_loads_nothing(backup):
    packed, (header, *rest) = backup.read_bytes(), records(backup)
    without_projects = [line for line in rest[:-1] if line["model"] != "archive.project"]
    spoiled = [
        ("not a memoryhub backup", lambda: backup.write_text("hello")),
        ("cut short", lambda: backup.write_bytes(packed[:-200])),
        ("cut short", lambda: rewrite(backup, [header, *rest[:-1]])),
        ("cut short", lambda: rewrite(backup, [header, *rest[1:]])),
        (
            "refused a row",
            lambda: rewrite(backup, [header, *without_projects, {"rows": len(without_projects)}]),
        ),
        ("newer memoryhub", lambda: rewrite(backup, [header | {"version": 2}, *rest])),
        ("newer memoryhub", lambda: rewrite(backup, [header | {"migrations": [["archive", "9999"]]}, *rest])),
    ]
    for message, spoil in spoiled:
        spoil()
        with pytest.raises(HubError, match=message):
            load_backup(backup)
        assert not Blob.objects.exists()


@in_process
def test_only_an_earlier_backup_is_replaced(tmp_path):
    for _ in range(2):
        write_backup(tmp_path / "hub.gz")
    (tmp_path / "notes.md").write_text("mine")
    with pytest.raises(HubError, match="not a memoryhub backup"):
        write_backup(tmp_path / "notes.md")
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "notes.md").read_text()) == (
        ["hub.gz", "notes.md"],
        "mine",
    )


@in_process
def test_writers_go_on_and_the_backup_is_of_one_moment(tmp_path, monkeypatch):
    def ingest():
        run("ingest", due_folder(tmp_path, "late"))
        connection.close()

    def interrupted(registry):
        for model in backed_up_models(registry):
            yield model
            if model is Blob:
                with ThreadPoolExecutor() as pool:
                    pool.submit(ingest).result()

    run("ingest", due_folder(tmp_path))
    monkeypatch.setattr(write, "backed_up_models", interrupted)
    write_backup(tmp_path / "hub.gz")
    assert Project.objects.count() == 2
    assert [
        r["row"]["slug"] for r in records(tmp_path / "hub.gz") if r.get("model") == "archive.project"
    ] == ["shop"]


@in_process
def test_memory_does_not_grow_with_the_hub(tmp_path):
    size, count = 400_000, 100
    Blob.objects.bulk_create(Blob(f"{n}", size, 0, data=bytes(size)) for n in range(count))
    tracemalloc.start()
    try:
        write_backup(tmp_path / "hub.gz")
        empty_the_hub()
        load_backup(tmp_path / "hub.gz")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (Blob.objects.count(), peak < size * count / 2) == (count, True)


LATER_MIGRATION = """
from django.db import migrations, models

def derive(apps, editor):
    apps.get_model("accounts", "User").objects.update(login=models.F("username"))

class Migration(migrations.Migration):
    dependencies = [("accounts", {latest!r})]
    operations = [
        migrations.AddField("user", "login", models.TextField(default="")),
        migrations.RunPython(derive, migrations.RunPython.noop),
    ]
"""


def test_a_later_release_loads_it_and_runs_its_own_migrations(backup, tmp_path, monkeypatch, settings):
    latest = max(name for app, name in records(backup)[0]["migrations"] if app == "accounts")
    package = shutil.copytree(migrations.__path__[0], tmp_path / "later_migrations")
    projects.write(package, {"9000_login.py": LATER_MIGRATION.format(latest=latest)})
    monkeypatch.syspath_prepend(tmp_path)
    settings.MIGRATION_MODULES = {"accounts": package.name}
    call_command("migrate", verbosity=0)
    try:
        load_backup(backup)
        with connection.cursor() as cursor:
            cursor.execute("SELECT login FROM accounts_user")
            assert cursor.fetchall() == [("ada",)]
    finally:
        call_command("migrate", "accounts", latest, verbosity=0)


def test_every_migration_can_be_reversed_as_loading_an_old_backup_needs():
    loaded = MigrationLoader(None).disk_migrations
    assert [key for key, each in loaded.items() if not all(op.reversible for op in each.operations)] == []
