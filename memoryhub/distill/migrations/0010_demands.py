from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("distill", "0009_later_readings"),
    ]

    operations = [
        migrations.AddField(
            model_name="mention",
            name="demand",
            field=models.TextField(blank=True),
        ),
    ]
