from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0012_no_limit_of_lines")]

    operations = [
        migrations.AddField("checkout", "stamp", models.TextField(blank=True)),
        migrations.AddField("checkout", "read_on", models.TextField(blank=True)),
    ]
