from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0005_shared_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="leftover",
            name="date",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="occurrence",
            name="date",
            field=models.DateField(null=True),
        ),
    ]
