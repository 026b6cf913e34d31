import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0005_warnings_to_notices"), ("distill", "0001_initial")]

    operations = [
        migrations.RemoveField("lastexport", "warnings"),
        migrations.CreateModel(
            name="PublishedLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=16)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="published_lines",
                        to="archive.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("project"), models.F("digest"), name="one_published_line_a_digest"
                    )
                ]
            },
        ),
    ]
