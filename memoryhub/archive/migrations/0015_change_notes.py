import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0014_stored_totals"),
    ]

    operations = [
        migrations.CreateModel(
            name="ChangeNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("generation", models.PositiveBigIntegerField()),
                ("contents", models.TextField(blank=True)),
            ],
        ),
        migrations.AddIndex(
            model_name="blob",
            index=models.Index(
                condition=models.Q(("first_undecodable_line__isnull", False)),
                fields=["first_undecodable_line"],
                name="undecodable_blobs",
            ),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["document", "id"], name="revisions_in_order"),
        ),
        migrations.AddIndex(
            model_name="sessionpart",
            index=models.Index(fields=["base_key"], name="parts_by_key"),
        ),
        migrations.AddField(
            model_name="changenote",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="change_notes",
                to="archive.project",
            ),
        ),
        migrations.AddConstraint(
            model_name="changenote",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("generation"), name="one_note_a_generation"
            ),
        ),
    ]
