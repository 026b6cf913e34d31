"""Makes the inbox a table of statements. It is derived, so it is ranked again. Verdicts stay as they are."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("distill", "0004_placements"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.DeleteModel(
            name="Mention",
        ),
        migrations.DeleteModel(
            name="Candidate",
        ),
        migrations.DeleteModel(
            name="RankState",
        ),
        migrations.CreateModel(
            name="RankState",
            fields=[
                (
                    "index",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="rank_state",
                        serialize=False,
                        to="search.indexstate",
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("build", models.UUIDField(null=True)),
                ("passages_stamp", models.UUIDField(null=True)),
                ("known_stamp", models.CharField(blank=True, max_length=64)),
                ("known_keys", models.JSONField(default=list)),
                ("known_up_to", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="candidates",
                        to="search.passage",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="candidates",
                        to="archive.project",
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("text_hash", models.CharField(max_length=64)),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("score", models.FloatField()),
                ("reasons", models.JSONField()),
                ("date", models.DateField(null=True)),
                ("shape", models.BigIntegerField()),
                ("is_memory", models.BooleanField()),
                ("said_by", models.BigIntegerField(null=True)),
                ("is_open", models.BooleanField()),
                ("was_put_off", models.BooleanField(default=False)),
                ("held_until", models.DateTimeField(null=True)),
                (
                    "held_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="held_candidates",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_open", True), ("said_by", None)),
                        fields=[
                            "project",
                            "-score",
                            "-passage",
                            "id",
                            "date",
                            "was_put_off",
                            "shape",
                            "held_until",
                            "held_by",
                            "is_open",
                            "said_by",
                        ],
                        name="open_candidates",
                    ),
                    models.Index(
                        condition=models.Q(("was_put_off", True)),
                        fields=["project"],
                        name="put_off_candidates",
                    ),
                    models.Index(fields=["project", "shape"], name="candidates_by_shape"),
                    models.Index(fields=["project", "text_hash"], name="candidates_by_hash"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                (
                    "candidate",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="mention",
                        serialize=False,
                        to="distill.candidate",
                    ),
                ),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="search.passage",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="archive.project",
                    ),
                ),
                ("occasion", models.CharField(blank=True, max_length=64)),
                ("text", models.TextField()),
                ("terms", models.TextField()),
                ("weight", models.FloatField()),
                ("is_compared", models.BooleanField(default=False)),
                ("theme", models.BigIntegerField(null=True)),
                ("closeness", models.FloatField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_compared", False)), fields=["candidate"], name="new_mentions"
                    ),
                    models.Index(
                        condition=models.Q(("theme__isnull", False)),
                        fields=["theme"],
                        name="mentions_by_theme",
                    ),
                ],
            },
        ),
    ]
