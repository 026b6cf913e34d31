import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0010_open_losses"),
    ]

    operations = [
        migrations.AlterField(
            model_name="project",
            name="memory_max_lines",
            field=models.PositiveIntegerField(
                blank=True, null=True, validators=[django.core.validators.MinValueValidator(1)]
            ),
        ),
        migrations.CreateModel(
            name="BriefingRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(max_length=32)),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="briefing_requests",
                        to="archive.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(models.F("project"), models.F("tool"), name="one_request_a_tool")
                ],
            },
        ),
    ]
