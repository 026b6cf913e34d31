import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.core.management import CommandError
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def refuse_with_conversations(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if (
        apps.get_model("archive", "Project").objects.exclude(parent=None).exists()
        or apps.get_model("archive", "RecordLog").objects.exists()
    ):
        raise CommandError(
            "This hub holds conversations. An earlier version would lose their records, and show the private "
            "ones to the hub's owner. Load a backup that the earlier version made instead."
        )


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0015_change_notes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="hub",
            name="local_person",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="parent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="companions",
                to="archive.project",
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="person",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="companions",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="project",
            name="slug",
            field=models.SlugField(allow_unicode=True, max_length=120, unique=True),
        ),
        migrations.CreateModel(
            name="Keeper",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("shares_all", models.BooleanField(default=False)),
                ("is_stopped", models.BooleanField(default=False)),
                ("places", models.JSONField(default=dict)),
                ("folders", models.JSONField(default=list)),
                ("stamp", models.TextField(blank=True)),
                ("problems", models.JSONField(default=list)),
                ("told", models.JSONField(default=list)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="keepers",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keepers",
                        to="archive.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(max_length=16)),
                ("key", models.CharField(max_length=200)),
                ("title", models.TextField(blank=True)),
                ("started_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("turns", models.PositiveIntegerField(default=0)),
                ("path", models.TextField(blank=True)),
                ("parts", models.PositiveIntegerField(default=0)),
                ("is_shared", models.BooleanField(default=False)),
                ("is_cold", models.BooleanField(default=False)),
                ("is_removed", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                ("signature", models.TextField(blank=True)),
                ("reading", models.JSONField(default=dict)),
                (
                    "keeper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="archive.keeper",
                    ),
                ),
            ],
            options={
                "ordering": ["-last_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="RecordLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=500)),
                ("version", models.PositiveIntegerField(default=1)),
                ("path", models.TextField()),
                ("cursor", models.TextField(blank=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="logs",
                        to="archive.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecordChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_whole", models.BooleanField()),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="archive.recordlog",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SeenTurn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField(db_index=True)),
                (
                    "keeper",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seen_turns",
                        to="archive.keeper",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="keeper",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("person"), name="one_keeper_a_person"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_cold", False)), fields=["last_at"], name="recent_conversations"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                models.F("keeper"), models.F("tool"), models.F("key"), name="one_conversation_a_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="recordlog",
            constraint=models.UniqueConstraint(
                models.F("conversation"), models.F("name"), models.F("version"), name="one_log_a_version"
            ),
        ),
        migrations.RunPython(migrations.RunPython.noop, refuse_with_conversations),
    ]
