from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("archive", "0016_conversations")]

    operations = [
        migrations.AddField(
            model_name="hub", name="conversations_declined", field=models.BooleanField(default=False)
        ),
    ]
