"""Moves the keywords out of the database. Passages keep their vectors, and are filed again by the next search."""

from importlib import import_module

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Cast

_full_text = import_module("memoryhub.search.migrations.0002_full_text")


def outdate_sources(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("search", "Source").objects.update(fingerprint=Cast("pk", models.CharField()))
    apps.get_model("search", "IndexState").objects.update(generation=None)


class Migration(migrations.Migration):
    dependencies = [("search", "0004_leftovers_and_dates")]

    operations = [
        migrations.RunPython(_full_text.drop, _full_text.create),
        migrations.DeleteModel(name="Keywords"),
        # With a default, so that the way back has one.
        migrations.AlterField(
            model_name="passage", name="term_count", field=models.PositiveIntegerField(default=0)
        ),
        migrations.RemoveField(model_name="passage", name="term_count"),
        migrations.AddField(model_name="passage", name="facets", field=models.TextField(default="")),
        migrations.CreateModel(
            name="IndexChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("follows", models.UUIDField()),
                ("passages", models.TextField(blank=True)),
                (
                    "state",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="search.indexstate",
                    ),
                ),
            ],
        ),
        migrations.RunPython(outdate_sources, migrations.RunPython.noop),
    ]
