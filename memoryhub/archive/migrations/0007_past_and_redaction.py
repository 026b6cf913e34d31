from importlib import import_module

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

_triggers = import_module("memoryhub.archive.migrations.0002_immutable_waves")


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0006_logbooks"),
    ]

    operations = [
        migrations.CreateModel(
            name="Findings",
            fields=[
                (
                    "blob",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="findings",
                        serialize=False,
                        to="archive.blob",
                    ),
                ),
                ("secrets", models.JSONField()),
            ],
        ),
        # SQLite rebuilds the table of blobs, which drops its triggers.
        migrations.RunPython(_triggers.drop_triggers, _triggers.create_triggers),
        migrations.AddField(
            model_name="blob",
            name="base",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="differences",
                to="archive.blob",
            ),
        ),
        migrations.AddField(
            model_name="blob",
            name="step",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(_triggers.create_triggers, _triggers.drop_triggers),
        migrations.AddField(
            model_name="checkout",
            name="history_gaps",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="checkout",
            name="history_read_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(model_name="project", name="masked_names", field=models.JSONField(default=dict)),
        migrations.AddField(model_name="hub", name="needs_purge", field=models.BooleanField(default=False)),
        migrations.AddField(
            model_name="hub",
            name="secret_rules",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="revision",
            name="is_outgrown",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="revision",
            name="renamed_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="renamings",
                to="archive.document",
            ),
        ),
        migrations.AlterField(
            model_name="document",
            name="absence",
            field=models.CharField(
                blank=True,
                choices=[
                    ("deleted", "Deleted"),
                    ("moved", "Moved"),
                    ("branch", "Branch"),
                    ("dropped", "Dropped"),
                    ("past", "Past"),
                ],
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="cause",
            field=models.CharField(
                choices=[
                    ("found", "Found"),
                    ("edit", "Edit"),
                    ("branch", "Branch"),
                    ("rotation", "Rotation"),
                    ("export", "Export"),
                    ("restore", "Restore"),
                    ("dropped", "Dropped"),
                    ("history", "History"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Commit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha", models.CharField(max_length=64)),
                ("author", models.CharField(max_length=300)),
                ("at", models.DateTimeField()),
                ("is_mainline", models.BooleanField()),
                ("changes", models.PositiveIntegerField()),
                ("hot_lines", models.PositiveIntegerField(null=True)),
                ("hot_tokens", models.PositiveIntegerField(null=True)),
                (
                    "checkout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="commits",
                        to="archive.checkout",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="commits", to="archive.blob"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="revision",
            name="origin",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="revisions",
                to="archive.commit",
            ),
        ),
        migrations.CreateModel(
            name="Redaction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("who", models.CharField(max_length=300)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("traces", models.JSONField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="redactions",
                        to="archive.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replacement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacements",
                        to="archive.blob",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replacements",
                        to="archive.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(
                models.F("checkout"), models.F("sha"), name="one_commit_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="replacement",
            index=models.Index(fields=["project", "digest"], name="replacements_by_digest"),
        ),
    ]
