import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0007_past_and_redaction"),
        ("search", "0002_full_text"),
    ]

    operations = [
        migrations.AddField(
            model_name="source",
            name="commit",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sources",
                to="archive.commit",
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="state",
            field=models.CharField(
                choices=[
                    ("current", "Current"),
                    ("branch", "on another branch"),
                    ("missing", "missing file"),
                    ("earlier", "earlier version"),
                    ("past", "in git's history"),
                ],
                max_length=8,
            ),
        ),
    ]
